"""The Taylor coefficients of ψ at 0, exactly. The series is asymptotic: as a rule it diverges."""

from fractions import Fraction
from math import factorial

from flint import fmpq, fmpq_poly

from hjsym.errors import LimitError
from hjsym.priors.law import Law, normal_moment

_SHORT_SERIES = 20
_MOST_WORK = 2e10  # the order to the fourth power, times the bits that each order adds to a coefficient


def _most_terms(law: Law) -> int:
    bits = max(part.bit_length() for part in law.centred.moment(4).as_integer_ratio()) / 2
    return max(_SHORT_SERIES, int((_MOST_WORK / bits) ** 0.25))


def taylor(law: Law, order: int) -> list[Fraction]:
    """c₀, …, c_order, from ψ = E L log L and L = Σ mₙ sⁿ Heₙ(z)/n! for the centred law, with s² = 2h."""
    if order > _SHORT_SERIES and order > (most := _most_terms(law)):
        raise LimitError(f"order={order}: this prior's numbers are long; round them, or give an order up to {most}")
    size, z = 2 * order, fmpq_poly([0, 1])
    hermite = [fmpq_poly([1]), z]
    for n in range(1, size):
        hermite.append(z * hermite[n] - n * hermite[n - 1])
    moments = [fmpq(*law.centred.moment(n).as_integer_ratio()) for n in range(size + 1)]
    likelihood = [hermite[n] * moment / factorial(n) for n, moment in enumerate(moments)]
    # With D = s d/ds: L·D log L = D L, and D E[L log L] = E[D L · log L] because E L = 1.
    logarithm = [fmpq_poly()]
    for n in range(1, size - 1):
        earlier = sum((k * logarithm[k] * likelihood[n - k] for k in range(2, n - 1)), fmpq_poly())
        logarithm.append(likelihood[n] - earlier / n)
    coefficients = [Fraction(0), law.moment(1) ** 2]
    for n in range(4, size + 1, 2):
        product = sum((k * likelihood[k] * logarithm[n - k] for k in range(2, n - 1)), fmpq_poly())
        mean = sum((product[k] * normal_moment(k) for k in range(0, n + 1, 2)), fmpq()) * 2 ** (n // 2) / n
        coefficients.append(Fraction(int(mean.p), int(mean.q)))
    return coefficients[: order + 1]
