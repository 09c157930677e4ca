"""Ball arithmetic: the working precision, and conversions that lose nothing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from math import ceil, inf, log2

from flint import arb, ctx, fmpq

# flint keeps one precision for the whole process, so threads take turns.
_LOCK = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at `bits` bits and put the caller's precision back, also after an error. It nests."""
    with _LOCK:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def bits_for(digits: int) -> int:
    return ceil(digits * log2(10))


def ball(number: Fraction | int) -> arb:
    """A ball around `number` at the working precision; exact when the number fits."""
    return arb(fmpq(number.numerator, number.denominator))


def midpoint(value: arb) -> Fraction:
    """The exact midpoint of a finite ball."""
    mantissa, exponent = value.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def plus_or_minus(bound: arb) -> arb:
    """A ball that holds [-b, b] for every b in `bound`."""
    return arb(0, bound.abs_upper())


def leading_zeros(value: arb) -> float:
    """About −log₂|value|, for sizes far outside float64 too."""
    if not value.is_finite():
        return -inf
    mantissa, exponent = value.abs_upper().man_exp()
    return -int(exponent) - int(mantissa).bit_length() if mantissa else inf
