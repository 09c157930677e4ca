"""The Taylor coefficients of ψ at 0, exactly. The series is asymptotic: as a rule it diverges."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from math import factorial
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from hjsym.errors import LimitError
from hjsym.numeric.rational_functions import RationalFunctions
from hjsym.numeric.reals import Real, simplest
from hjsym.priors.exact_law import ExactLaw
from hjsym.priors.law import ZERO, Law, Piece, normal_moment

MAX_SYMBOLIC_ORDER = 14

_SHORT_SERIES = 20
_MOST_WORK = 2e10  # the order to the fourth power, times the bits that each order adds to a coefficient


def _most_terms(law: Law) -> int:
    bits = max(part.bit_length() for part in law.centred.moment(4).as_integer_ratio()) / 2
    return max(_SHORT_SERIES, int((_MOST_WORK / bits) ** 0.25))


def taylor(law: Law | ExactLaw, order: int) -> list[Real]:
    """c₀, …, c_order."""
    if isinstance(law, Law):
        higher = _rational(law, order)
    elif isinstance(law.base, Law):
        higher = [simplest(c * law.factor ** (2 * k)) for k, c in enumerate(_rational(law.base, order), 2)]
    else:
        higher = _symbolic(law, order)
    return [ZERO, simplest(law.moment(1) ** 2), *higher][: order + 1]


def _rational(law: Law, order: int) -> list[Real]:
    if order > _SHORT_SERIES and order > (most := _most_terms(law)):
        raise LimitError(f"order={order}: this prior's numbers are long; round them, or give an order up to {most}")

    def mean(polynomial: fmpq_poly) -> fmpq:
        return sum((polynomial[k] * normal_moment(k) for k in range(0, len(polynomial), 2)), fmpq())

    moments = [fmpq(*law.centred.moment(n).as_integer_ratio()) for n in range(2 * order + 1)]
    return [Fraction(int(c.p), int(c.q)) for c in _from_moments(moments, fmpq_poly([0, 1]), mean)]


def _symbolic(law: ExactLaw, order: int) -> list[Real]:
    if order > MAX_SYMBOLIC_ORDER:
        raise LimitError(f"with symbols or irrational numbers, ψ goes up to h^{MAX_SYMBOLIC_ORDER}; ask for less")
    field = RationalFunctions([number for piece in law.pieces for number in piece])
    pieces: list[list[Any]] = [[field.element(number) for number in piece] for piece in law.pieces]
    mean = sum(weight * centre for centre, _, _, weight in pieces)
    centred = [Piece(centre - mean, *rest) for centre, *rest in pieces]
    moments = [sum(piece.weight * piece.moment(n) for piece in centred) for n in range(2, order + 1)]
    return [field.number(field.evaluate(polynomial, [0, *moments])) for polynomial in _universal(order)]


@cache
def _universal(order: int) -> list[fmpq_mpoly]:
    """c₂, c₃, … as polynomials in an unused z and the central moments m₂, …, m_order. No later moment enters them."""
    z, *moments = fmpq_mpoly_ctx.get(("m", max(order, 1))).gens()

    def mean(polynomial: fmpq_mpoly) -> fmpq_mpoly:
        total = 0 * z
        for k in range(order + 1):  # E p(Z) = Σ p⁽²ᵏ⁾(0)/(2ᵏ k!)
            total += polynomial.subs({0: 0}) / (2**k * factorial(k))
            polynomial = polynomial.derivative(0).derivative(0)
        return total

    return list(_from_moments([1, 0, *moments, *[0] * order], z, mean))


def _from_moments(moments: Sequence[Any], z: Any, mean: Callable[[Any], Any]) -> Iterator[Any]:
    """c₂, c₃, …, from ψ = E L log L and L = Σ mₙ sⁿ Heₙ(z)/n! for the centred law, with s² = 2h."""
    size, zero = len(moments) - 1, 0 * z
    hermite = [z**0, z]
    for n in range(1, size):
        hermite.append(z * hermite[n] - n * hermite[n - 1])
    likelihood = [hermite[n] * moment / factorial(n) for n, moment in enumerate(moments)]
    # With D = s d/ds: L·D log L = D L, and D E[L log L] = E[D L · log L] because E L = 1.
    logarithm = [zero]
    for n in range(1, size - 1):
        earlier = sum((k * logarithm[k] * likelihood[n - k] for k in range(2, n - 1)), zero)
        logarithm.append(likelihood[n] - earlier / n)
    for n in range(4, size + 1, 2):
        yield mean(sum((k * likelihood[k] * logarithm[n - k] for k in range(2, n - 1)), zero)) * 2 ** (n // 2) / n
