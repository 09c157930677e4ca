"""Other papers' parameters: the snr of a scalar channel, and λ = 1/Δ where only one reading is in use."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from hjsym.equation.equation import Equation, Separable
from hjsym.errors import InputError
from hjsym.numeric.exact import Typed, nonnegative, orthant_point, positive, spell


def read_time(equation: Equation, t: Typed | None, lam: Typed | None, delta: Typed | None) -> Fraction:
    given = [name for name, value in (("t", t), ("lambda", lam), ("delta", delta)) if value is not None]
    if len(given) != 1:
        raise InputError(f"got {' and '.join(given) or 'no time'}; give exactly one of t, lambda and delta")
    if t is not None:
        return nonnegative(t, name="t")
    rate = _lambda_per_time(equation)
    if rate is None:
        scope = "it is defined only for priors of weight 1 with H = p1*…*pd or H = p1^k"
        raise InputError(f"papers differ on what {given[0]} means for this problem, and {scope}; give t")
    if lam is not None:
        return nonnegative(lam, name="lambda") / rate
    assert delta is not None
    return 1 / positive(delta, name="delta") / rate


def read_field(equation: Equation, h: Any, snr: Any) -> tuple[Fraction, ...]:
    if snr is None:
        return orthant_point(h, equation.dimension)
    if h is not None:
        raise InputError("got h and snr; give one of them, since snr = 2h")
    return tuple(entry / 2 for entry in orthant_point(snr, equation.dimension, name="snr"))


def conventions(equation: Equation, t: Fraction, h: Sequence[Fraction]) -> dict[str, Any]:
    """The point (t, h) as text, with None for whatever is ambiguous or infinite."""
    rate = _lambda_per_time(equation)
    return {
        "snr": [spell(2 * entry) for entry in h] if equation.initial.from_priors else None,
        "lambda": spell(rate * t) if rate else None,
        "delta": spell(1 / (rate * t)) if rate and t else None,
    }


def _lambda_per_time(equation: Equation) -> Fraction | None:
    """λ/t. In state evolution each signal sees a scalar channel whose snr is λ times the other factors' overlaps."""
    initial, terms = equation.initial, equation.hamiltonian.terms
    if not isinstance(initial, Separable) or len(terms) != 1 or any(weight.square != 1 for weight in initial.weights):
        return None
    ((powers, coefficient),) = terms
    is_standard = sum(powers) > 1 and (len(powers) == 1 or set(powers) == {1})
    return 2 * powers[0] * coefficient if is_standard and coefficient else None
