"""The sparse model of section 6.3: each entry is 0, or with probability ρ is drawn from a fixed prior."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from math import log, sqrt
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from hjsym.errors import InputError, LimitError
from hjsym.finite.convergence import MAX_SIZES, read_alpha, read_sizes, sized
from hjsym.finite.finite_system import MAX_SCALE, free_energies, read_draws, require_scale
from hjsym.finite.mean_free_energy import FreeEnergy
from hjsym.numeric.arrays import Floats
from hjsym.numeric.exact import Typed, exact, nonnegative, orthant_point, some_values, spell
from hjsym.priors import Prior, prior
from hjsym.problem import Problem
from hjsym.support.figures import plotter
from hjsym.support.files import PathLike
from hjsym.support.float_errors import default_errstate
from hjsym.support.layout import Layout, text_cell
from hjsym.support.records import Displayed, header
from hjsym.support.tables import json_cells, write_table
from hjsym.support.tasks import Running

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEAST_RHO = Fraction(1, 10**15)

_RATIOS = np.arange(801) / 200
_DEFAULT_RATIO = 2


@default_errstate
@dataclass(frozen=True, eq=False, repr=False)
class SparseModel(Displayed):
    """One row for each sparsity: `rho[i]` is (ρ₁, ρ₂), and `critical[i]` is t_c.

    `mmse[i]` is the MMSE of f_n at h = 0 over that of guessing 0, at t = `ratios`·t_c. With sizes, `finite[i]` has
    F̄_n(t_n, h), and f_n(t_n, h) as its `limit`.
    """

    priors: tuple[str, ...]
    alpha: Fraction
    rho: Floats
    critical: Floats
    ratios: Floats
    mmse: Floats
    finite: tuple[FreeEnergy, ...]

    def crossing(self, level: Typed) -> Floats:
        """The first of the `ratios` at which the rescaled MMSE is below `level`, or nan."""
        is_below = self.mmse < float(min(Fraction(2), nonnegative(level, name="level")))
        return np.where(is_below.any(1), self.ratios[is_below.argmax(1)], np.nan)

    def columns(self) -> dict[str, Any]:
        """Flat arrays by name, one row a sparsity; `pandas.DataFrame` takes this."""
        columns: dict[str, Any] = {"rho1": self.rho[:, 0], "rho2": self.rho[:, 1], "t_c": self.critical}
        columns |= {"mmse_below_0.9": self.crossing(0.9), "mmse_below_0.1": self.crossing(0.1)}
        if self.finite:
            columns |= {key: [getattr(row, key) for row in self.finite] for key in ("n", "m")}
            keys = ("t", "free_energy", "stderr", "limit")
            columns |= {key: [float(getattr(row, key)) for row in self.finite] for key in keys}
        return columns

    def record(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        inputs = {"priors": list(self.priors), "alpha": spell(self.alpha)}
        columns = {name: json_cells(cells) for name, cells in self.columns().items()}
        curves = {"ratios": self.ratios.tolist(), "mmse": list(map(json_cells, self.mmse))}
        return header("sparse") | inputs | columns | curves | {"finite": [row.record() for row in self.finite]}

    def save(self, path: PathLike) -> None:
        """Write the columns as .csv, .tex or .json. The last also holds the whole `record`."""
        write_table(path, self.columns(), about={"record": self.record()})

    def plot(self) -> "list[Axes]":
        """A new figure with the rescaled MMSE and, with sizes, F̄_n beside f_n."""
        return cast("list[Axes]", plotter("plot_sparse", "finite.convergence_plots")(self))

    def layout(self) -> Layout:
        columns = {name: [text_cell(cell, digits=5) for cell in cells] for name, cells in self.columns().items()}
        note = "mmse_below: the t/t_c, up to 4, at which the rescaled MMSE of the limit falls below that level"
        return Layout.of_columns(columns, [note], most=MAX_SIZES)

    def __repr__(self) -> str:
        return f"<SparseModel of {', '.join(self.priors)} at {len(self.rho)} sparsities>"


@default_errstate
def sparse_model(
    x: str | Prior,
    y: str | Prior | None = None,
    *,
    rho: Iterable[Any],
    alpha: Typed = 1,
    sizes: Iterable[Typed] | None = None,
    t: Iterable[Typed] | None = None,
    h: Any = None,
    samples: Typed = 1000,
    seed: Typed = 0,
    workers: Typed | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    journal: PathLike | Literal[False] | None = None,
) -> SparseModel:
    """`x` and `y` (by default `x`) are the laws of the nonzero entries. Each of `rho` is ρ, or a pair (ρ₁, ρ₂).

    `sizes` adds F̄_n(t_n, h), with one n for each of `rho`. `t` lists the t_n, which are 2 t_c by default.
    """
    running = Running(workers=workers, executor=executor, scheduler=scheduler, journal=journal)
    laws, ratio = (_read_law(x), _read_law(x if y is None else y)), read_alpha(alpha)
    pairs = [_read_pair(pair) for pair in some_values(rho, name="rho", most=MAX_SIZES, example="[1e-2, 1e-4, 1e-8]")]
    priors = [tuple(map(_diluted, laws, pair)) for pair in pairs]
    problems = [Problem.of(pair, alpha=ratio) for pair in priors]
    powers = np.array([float(x.moment(2) * y.moment(2)) for x, y in priors])
    critical = np.array([_entropy(pair, ratio) for pair in pairs]) / powers
    finite: list[FreeEnergy] = []
    if sizes is not None:
        systems = sized(priors, _one_each(read_sizes(sizes, least=1), pairs, "sizes"), ratio)
        given = some_values(_DEFAULT_RATIO * critical if t is None else t, name="t", most=MAX_SIZES, example="[10, 20]")
        times = [nonnegative(time, name="t") for time in _one_each(given, pairs, "t")]
        cases = [(system, time, orthant_point(h, 2)) for system, time in zip(systems, times, strict=True)]
        finite = free_energies(cases, *read_draws(samples, seed), False, running)
    elif t is not None or h is not None:
        raise InputError("t and h are where the finite systems are measured; give sizes too, or leave them out")
    mmse = np.array([problem.sweep(_RATIOS * time).mmse for problem, time in zip(problems, critical, strict=True)])
    rows = np.array(pairs, dtype=float)
    return SparseModel(tuple(map(str, laws)), ratio, rows, critical, _RATIOS, mmse / powers[:, None], tuple(finite))


def _read_law(given: str | Prior) -> Prior:
    law = prior(given)
    if law.is_spherical or not law.moment(2):
        raise InputError(
            f"{law} cannot be the law of the nonzero entries; give one such as rademacher or discrete(1:1)"
        )
    require_scale(law)
    if law.moment(2) < MAX_SCALE**-2:
        raise LimitError(f"the nonzero entries have E X² below {MAX_SCALE**-2:g}; give their sparsity as rho instead")
    return law


def _read_pair(given: Any) -> tuple[Fraction, Fraction]:
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    first, second = (exact(entry, name="rho") for entry in (given if is_pair else (given, given)))
    if not (LEAST_RHO <= min(first, second) < 1 and max(first, second) <= 1):
        value = spell(first) if first == second else f"({spell(first)}, {spell(second)})"
        raise InputError(
            f"rho={value} is out of range; give from {spell(LEAST_RHO)} to 1, and below 1 on at least one side"
        )
    return first, second


def _one_each(values: Any, pairs: list[Any], name: str) -> Any:
    if len(values) != len(pairs):
        raise InputError(f"{name} has {len(values)} values and rho has {len(pairs)}; give one for each rho")
    return values


def _diluted(law: Prior, rho: Fraction) -> Prior:
    return prior(f"mixture(0:{spell(1 - rho)}, {law}:{spell(rho)})")


def _entropy(pair: tuple[Fraction, Fraction], alpha: Fraction) -> float:
    """The leading term of the entropy of the supports, per N. At t_c it equals t·E X²·E Y²."""
    first, second = (-float(rho) * log(rho) for rho in pair)
    return sqrt(alpha) * first + second / sqrt(alpha)
