"""Lipschitz functions that solve the equation almost everywhere, start at ψ, and are not its weak solution.

Each is made of planes z·h + t H(z) + c, which solve the equation whatever z is.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from hjsym.equation.hamiltonian import MAX_DIMENSION
from hjsym.errors import InputError
from hjsym.numeric.exact import Typed, exact, positive, spell, whole
from hjsym.problem import Problem
from hjsym.strategies.equations import linear_text
from hjsym.support.float_errors import default_errstate
from hjsym.weak.data import Data, Formulas


class Counterexample(NamedTuple):
    """`candidate` and `solution` are formulas with the same data. The first fails only the conditions in `breaks`."""

    problem: Data
    candidate: str
    solution: str
    breaks: tuple[str, ...]


@default_errstate
def not_partially_convex(*, spread: Typed = "1/2", at: Typed = 1, dimension: int = 2) -> Counterexample:
    """A tent that grows from h₁ + h₂ = `at`, with slopes 1 ± `spread`. Its ridge is concave, against (4.4)."""
    problem, plane = _linear_problem(dimension)
    half, centre = positive(spread, name="spread"), positive(at, name="at")
    if half > 1:
        raise InputError(f"spread={spell(half)} would break monotonicity too; keep it to 1")
    tent = f"min({plane(1 + half, -half * centre)}, {plane(1 - half, half * centre)})"
    return Counterexample(problem, f"max({plane(1, 0)}, {tent})", plane(1, 0), ("partial_convexity",))


@default_errstate
def not_monotone(*, slope: Typed = 2, dimension: int = 2) -> Counterexample:
    """A plane that falls at `slope` enters through the faces, where the equation has no boundary condition."""
    problem, plane = _linear_problem(dimension)
    steepness = exact(slope, name="slope")
    if steepness <= 1:
        raise InputError(f"a plane with slope={spell(steepness)} never overtakes the solution; give more than 1")
    return Counterexample(problem, f"max({plane(1, 0)}, {plane(-steepness, 0)})", plane(1, 0), ("monotone",))


@default_errstate
def not_unique(*, slope: Typed = 0) -> Counterexample:
    """Two weak solutions for H = −p and ψ = h. H satisfies (4.1), so Proposition 4.2 also needs ∇H ≥ 0."""
    rate = exact(slope, name="slope")
    if not 0 <= rate < 1:
        raise InputError(f"slope={spell(rate)} gives no second weak solution; give 0 or more, and less than 1")
    other = f"{spell(rate)}*(h1 - t)" if rate else "0"
    return Counterexample(Formulas("-p1", "h1"), f"max(h1 - t, {other})", "h1 - t", ())


def _linear_problem(dimension: int) -> tuple[Problem, Callable[[Fraction | int, Fraction | int], str]]:
    """ψ = Σ hᵢ and H = Π pᵢ (p₁² for d = 1), with its planes of slope z along the first two axes and 1 along others."""
    names = [f"h{axis}" for axis in range(1, whole(dimension, name="dimension", most=MAX_DIMENSION) + 1)]
    problem = Problem.of(psi=" + ".join(names), hamiltonian="p1^2" if len(names) == 1 else None)

    def plane(z: Fraction | int, constant: Fraction | int) -> str:
        parts = [(z, name) for name in names[:2]] + [(1, name) for name in names[2:]] + [(z * z, "t")]
        return linear_text([*parts, (constant, "")])

    return problem, plane
