"""Every derivative of ψ is the mean of a polynomial in the posterior's cumulants κ₂, κ₃, …

The same lines serve exact numbers, balls and arrays of either.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, reduce
from itertools import combinations, starmap
from math import comb, factorial, prod
from operator import add
from typing import Any, TypeAlias

Monomial: TypeAlias = tuple[int, ...]
"""The orders of the cumulants in a product, sorted: κ₂κ₃² is (2, 3, 3)."""

_LOW_ORDER = 5


@cache
def polynomial(order: int) -> dict[Monomial, int]:
    """P₁ = κ₂ has the MMSE for its mean, and for k ≥ 2 Pₖ has ψ⁽ᵏ⁾. Each term has weight 2k, and orders up to k.

    As 2h grows, dκₙ = κₙ₊₁ dW − ½ Σ C(n, j) κⱼ₊₁ κₙ₋ⱼ₊₁ d(2h); Itô's formula gives the next polynomial.
    """
    if order <= 2:
        return {(2,) * order: order}
    result: Counter[Monomial] = Counter()
    for monomial, coefficient in polynomial(order - 1).items():
        for n, count in Counter(monomial).items():
            rest = _without(monomial, n)
            for j in range(1, n):
                result[tuple(sorted((*rest, j + 1, n - j + 1)))] -= coefficient * count * comb(n, j)
        for (n, m), count in Counter(combinations(monomial, 2)).items():
            result[tuple(sorted((*_without(_without(monomial, n), m), n + 1, m + 1)))] += 2 * coefficient * count
    return {monomial: coefficient for monomial, coefficient in result.items() if coefficient}


def _without(monomial: Monomial, n: int) -> Monomial:
    place = monomial.index(n)
    return monomial[:place] + monomial[place + 1 :]


def from_moments(moments: Sequence[Any]) -> list[Any]:
    """The cumulants of a law with these moments about any point; entry 0 of both lists is unused."""
    cumulants = [None, moments[1]]
    for n in range(2, len(moments)):
        value = moments[n] - moments[1] * moments[n - 1]
        for j in range(2, n):
            value = value - cumulants[j] * moments[n - j] * comb(n - 1, j - 1)
        cumulants.append(value)
    return cumulants


def evaluate(order: int, cumulants: Sequence[Any]) -> Any:
    """Pₖ at these cumulants."""
    products: dict[Monomial, Any] = {(n,): value for n, value in enumerate(cumulants)}

    def product(monomial: Monomial) -> Any:
        if monomial not in products:
            products[monomial] = product(monomial[:-1]) * cumulants[monomial[-1]]
        return products[monomial]

    def factored(high: Monomial, lows: dict[Monomial, int]) -> Any:
        total = reduce(add, (product(low) * c if low else c for low, c in lows.items()))
        return total * product(high) if high else total

    return reduce(add, starmap(factored, _factors(order).items()))


@cache
def _factors(order: int) -> dict[Monomial, dict[Monomial, int]]:
    """Pₖ as a polynomial in the high cumulants, with the low ones in its coefficients. Few products are then needed."""
    factors: defaultdict[Monomial, dict[Monomial, int]] = defaultdict(dict)
    for monomial, coefficient in polynomial(order).items():
        cut = bisect(monomial, _LOW_ORDER)
        factors[monomial[cut:]][monomial[:cut]] = coefficient
    return factors


def majorant(order: int, sizes: Sequence[Any]) -> Any:
    """An upper bound of |Pₖ| wherever |κₙ| ≤ sizes[n]."""
    return sum(abs(c) * prod(sizes[n] for n in monomial) for monomial, c in polynomial(order).items())


def cumulant_sizes(moment_sizes: Sequence[Any]) -> list[Any]:
    """Bounds of |κₙ| from bounds of the central moments |Vₙ|, for n ≥ 2."""
    sizes = list(moment_sizes[:2])
    for n in range(2, len(moment_sizes)):
        sizes.append(
            moment_sizes[n] + sum(comb(n - 1, j - 1) * sizes[j] * moment_sizes[n - j] for j in range(2, n - 1))
        )
    return sizes


@cache
def cauchy_constant(order: int) -> int:
    """Bₖ, which bounds |Pₖ| where |κₙ| ≤ n!."""
    return int(majorant(order, [factorial(n) for n in range(order + 2)]))


@cache
def moment_constant(order: int) -> int:
    """Cₖ, such that |Pₖ| ≤ Cₖ E|x − c|²ᵏ for every law and every c, as E|x − E x|ⁿ ≤ 2ⁿ⁻² E|x − c|ⁿ."""
    return int(majorant(order, cumulant_sizes([2 ** max(n - 2, 0) for n in range(order + 2)])))
