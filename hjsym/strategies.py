"""Hypothesis strategies for priors, points, ψ, H and whole problems.

Numbers are exact fractions and formulas are text, so a failing example can be pasted into a command. Examples
gather on faces, thresholds and shocks, and shrink to short formulas, few axes and round numbers.
"""

from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Literal, TypeAlias

import numpy as np
from hypothesis import strategies as st

from hjsym.equation.hamiltonian import MAX_DIMENSION
from hjsym.errors import InputError, shown, unknown
from hjsym.numeric.balls import precision
from hjsym.numeric.exact import Typed, positive, spell, whole
from hjsym.priors import Prior, prior
from hjsym.problem import Problem
from hjsym.weak.functions import Hopf
from hjsym.weak.hunt import chords, zoom
from hjsym.weak.typed_formula import linear_text

__all__ = ["cases", "hamiltonians", "hard_points", "piecewise_linear", "points", "priors", "problems", "psis", "times"]

Point: TypeAlias = tuple[Fraction, ...]
Kind: TypeAlias = Literal["piecewise_linear", "smooth", "degenerate"]

_SIZES = st.sampled_from([Fraction(text) for text in ("1", "2", "1/2", "3", "1/4", "3/2", "1/10")])
_SIGNED = st.just(Fraction(0)) | _SIZES | _SIZES.map(lambda size: -size)
_CHANCES = st.sampled_from(["1/2", "1/4", "1/10", "1/20", "9/10", "1/100", "1"])
_TINY = st.integers(1, 12).map(lambda power: Fraction(1, 10**power))

# Each is convex, nondecreasing and Lipschitz in x ≥ 0, for every c > 0.
_PROFILES = {
    "piecewise_linear": ("{x}", "max(0, {x} - {c})", "max({x}, 2*({x}) - {c})"),
    "smooth": ("{x} - log(1 + 2*({x}))/2", "sqrt({c} + ({x})^2)", "log(1 + exp({x} - {c}))"),
    "degenerate": ("0", "{x}", "{c}", "max(0, {x} - {c})"),
}


def times(most: Typed = 2) -> st.SearchStrategy[Fraction]:
    """Numbers from 0 to `most`: the two ends, round values, values just above 0, and all the rest."""
    end = positive(most, name="most")
    shares = st.sampled_from([Fraction(0), Fraction(1)]) | st.fractions(0, 1, max_denominator=8) | _TINY
    return (shares | st.integers(0, 10_000).map(lambda k: Fraction(k, 10_000))).map(lambda share: end * share)


def points(dimension: int = 2, box: Typed = 2) -> st.SearchStrategy[Point]:
    """Points h of [0, box]^dimension, often on or next to a face."""
    return st.tuples(*[times(positive(box, name="box"))] * _axes(dimension))


def priors(*, finite: bool = False) -> st.SearchStrategy[Prior]:
    """Scalar priors of every family, sparse and lopsided ones included. `finite` keeps those made of atoms."""
    atoms = st.dictionaries(st.fractions(-1, 1, max_denominator=4), st.integers(1, 9), min_size=1, max_size=4)
    families = [
        st.just("rademacher"),
        _CHANCES.map("bernoulli({})".format),
        _CHANCES.map("sparse_rademacher({})".format),
        atoms.map(lambda a: f"discrete({', '.join(f'{x}:{w}/{sum(a.values())}' for x, w in sorted(a.items()))})"),
    ]
    continuous = [
        st.sampled_from(["spherical", "gaussian"]),
        _CHANCES.map("gauss_bernoulli({})".format),
        st.builds(lambda low, width: f"uniform({low},{low + width})", st.sampled_from([0, -1]), _SIZES),
    ]
    return st.one_of(families if finite else [continuous[0], *families, *continuous[1:]]).map(prior)


def psis(dimension: int = 2, *, kind: Kind | None = None, separable: bool = True) -> st.SearchStrategy[str]:
    """Formulas for a convex, nondecreasing, Lipschitz ψ: a sum over the axes, as in (4.7).

    Unless `separable`, a function of a positive combination of the axes is added, which keeps every ∂ᵢⱼψ ≥ 0.
    """
    if kind is not None and not (isinstance(kind, str) and kind in _PROFILES):
        raise unknown("kind", kind, _PROFILES)
    names = _names("h", dimension)
    profiles = st.sampled_from(_PROFILES[kind] if kind else sum(_PROFILES.values(), ()))

    def term(argument: st.SearchStrategy[str]) -> st.SearchStrategy[tuple[Fraction, str]]:
        shapes = st.builds(lambda shape, x, c: shape.format(x=x, c=spell(c)), profiles, argument, _SIZES)
        return st.tuples(_SIZES, shapes.map(lambda text: text if text.isalnum() else f"({text})"))

    ridge = st.tuples(*(st.tuples(_SIZES, st.just(name)) for name in names)).map(linear_text)
    return st.tuples(*(term(st.just(name)) for name in names), *[term(ridge)] * (not separable)).map(linear_text)


