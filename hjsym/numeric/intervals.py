"""Intervals with exact ends. A ball cannot hold [1e-9, 1] without reaching below 0, so wide boxes need these."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce

from flint import arb

from hjsym.numeric.arithmetic import Arithmetic
from hjsym.numeric.balls import ball

_ZERO, _BELOW, _ABOVE = arb(0), arb.neg_inf(), arb.pos_inf()


class Interval:
    """From the least point of one ball to the greatest of another. If either is not finite it is the whole line."""

    __slots__ = ("high", "low")

    def __init__(self, low: arb, high: arb) -> None:
        if low.is_finite() and high.is_finite():
            self.low, self.high = low.lower(), high.upper()
        else:
            self.low, self.high = _BELOW, _ABOVE

    @staticmethod
    def of(value: arb) -> "Interval":
        return Interval(value, value)

    @staticmethod
    def hull(intervals: Iterable["Interval"]) -> "Interval":
        listed = list(intervals)
        return Interval(min(each.low for each in listed), max(each.high for each in listed))

    def meet(self, other: "Interval") -> "Interval | None":
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(low, high) if low <= high else None

    def ball(self) -> arb:
        return self.low.union(self.high)

    @property
    def width(self) -> arb:
        return (self.high - self.low).upper()

    @property
    def middle(self) -> arb:
        return min(max(((self.low + self.high) / 2).mid(), self.low), self.high)

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Interval") -> "Interval":
        return Interval(self.low - other.high, self.high - other.low)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __mul__(self, other: "Interval") -> "Interval":
        if self.low >= _ZERO and other.low >= _ZERO:
            return Interval(self.low * other.low, self.high * other.high)
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(reduce(arb.min, corners), reduce(arb.max, corners))

    def __truediv__(self, other: "Interval") -> "Interval":
        return WHOLE if other.low <= _ZERO <= other.high else self * Interval(1 / other.high, 1 / other.low)

    def __abs__(self) -> "Interval":
        return Interval(max(self.low, (-self.high).lower(), _ZERO), max(self.high, (-self.low).upper()))

    def positive_part(self) -> "Interval":
        return Interval(max(self.low, _ZERO), max(self.high, _ZERO))

    def rising(self, function: Callable[[arb], arb]) -> "Interval":
        """The image under a nondecreasing function."""
        return Interval(function(self.low), function(self.high)) if self.low.is_finite() else WHOLE

    def __pow__(self, exponent: Fraction) -> "Interval":
        """A root is taken of the positive part: a box may overshoot the domain on which the formula is defined."""
        if exponent <= 0:
            return ONE / self**-exponent if exponent else ONE
        if exponent.denominator == 1:
            return (self if exponent.numerator % 2 else abs(self)).rising(lambda end: end**exponent.numerator)
        return self.positive_part().rising(lambda end: end if end.is_zero() else end ** ball(exponent))


def number(value: Fraction | int) -> Interval:
    return Interval.of(ball(value))


def _exp(x: arb) -> arb:
    """Arb gives up on the exponential of a huge negative number."""
    return x.exp() if not x < -(2**30) else arb(0, arb(2) ** -(2**30))


def _logaddexp(a: arb, b: arb) -> arb:
    return max(a, b) + _exp(-abs(a - b)).log1p()


WHOLE, ZERO, ONE = Interval(_BELOW, _ABOVE), number(0), number(1)

INTERVALS = Arithmetic(
    number,
    Interval.__pow__,
    {
        "exp": lambda x: x.rising(_exp),
        "log": lambda x: x.rising(arb.log),
        "log1p": lambda x: x.rising(arb.log1p),
        "sinh": lambda x: x.rising(arb.sinh),
        "tanh": lambda x: x.rising(arb.tanh),
        "cosh": lambda x: abs(x).rising(arb.cosh),
        "sqrt": lambda x: x ** Fraction(1, 2),
        "sin": lambda x: Interval.of(x.ball().sin()),
        "cos": lambda x: Interval.of(x.ball().cos()),
        "abs": abs,
        "logaddexp": lambda a, b: Interval(_logaddexp(a.low, b.low), _logaddexp(a.high, b.high)),
        "max": lambda *xs: Interval(max(x.low for x in xs), max(x.high for x in xs)),
        "min": lambda *xs: Interval(min(x.low for x in xs), min(x.high for x in xs)),
    },
)
