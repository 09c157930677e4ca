"""Typed numbers, read without rounding and validated once."""

import re
from collections.abc import Iterable, Mapping, Set
from fractions import Fraction
from itertools import islice
from math import log
from numbers import Rational
from typing import Any, SupportsFloat, TypeAlias

from hjsym.errors import InputError, LimitError, Span, shown

Typed: TypeAlias = str | SupportsFloat
"""A number as a user gives it: text, an int, a float, a Fraction, or a numpy, sympy or mpmath number."""

MAX_DIGITS = 10_000
MAX_EXPONENT = 1_000
MAX_SEED = 2**128
MAX_CHARACTERS = 4_000  # Python converts no longer string to an integer by default

_DECIMAL = r"(?:\d+(?:_\d+)*(?:\.(?:\d+(?:_\d+)*)?)?|\.\d+(?:_\d+)*)(?:[eE]([+-]?\d+))?"
_NUMBER = re.compile(rf"([+-]?{_DECIMAL})(?:\s*/\s*({_DECIMAL}))?")
_PASTED = str.maketrans("−–⁄∕", "--//")
_MAX_BITS = 4 * (MAX_DIGITS + MAX_EXPONENT)


def exact(value: Typed, *, name: str, span: Span | None = None) -> Fraction:
    """Read a typed number: "0.1", "1/10", "1e-1" and the float 0.1 are one rational."""
    if isinstance(value, Rational) and not isinstance(value, bool):
        number = Fraction(int(value.numerator), int(value.denominator))
    elif hasattr(value, "_mpf_") and value._mpf_[1] and abs(value._mpf_[2]) < _MAX_BITS:
        sign, mantissa, exponent, _ = value._mpf_
        number = (-1) ** sign * int(mantissa) * Fraction(2) ** int(exponent)
    elif isinstance(value, str) or hasattr(value, "__float__"):
        number = _from_text(str(value), name, span)
    else:
        raise InputError(f"{name}={shown(value)} is not a number; write it as 2, 0.25, '1/4' or 1e-3", span)
    size = abs(number.numerator.bit_length() - number.denominator.bit_length())
    if size > 3.33 * MAX_EXPONENT or number.denominator.bit_length() > _MAX_BITS:
        raise _out_of_range(name, span)
    return number


def _from_text(text: str, name: str, span: Span | None) -> Fraction:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{name} has {len(text)} characters; round it to at most {MAX_CHARACTERS}", span)
    match = _NUMBER.fullmatch(text.strip().translate(_PASTED))
    if not match:
        raise InputError(f"{name}={shown(text)} is not a finite number; write it as 2, 0.25, 1/4 or 1e-3", span)
    top, top_exponent, bottom, bottom_exponent = match.groups()
    if max(abs(int(top_exponent or 0)), abs(int(bottom_exponent or 0))) > MAX_EXPONENT:
        raise _out_of_range(f"{name}={shown(text)}", span)
    if bottom and not Fraction(bottom):
        raise InputError(f"{name}={shown(text)} divides by zero; give a finite number", span)
    return Fraction(top) / Fraction(bottom or 1)


def _out_of_range(what: str, span: Span | None) -> LimitError:
    return LimitError(f"{what} is out of range; use 0 or a size from 1e-{MAX_EXPONENT} to 1e{MAX_EXPONENT}", span)


def nonnegative(value: Typed, *, name: str) -> Fraction:
    number = exact(value, name=name)
    if number < 0:
        raise InputError(f"{name}={spell(number)} is negative; {name} must be 0 or more")
    return number


def positive(value: Typed, *, name: str) -> Fraction:
    number = exact(value, name=name)
    if number <= 0:
        raise InputError(f"{name}={spell(number)} is not positive; {name} must be greater than 0")
    return number


def whole(value: Typed, *, name: str, least: int = 1, most: int) -> int:
    """Read a count, which must lie from `least` to `most`."""
    number = exact(value, name=name)
    if number.denominator != 1 or not least <= number <= most:
        error = LimitError if number > most else InputError
        raise error(f"{name}={spell(number)} is out of range; give a whole number from {least} to {most}")
    return int(number)


def significant_digits(value: Typed) -> int:
    return whole(value, name="digits", most=MAX_DIGITS)


def read_seed(value: Typed) -> int:
    return whole(value, name="seed", least=0, most=MAX_SEED)


def flag(value: object, *, name: str) -> bool:
    """Read a switch. Text such as "no" is refused, since Python would take it for true."""
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise InputError(f"{name}={shown(value)} is not a switch; give True or False")
    return bool(value)


def some_values(values: Any, *, name: str, most: int, example: str) -> list[Any]:
    """A list of 1 to `most` values, still unread."""
    found = list(islice(values, most + 1)) if is_ordered(values) else []
    if not found:
        raise InputError(f"{name}={shown(values)} is not a list of values; give one such as {example}")
    if len(found) > most:
        raise LimitError(f"{name} has more than {most} values; give fewer")
    return found


def one_per_axis(values: Any, dimension: int, *, name: str) -> tuple[Any, ...]:
    """The entries of a vector such as h, still unread. None is the origin; for d = 1 a bare number will do."""
    if values is None:
        return (0,) * dimension
    entries = tuple(islice(values, dimension + 1)) if is_ordered(values) else (values,)
    if len(entries) != dimension:
        count = "too many entries" if len(entries) > dimension else "too few entries"
        raise InputError(f"{name}={shown(values)} has {count}; give {dimension}, one for each axis")
    return entries


def is_ordered(values: object) -> bool:
    """Whether `values` lists entries in an order that the user chose, as a list or an array does and a set does not."""
    is_single = isinstance(values, str | bytes | Mapping | Set) or getattr(values, "ndim", 1) == 0
    return isinstance(values, Iterable) and not is_single


def orthant_point(values: Any, dimension: int, *, name: str = "h") -> tuple[Fraction, ...]:
    entries = one_per_axis(values, dimension, name=name)
    return tuple(nonnegative(entry, name=f"{name}{axis}") for axis, entry in enumerate(entries, 1))


def spell(number: Any) -> str:
    """Text that reads back exactly: the shorter of a fraction and a decimal, or the formula of a sympy expression."""
    if not isinstance(number, Rational):
        return re.sub(r"\bE\b", "exp(1)", str(number)).replace("**", "^")
    from decimal import Context, Decimal, Inexact

    top, bottom = Decimal(int(number.numerator)), Decimal(int(number.denominator))
    spellings = [f"{top}/{bottom}" if bottom != 1 else str(top)]
    context = Context(prec=4 * len(spellings[0]))
    decimal = context.divide(top, bottom).normalize(context)
    if not context.flags[Inexact]:
        spellings.append(f"{decimal:f}" if -6 <= decimal.adjusted() < 9 else f"{decimal:e}".replace("+", ""))
    return min(spellings, key=len)


def logarithm(number: Fraction) -> float:
    """Also of a number past the range of float64."""
    return log(number.numerator) - log(number.denominator)