def piecewise_linear(dimension: int = 2) -> st.SearchStrategy[str]:
    """Piecewise-linear formulas in h1, h2, …, convex or not and monotone or not, for Lemma 4.5."""
    planes = st.tuples(*(st.tuples(_SIGNED, st.just(name)) for name in (*_names("h", dimension), "")))
    shapes = st.sampled_from(["max({}, {})", "min({}, {})", "max({}, {}) + 1"])
    return st.recursive(planes.map(linear_text), lambda part: st.builds(str.format, shapes, part, part), max_leaves=6)


def hamiltonians(dimension: int = 2) -> st.SearchStrategy[str]:
    """Polynomials in p1, p2, … that satisfy (4.1) and ∇H ≥ 0 and use every axis. They shrink to the product (4.6)."""
    names = _names("p", dimension)
    monomials = st.lists(st.sampled_from(names), min_size=1, max_size=3).map(lambda factors: "*".join(sorted(factors)))
    product = "*".join(names) if len(names) > 1 else "p1^2"
    leading = st.tuples(_SIZES, st.sampled_from([product, f"({' + '.join(names)})^2"]))
    others = st.lists(st.tuples(_SIZES, monomials), max_size=2)
    return st.just(product) | st.builds(lambda first, rest: linear_text([first, *rest]), leading, others)


def problems(dimension: int | None = None, *, formulas: bool = True) -> st.SearchStrategy[Problem]:
    """Problems with 1 to 4 axes, or `dimension`. ψ comes from priors, and also from `psis` if `formulas`."""

    def of_size(size: int) -> st.SearchStrategy[Problem]:
        weights = st.lists(_SIZES, min_size=size, max_size=size)
        families = st.lists(priors(), min_size=size, max_size=size)
        options = [st.builds(Problem.nonsymmetric, priors(), priors(), alpha=_SIZES)] * (size == 2)
        options.append(st.builds(Problem.of, families, weights=weights, hamiltonian=hamiltonians(size)))
        options += [st.builds(Problem.of, psi=psis(size), hamiltonian=hamiltonians(size))] * formulas
        return st.one_of(options)

    return st.one_of([of_size(size) for size in ((2, 1, 3, 4) if dimension is None else (_axes(dimension),))])


@st.composite
def hard_points(draw: st.DrawFn, problem: Problem) -> tuple[Fraction, Point]:
    """(t, h) on, next to and away from the problem's thresholds and shocks. t runs past the last of them."""
    if not isinstance(problem, Problem):
        raise InputError(f"{shown(problem)} is not a problem; give hjsym.Problem.of(…)")
    end, landmarks = _landmarks(problem)
    if not draw(st.integers(0, 3)):
        return draw(times(end)), draw(points(problem.dimension))
    nudges = st.just(Fraction(0)) | _TINY | _TINY.map(lambda size: -size)
    t, *h = draw(st.sampled_from(landmarks))
    axis, nudge = draw(st.integers(-1, problem.dimension - 1)), draw(nudges)
    return t * (1 + nudge * (axis < 0)), tuple(abs(entry + nudge * (i == axis)) for i, entry in enumerate(h))


@st.composite
def cases(draw: st.DrawFn, dimension: int | None = None, *, formulas: bool = True) -> tuple[Problem, Fraction, Point]:
    """A problem with one of its `hard_points`, as (problem, t, h)."""
    problem = draw(problems(dimension, formulas=formulas))
    return (problem, *draw(hard_points(problem)))


@lru_cache(maxsize=256)
def _landmarks(problem: Problem) -> tuple[Fraction, tuple[Point, ...]]:
    """A time past the transitions, and the thresholds at h = 0 with the sharpest bends of f along some chords."""
    with precision(64):
        top = problem.hamiltonian([float(slope.upper()) for slope in problem.initial.slopes()])
    end, origin = Fraction(f"{min(max(2, 3 / (top or 1)), 1e5):.2g}"), (Fraction(0),) * problem.dimension
    found: list[Point] = []
    with suppress(InputError):  # thresholds cover fewer problems than sweeps do
        found += [(Fraction(str(threshold.t)), *origin) for threshold in problem.thresholds()]
    stretch = np.array([float(end), *[2.0] * problem.dimension])[:, None]
    f = Hopf(problem)
    start, stop = chords(np.random.default_rng(0), problem.dimension + 1, 2 if f.is_dear else 8, 1.0)
    windows = zoom(lambda x: f.floats(x).value, stretch * start, stretch * stop)
    found += [tuple(Fraction(f"{entry:.9g}") for entry in x) for x in next(islice(windows, 24, None)).points[:, 2].T]
    return end, tuple(found)


def _axes(dimension: int) -> int:
    return whole(dimension, name="dimension", most=MAX_DIMENSION)


def _names(letter: str, dimension: int) -> list[str]:
    return [f"{letter}{axis + 1}" for axis in range(_axes(dimension))]
