"""The instability of the uninformative point, and the branch of fixed points that leaves it, as exact series.

At h = 0, state evolution is y = t ∇H(∇ψ(y)). If y = 0 solves it for every t, it is unstable from t_c = 1/r on, where r
is the largest eigenvalue of Hess H · Hess ψ there. Along the branch one entry of y is taken as the parameter s. Then
each order in s is a linear system with one and the same matrix.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import sympy

from hjsym.errors import InputError
from hjsym.formulas.symbolic_problem import SymbolicProblem
from hjsym.numeric.rational_functions import Ratio, RationalFunctions
from hjsym.support.progress import progress

Powers: TypeAlias = list[Ratio]
"""The coefficients of a series from the power 0 on. Sums and products are cut to the length of their operands."""

_SEE_THRESHOLDS = "hjsym thresholds finds its transitions"


class Instability(NamedTuple):
    """The time `t`, the `direction` in which y leaves 0, whose entry `pivot` is 1, and the system's inverse matrix."""

    t: Any
    direction: Sequence[Any]
    pivot: int
    inverse: Any


def instability(problem: SymbolicProblem, means: Sequence[Any], variances: Sequence[Any]) -> Instability:
    """A problem that has none, or one that no power series describes, is refused with the reason."""
    axes = range(len(means))
    rest = [weight * mean**2 for weight, mean in zip(problem.weights, means, strict=True)]
    if any(sympy.expand(problem.height(rest, axis)) != 0 for axis in axes):
        reason = "the priors' means, or a linear term of H, make the overlaps grow from t = 0 on"
        raise InputError(f"there is no instability of the uninformative point: {reason}; {_SEE_THRESHOLDS}")
    # sympy cannot tell that a variance such as p − p² is positive, so a symbol stands for it until the roots are taken.
    spreads = [sympy.Dummy(positive=True) if sympy.S(each).free_symbols else each for each in variances]
    known = {spread: each for spread, each in zip(spreads, variances, strict=True) if spread is not each}
    gain = sympy.Matrix(
        [[problem.height(rest, i, j) * 2 * problem.weights[j] * spreads[j] ** 2 for j in axes] for i in axes]
    )
    t = 1 / _largest_eigenvalue(gain)
    system = sympy.eye(len(axes)) - t * gain
    adjugate = system.adjugate()
    pivot = max(axes, key=lambda axis: abs(_sampled(adjugate[axis, axis], gain)))
    direction = (adjugate[:, pivot] / adjugate[pivot, pivot]).applyfunc(sympy.simplify)
    system[:, pivot] = -direction / t
    inverse = (system.adjugate() / system.det(method="berkowitz")).applyfunc(sympy.simplify)
    return Instability(t.xreplace(known), list(direction.xreplace(known)), pivot, inverse.xreplace(known))


def _largest_eigenvalue(gain: Any) -> Any:
    roots = sympy.roots(gain.charpoly(), cubics=False, quartics=False)
    if sum(roots.values()) < gain.rows:
        raise InputError(f"the instability is a root of a polynomial of degree 3 or more; {_SEE_THRESHOLDS}")
    largest = max(roots, key=lambda root: _sampled(root, gain).real)
    if largest == 0:
        reason = "H has no term of degree 2 in the signals that vary, so that point is a local maximum at every t"
        raise InputError(f"there is no instability of the uninformative point: {reason}; {_SEE_THRESHOLDS}")
    if roots[largest] > 1:
        raise InputError("several directions become unstable at once, so no single series holds; make them differ")
    blocks = [axes for axes in gain.connected_components() if not gain.extract(axes, axes).is_zero_matrix]
    if len(blocks) > 1 and any((root / largest).free_symbols for root in roots):
        raise InputError("which signals become unstable first depends on the symbols; give them values")
    return sympy.simplify(largest)


def _sampled(value: Any, gain: Any) -> complex:
    """The value at some small positive numbers, which serves to pick among roots and pivots."""
    symbols = sorted(gain.free_symbols, key=sympy.default_sort_key)
    return complex(value.xreplace({symbol: sympy.Rational(1, 7 + 4 * n) for n, symbol in enumerate(symbols)}).evalf(30))


def product(a: Powers, b: Powers) -> Powers:
    zero = a[0] * 0
    return [sum((a[k] * b[n - k] for k in range(n + 1) if a[k] and b[n - k]), zero) for n in range(min(len(a), len(b)))]


def composed(outer: Powers, inner: Powers) -> Powers:
    """outer(inner), where `inner` starts with 0."""
    total = [inner[0]] * len(inner)
    for coefficient in reversed(outer[: len(inner)]):
        total = [coefficient, *product(total, inner)[1:]]
    return total


def inverted(series: Powers) -> Powers:
    """The inverse function of a series a₁s + a₂s² + …. By Lagrange, its n-th term is [sⁿ⁻¹] (s/series)ⁿ/n."""
    reciprocal = [series[1] ** -1]
    for n in range(1, len(series) - 1):
        reciprocal.append(sum(series[k + 1] * reciprocal[n - k] for k in range(1, n + 1)) * reciprocal[0] * -1)
    power, terms = reciprocal, [series[0]]
    for n in range(1, len(series)):
        terms.append(power[n - 1] / n)
        power = product(power, reciprocal)
    return terms


def polynomial_at(field: RationalFunctions, polynomial: Any, z: Sequence[Powers]) -> Powers:
    """A sympy polynomial at a series for each of its variables."""
    zeros = [field.element(0)] * (len(z[0]) - 1)
    total = [field.element(0), *zeros]
    for powers, coefficient in polynomial.terms():
        term = [field.element(coefficient), *zeros]
        for entry, power in zip(z, powers, strict=True):
            for _ in range(power):
                term = product(term, entry)
        total = [a + b for a, b in zip(total, term, strict=True)]
    return total


def branch(
    field: RationalFunctions, hamiltonian: Any, slopes: Sequence[Powers], start: Instability, order: int
) -> tuple[Powers, list[Powers]]:
    """t and each zᵢ up to s^order. `slopes` holds the series of each ∂ᵢψ, up to the power `order` + 1."""
    zero, partials = field.element(0), [hamiltonian.diff(variable) for variable in hamiltonian.gens]
    inverse = [[field.element(entry) for entry in row] for row in start.inverse.tolist()]
    t, y = [field.element(start.t)], [[zero, field.element(entry)] for entry in start.direction]
    for _ in progress(range(order), "orders"):
        # The next terms of t and y are unknown, and what they must make up for is found with 0 in their place.
        z = [composed(slope, [*entry, zero]) for slope, entry in zip(slopes, y, strict=True)]
        lacking = [product([*t, zero, zero], polynomial_at(field, partial, z))[-1] for partial in partials]
        found = [sum((a * b for a, b in zip(row, lacking, strict=True)), zero) for row in inverse]
        t.append(found[start.pivot])
        for axis, entry in enumerate(y):
            entry.append(zero if axis == start.pivot else found[axis])
    return t, [composed(slope, entry[: order + 1]) for slope, entry in zip(slopes, y, strict=True)]
