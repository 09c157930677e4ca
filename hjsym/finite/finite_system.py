"""The paper's model at one size: F_n for each draw of the disorder, and its mean."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from hjsym.equation.equation import Separable
from hjsym.errors import InputError, LimitError, shown
from hjsym.finite.averages import Estimate, averaged
from hjsym.finite.draws import Disorder, Floats
from hjsym.finite.ensemble import Ensemble
from hjsym.finite.mean_free_energy import FreeEnergy
from hjsym.finite.observables import MOMENTS, NAMES
from hjsym.finite.posterior import Posterior
from hjsym.finite.sampling import MAX_KEPT, MAX_SAMPLES, Job, kept, require_moderate, tallied
from hjsym.numeric.exact import Typed, flag, nonnegative, orthant_point, read_seed, whole
from hjsym.priors import Prior
from hjsym.problem import Problem
from hjsym.support.float_errors import default_errstate
from hjsym.support.tasks import Running, one_thread

if TYPE_CHECKING:
    from hjsym.finite.section3_lemmas import Estimates

Case: TypeAlias = "tuple[FiniteSystem, Fraction, tuple[Fraction, ...]]"

MAX_SIZE = 1_000_000_000
MAX_POINTS = 100_000
MAX_SCALE = 1e12  # of an entry; sums of controls hold its sixteenth power


@default_errstate
class FiniteSystem:
    """X has m entries with the prior `x`, and Y has n with the prior `y`. `"joint(…)"` alone gives i.i.d. pairs.

    `problem` is its limit, at α = m/n. Methods that draw take `workers`, `executor`, `scheduler` and `journal`.
    """

    def __init__(self, x: str | Prior, y: str | Prior | None = None, *, m: Typed, n: Typed) -> None:
        self.m, self.n = whole(m, name="m", most=MAX_SIZE), whole(n, name="n", most=MAX_SIZE)
        if y is None and self.m != self.n and "joint" in str(x).lower():
            raise InputError(f"joint(…) pairs the entries of X and Y, but m={self.m} and n={self.n}; make them equal")
        self.problem = Problem.nonsymmetric(x, y, alpha=Fraction(self.m, self.n))
        initial: Any = self.problem.initial
        if isinstance(initial, Separable):
            self.ensemble = Ensemble(initial.priors[0], initial.priors[1], self.m, self.n)
        else:
            self.ensemble = Ensemble.paired(initial.atoms, self.n)
        for side in (self.ensemble.x, self.ensemble.y):
            require_scale(side)

    @cached_property
    def priors(self) -> tuple[str, ...]:
        return tuple(self.problem.record()["priors"])

    def __repr__(self) -> str:
        return f"FiniteSystem({', '.join(map(repr, self.priors))}, m={self.m}, n={self.n})"

    def free_energy(
        self,
        t: Typed,
        h: Any = None,
        *,
        samples: Typed = 1000,
        seed: Typed = 0,
        moments: bool = False,
        **running: Unpack[Running],
    ) -> FreeEnergy:
        """F̄_n(t, h) with its standard error. `moments` adds its derivatives, the overlaps and the MMSE."""
        case = self, nonnegative(t, name="t"), orthant_point(h, 2)
        return free_energies([case], *read_draws(samples, seed), flag(moments, name="moments"), running)[0]

    def estimates(
        self, t: Any, h: Any, *, samples: Typed = 200, seed: Typed = 0, **running: Unpack[Running]
    ) -> "Estimates":
        """Both sides of Lemma 3.1 and the estimates of Lemma 3.2, at positive t and h, which broadcast."""
        from hjsym.finite import section3_lemmas

        jobs = section3_lemmas.jobs(self.ensemble, read_points(t, h)[0], *read_draws(samples, seed))
        return section3_lemmas.measured(jobs[0], *kept(jobs, running))

    def quadrature(self, t: Typed, h: Any = None, *, moments: bool = False) -> FreeEnergy:
        """As `free_energy` with no sampling, for discrete priors with a few states. `stderr` is the rule's aim."""
        from hjsym.finite.quadrature import integrated, listed

        tiny, time, field = listed(self.ensemble), nonnegative(t, name="t"), orthant_point(h, 2)
        names = MOMENTS if flag(moments, name="moments") else ()
        first = integrated(tiny, "F", time, field)
        found = {name: integrated(tiny, name, time, field) for name in names}
        return FreeEnergy(self.priors, self.m, self.n, time, field, 0, 0, *first, found)

    def sample(
        self,
        t: Any,
        h: Any = None,
        *,
        samples: Typed = 1,
        seed: Typed = 0,
        moments: bool = True,
        **running: Unpack[Running],
    ) -> dict[str, Floats]:
        """`observe(disorder(samples, seed), t, h)`, as a long run that does not hold the disorder."""
        (points, shape), moments = read_points(t, h), flag(moments, name="moments")
        (draws,) = kept([Job(self.ensemble, points, *read_draws(samples, seed, least=1), moments)], running)
        return _named(draws.values, shape)

    def disorder(self, samples: Typed = 1, seed: Typed = 0) -> Disorder:
        """The arrays X, Y, W, U and V of (1.3), each with a first axis over the draws."""
        count, key = read_draws(samples, seed, least=1)
        if count * (size := (self.m + 2) * (self.n + 2)) > MAX_KEPT:
            remedy = f"ask for at most {MAX_KEPT // size:,}" if size <= MAX_KEPT else "use smaller sizes"
            raise LimitError(f"{count:,} draws at m={self.m}, n={self.n} do not fit in memory; {remedy}")
        return Disorder(*map(np.concatenate, zip(*self.ensemble.draws(key, 0, count), strict=True)))

    def observe(self, disorder: Any, t: Any, h: Any = None, *, moments: bool = True) -> dict[str, Floats]:
        """F_n and, with `moments`, its gradient and brackets, for given draws (X, Y, W, U, V).

        t and each entry of h broadcast as in a sweep. Each array has the shape (draws, *that shape).
        """
        (points, shape), posterior = read_points(t, h), Posterior(self.ensemble)
        require_moderate(self.ensemble, points)
        with one_thread():
            return _named(
                posterior.observe(self._read_disorder(disorder), points, flag(moments, name="moments")), shape
            )

    def posterior_means(self, disorder: Any, t: Typed, h: Any = None) -> tuple[Floats, Floats, Floats]:
        """⟨x⟩, ⟨y⟩ and ⟨x yᵀ⟩ for given draws (X, Y, W, U, V), each with a first axis over the draws."""
        point, draws = one_point(nonnegative(t, name="t"), orthant_point(h, 2)), self._read_disorder(disorder)
        require_moderate(self.ensemble, point)
        posterior = Posterior(self.ensemble)
        with one_thread():
            means = [posterior.means(draws.take([draw]), point) for draw in range(len(draws.X))]
        x, y, xy = map(np.stack, zip(*means, strict=True))
        return x, y, xy

    def _read_disorder(self, given: Any) -> Disorder:
        m, n = self.m, self.n
        rule = f"give finite arrays X, Y, W, U, V of shapes (k, {m}), (k, {n}), (k, {m}, {n}), (k, {m}), (k, {n})"
        try:
            parts = Disorder(*(np.asarray(part, dtype=float) for part in islice(given, 6)))
            shapes = [(len(parts.X), *shape) for shape in ((m,), (n,), (m, n), (m,), (n,))]
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"disorder={shown(given)} is not five arrays; {rule}") from None
        if not all(p.size and p.shape == s and np.isfinite(p).all() for p, s in zip(parts, shapes, strict=True)):
            raise InputError(f"the disorder has the shapes {', '.join(str(part.shape) for part in parts)}; {rule}")
        return parts


