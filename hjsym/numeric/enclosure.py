"""Results as users get them: a printed decimal, and a radius that covers both the error and the rounding."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import mpmath
from flint import arb, fmpz

from hjsym.numeric.balls import bits_for, precision

_GUARD_BITS = 40


class Digits(mpmath.mpf):  # type: ignore[misc]
    """An mpmath number that prints and pickles all its digits, whatever mpmath's global precision."""

    def __new__(cls, text: str, rounding: int = 0) -> Self:
        """The decimal `text` in binary: to nearest, or not above it (-1), or not below it (+1)."""
        number: Self = object.__new__(cls)
        number._text, number._rounding = text, rounding
        if text in ("nan", "inf", "-inf"):
            number._mpf_ = mpmath.mpf(text)._mpf_
            return number
        with precision(bits_for(len(text)) + _GUARD_BITS):
            value = arb(text)
            mantissa, exponent = (value.mid(), value.upper(), value.lower())[rounding].man_exp()
        number._mpf_ = mpmath.libmp.from_man_exp(int(mantissa), int(exponent))
        return number

    def __reduce__(self) -> tuple[Any, ...]:
        return Digits, (self._text, self._rounding)

    def __str__(self) -> str:
        return str(self._text)

    def __repr__(self) -> str:
        return f"mpf('{self._text}')"

    def __format__(self, specification: str) -> str:
        return format(Decimal(self._text), specification) if specification else str(self)


@dataclass(frozen=True)
class Enclosure:
    """The true value lies within `radius` of `value`, both as printed and as stored.

    `certified` says that the radius is at most one unit in the last of the `digits` digits asked for.
    A value that cannot be told from zero prints as 0, and is certified if the radius is below 10^-digits.
    """

    value_text: str
    radius_text: str
    digits: int
    certified: bool

    @classmethod
    def of(cls, value: arb, digits: int) -> Self:
        """Round a ball to `digits` significant digits, or to as many as it determines."""
        if not value.is_finite():
            return cls("nan", "inf", digits, False)
        with precision(bits_for(digits) + _GUARD_BITS):
            middle, radius, exponent = map(int, value.mid_rad_10exp(digits + 6))
        if abs(middle) <= radius:
            radius += abs(middle)
            is_small = not radius or _length(radius + radius // 10) + exponent <= -digits
            return cls("0", _decimal(*_round_up(radius, exponent)), digits, is_small)
        known = _length(middle) - _length(radius) + 1 if radius else digits
        dropped = max(0, _length(middle) - max(1, min(digits, known)))
        unit = 10**dropped
        kept = (2 * middle + unit) // (2 * unit)
        radius += abs(kept * unit - middle)
        certified = not radius or (10 * (radius + 1) <= 9 * unit and _length(kept) >= digits)
        if _length(kept) > digits:  # 9.99… became 10.0
            kept, dropped = kept // 10, dropped + 1
        text = _decimal(kept, exponent + dropped, trim=not radius)
        # One more unit covers the step from the printed decimal to its binary copy.
        return cls(text, _decimal(*_round_up(radius + bool(radius), exponent)), digits, certified)

    @property
    def value(self) -> Digits:
        return Digits(self.value_text)

    @property
    def radius(self) -> Digits:
        return Digits(self.radius_text, +1)

    @property
    def lower(self) -> Digits:
        return self._end(-1)

    @property
    def upper(self) -> Digits:
        return self._end(+1)

    def ball(self) -> arb:
        """The enclosure as a ball at the working precision."""
        return arb(self.value_text) + arb(0, arb(self.radius_text).upper())

    def _end(self, side: int) -> Digits:
        if self.radius_text in ("0", "inf"):
            return self.value if self.radius_text == "0" else Digits("inf" if side > 0 else "-inf")
        with precision(bits_for(self.digits) + _GUARD_BITS):
            end = arb(self.value_text) + side * arb(self.radius_text)
            middle, radius, exponent = map(int, end.mid_rad_10exp(self.digits + 3))
        dropped = max(0, _length(middle) - self.digits - 3)
        outward = -side * ((-side * middle - radius) // 10**dropped)
        return Digits(_decimal(outward, exponent + dropped), side)

    def __float__(self) -> float:
        return float(self.value_text)

    def __str__(self) -> str:
        return self.value_text if self.radius_text == "0" else f"{self.value_text} ± {self.radius_text}"

    def _repr_latex_(self) -> str:
        formula = re.sub(r"e(-?\d+)", r" \\times 10^{\1}", str(self)).replace("±", r"\pm").replace("inf", r"\infty")
        return f"${formula}$" + " (not certified)" * (not self.certified)


def enclose(compute: Callable[[], arb], digits: int, *, most_bits: int = 20_000) -> Enclosure:
    """Run `compute` at rising precision until it has `digits` digits or `most_bits` extra bits were not enough."""
    needed, extra = bits_for(digits) + 6, 16
    while True:
        with precision(needed + extra):
            value = compute()
        if (value.is_finite() and value.rel_accuracy_bits() >= needed) or extra >= most_bits:
            return Enclosure.of(value, digits)
        extra *= 4


def _length(integer: int) -> int:
    # fmpz prints integers of any length, which Python's int refuses to.
    return len(str(fmpz(abs(integer))))


def _round_up(mantissa: int, exponent: int) -> tuple[int, int]:
    """At least mantissa·10^exponent, with two digits."""
    dropped = max(0, _length(mantissa) - 2)
    return -(-mantissa // 10**dropped), exponent + dropped


def _decimal(mantissa: int, exponent: int, *, trim: bool = False) -> str:
    """mantissa·10^exponent as text, with every digit of the mantissa unless `trim` drops its final zeros."""
    if not mantissa:
        return "0"
    sign, figures = "-" * (mantissa < 0), str(fmpz(abs(mantissa)))
    point = len(figures) + exponent
    if 0 < point <= len(figures):
        head, tail, suffix = figures[:point], figures[point:], ""
    elif -4 < point <= 0:
        head, tail, suffix = "0", "0" * -point + figures, ""
    else:
        head, tail, suffix = figures[0], figures[1:], f"e{point - 1}"
    tail = tail.rstrip("0") if trim else tail
    return f"{sign}{head}{'.' * bool(tail)}{tail}{suffix}"
