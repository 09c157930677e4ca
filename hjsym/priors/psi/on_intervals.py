"""Enclosures of a derivative of ψ on a whole interval of h, and hence at a ball."""

from collections.abc import Sequence
from math import factorial

from flint import arb, ctx

from hjsym.numeric.balls import ball, plus_or_minus, precision
from hjsym.priors.law import Law
from hjsym.priors.psi.a_priori_bounds import ceiling, growth, moment_ratios, ratio_ceiling
from hjsym.priors.psi.at_point import deficit, derivatives, gaussian
from hjsym.priors.psi.output_density import log2_of

_ROUGH_BITS = 16
_TAYLOR_TERMS = 3


def over(law: Law, low: arb, high: arb, order: int) -> arb:
    """Enclose ψ⁽ᵏ⁾ on [low, high]. Point values get only the bits that the width leaves them."""
    if order < 2 or law.is_gaussian or low == high:
        with precision(_useful_bits(law, low, high)):  # monotone, so the ends decide
            ends = [derivatives(law, end, [order])[order] for end in ([low] if low == high else [low, high])]
        return ends[0].union(ends[-1])
    rates, width = growth(law, low, high), high - low
    is_narrow = width * ball(law.centred.moment(4) / law.variance) < 1 or width < low
    if not (is_narrow or (rates and rates[0] * width < 8)):
        return _wide(law, low, high, order)
    found = _taylor(law, low, high, order, rates)
    return found if found.rel_accuracy_bits() > 1 else found.intersection(_wide(law, low, high, order))


def _useful_bits(law: Law, low: arb, high: arb) -> int:
    if low == high:
        return int(ctx.prec)
    scale = ball(law.size) if law.variance else arb(1)
    return min(int(ctx.prec), _ROUGH_BITS + log2_of((high + 1 / scale) / (high - low)))


def _wide(law: Law, low: arb, high: arb, order: int) -> arb:
    """ψ″ = 2 E V₂² lies between 2 MMSE(high)² and 2 max V₂ · MMSE(low)."""
    bound = ceiling(law, low, order)
    if (ratios := moment_ratios(law, low, high, 2)) and (ratio := ratio_ceiling(law, low, high, order)) is not None:
        with precision(_ROUGH_BITS):
            mmse = deficit(law, low, 1)
        bound = bound.min(2 * ratios[0] * mmse * ratio)
    return bound.union(0) if order == 2 else plus_or_minus(bound)


def _taylor(law: Law, low: arb, high: arb, order: int, rates: tuple[arb, arb] | None) -> arb:
    """Taylor's formula about the middle, whose remainder is bounded absolutely and in proportion to ψ″."""
    with precision(_ROUGH_BITS + log2_of(high / (high - low))):
        middle = ((low + high) / 2).mid()
    step = (high - middle).max(middle - low).abs_upper()
    rates = rates if rates and rates[0].max(rates[1]) * step < 50 else None
    terms = 2 if rates and rates[1] * step < 2**-12 else _TAYLOR_TERMS
    with precision(_useful_bits(law, low, high)):
        values = derivatives(law, middle, {2, *range(order, order + terms)})
    last = ceiling(law, low, order + terms)
    if rates and (ratio := ratio_ceiling(law, low, high, order + terms)) is not None:
        swing = (rates[0].max(rates[1]) * step).exp()
        last = last.min(ratio * values[2].abs_upper() * swing)
    sizes = [*(abs(values[order + j]) for j in range(1, terms)), last]
    change = sum((size * step**j / factorial(j) for j, size in enumerate(sizes, 1)), arb(0))
    result = values[order] + plus_or_minus(change)
    if order == 2 and rates:
        return result.intersection((values[2] / swing).union(values[2] * swing))
    return result


def at_ball(law: Law, h: arb, orders: Sequence[int]) -> list[arb]:
    """Enclose these derivatives of ψ at every point h ≥ 0 of a narrow ball."""
    found = derivatives(law, _middle(h), orders)
    return [_widened(law, h, order, found[order]) for order in orders]


def tangent_at_ball(law: Law, h: arb) -> tuple[arb, arb]:
    """ψ′ as `at_ball` gives it, and ψ″ to within about 2^(−precision/2) ψ′/h."""
    found = derivatives(law, _middle(h), (1, 2), loose=True)
    return _widened(law, h, 1, found[1]), _widened(law, h, 2, found[2], by_ceiling=True)


def deficit_at_ball(law: Law, h: arb, order: int) -> arb:
    """The information (order 0) or the MMSE (order 1) at every point of a narrow ball, relative to itself."""
    return _widened(law, h, order, deficit(law, _middle(h), order), by_ceiling=not order)


def _middle(h: arb) -> arb:
    return h.mid() if h.mid() > 0 else arb(0)


def _widened(law: Law, h: arb, order: int, value: arb, *, by_ceiling: bool = False) -> arb:
    """`value`, which holds at the middle of h, made to hold on all of it.

    Its derivative is ±ψ⁽ᵏ⁺¹⁾; or, `by_ceiling`, anything that the ceiling of order k + 1 bounds.
    """
    if h.is_exact():
        return value
    with precision(ctx.prec + _ROUGH_BITS):
        low, high = h.lower().max(0), h.upper().max(0)
    if by_ceiling:
        return value + plus_or_minus(h.rad() * ceiling(law, low, order + 1))
    if law.is_gaussian and order:  # every derivative is largest at the left end
        return value + plus_or_minus(h.rad() * gaussian(ball(law.variance), low, order + 1))
    shift = h.rad() * (ceiling(law, low, order + 1) if order else ball(law.moment(2)))
    if shift > abs(value) * arb(2) ** (10 - ctx.prec):
        with precision(_ROUGH_BITS):
            shift = shift.min(h.rad() * abs(over(law, low, high, order + 1)))
    return value + plus_or_minus(shift)