def free_energies(cases: Sequence[Case], samples: int, seed: int, moments: bool, running: Running) -> list[FreeEnergy]:
    """Several systems in one run, which has one journal."""
    jobs = [Job(system.ensemble, one_point(t, h), samples, seed, moments, dense=False) for system, t, h in cases]
    results = []
    for (system, t, h), job, folds in zip(cases, jobs, tallied(jobs, running), strict=True):
        with one_thread():
            means, errors = averaged(folds, samples)
        first, *rest = map(Estimate, means.tolist(), job.stderr(errors)[0].tolist())
        found = dict(zip(MOMENTS, rest, strict=True)) if moments else {}
        results.append(FreeEnergy(system.priors, system.m, system.n, t, h, samples, seed, *first, found))
    return results


def read_draws(samples: Typed, seed: Typed, least: int = 2) -> tuple[int, int]:
    """A standard error needs two samples."""
    return whole(samples, name="samples", least=least, most=MAX_SAMPLES), read_seed(seed)


def one_point(t: Fraction, h: tuple[Fraction, ...]) -> Floats:
    """Past 1e100, which `require_moderate` refuses, a number stays at 1e100."""
    return np.array([[min(entry, 1e100) for entry in (t, *h)]], dtype=float)


def read_points(t: Any, h: Any) -> tuple[Floats, tuple[int, ...]]:
    """Rows (t, h₁, h₂), and the shape that t and h broadcast to."""
    from hjsym.results.grids import float_grid

    grid = float_grid(t, h, 2)
    if (count := np.prod(grid.shape)) > MAX_POINTS:
        raise LimitError(f"t and h make {count:,} points; give at most {MAX_POINTS:,}")
    return np.stack([entry.ravel() for entry in grid.spread()], axis=1), grid.shape


def _named(values: Floats, shape: tuple[int, ...]) -> dict[str, Floats]:
    return {name: column.reshape(-1, *shape) for name, column in zip(NAMES, np.moveaxis(values, 2, 0), strict=False)}


def require_scale(side: Prior) -> None:
    largest = max(piece.centre**2 + piece.variance + piece.radius**2 for piece in side.law.pieces)
    if largest and not MAX_SCALE**-2 <= largest <= MAX_SCALE**2:
        rule = f"at finite size its entries must be of a size from {1 / MAX_SCALE:g} to {MAX_SCALE:g}"
        raise LimitError(f"the prior {shown(str(side))} is out of range: {rule}; rescale it, and t and h with it")
