"""Exact real numbers. One that is rational is a Fraction, and any other is a sympy expression, which may hold symbols.

sympy loads only once such an expression exists.
"""

from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any, TypeAlias

from flint import arb

from hjsym.errors import InputError, shown
from hjsym.numeric.balls import ball, midpoint, precision
from hjsym.numeric.exact import spell

Real: TypeAlias = Any
"""A Fraction or a sympy expression."""

FUNCTIONS = ("exp", "log", "sinh", "cosh", "tanh", "sin", "cos")

_MOST_CANCELLED_BITS = 20_000
_GUESS_BITS = 1024  # a number that agrees this far with a fraction of the size below is worth simplifying
_GUESS_DENOMINATOR = 2**200


def is_rational(*values: Real) -> bool:
    return all(isinstance(value, Fraction) for value in values)


def symbols_in(*values: Real) -> list[str]:
    return sorted({symbol.name for value in values for symbol in getattr(value, "free_symbols", ())})


def square_root(value: Real) -> Real:
    return simplest(split_root(value))


def split_root(value: Real) -> Any:
    """√value in sympy. √(p/(1 − p)) becomes √p/√(1 − p), which sympy does not see but needs in order to cancel."""
    import sympy

    top, bottom = sympy.fraction(sympy.factor(value)) if symbols_in(value) else (sympy.S(value), sympy.S.One)
    if (top.is_negative and bottom != 1) or bottom.is_negative:
        top, bottom = -top, -bottom
    return sympy.sqrt(top) / sympy.sqrt(bottom) if top.is_positive or bottom.is_positive else sympy.sqrt(value)


def simplest(value: Real) -> Real:
    """A Fraction if sympy shows that `value` is one, and otherwise `value`."""
    if isinstance(value, Fraction | int):
        return Fraction(value)
    import sympy

    if value.is_Rational:
        return Fraction(int(value.p), int(value.q))
    if value.free_symbols:
        reduced = sympy.cancel(value)
        return simplest(reduced) if reduced.is_Rational else value
    with precision(_GUESS_BITS):
        enclosure = real_ball(value)
        guess = midpoint(enclosure).limit_denominator(_GUESS_DENOMINATOR) if enclosure.is_finite() else None
        if guess is None or not enclosure.overlaps(ball(guess)):
            return value
    # sympy.simplify would show a little more, but can take hours on nested roots.
    return guess if sympy.expand(sympy.numer(sympy.together(value - guess))) == 0 else value


def real_ball(value: Real) -> arb:
    """Enclose `value` at the working precision. The ball is nan if it is no finite real number."""
    if isinstance(value, Fraction | int):
        return ball(value)
    if value.is_Rational:
        return ball(simplest(value))
    parts, name = list(map(real_ball, value.args)), type(value).__name__
    if name in ("Add", "Mul"):
        return reduce(add if name == "Add" else mul, parts)
    if name == "Pow":
        return parts[0] ** parts[1]
    if name in FUNCTIONS:
        image: arb = getattr(parts[0], name)()
        return image
    return {"Pi": arb.pi, "Exp1": arb.const_e}.get(name, arb.nan)()


def tight_ball(value: Real, bits: int) -> arb:
    """Enclose `value` to `bits` bits of itself, however many of them cancel on the way."""
    extra = 16
    while extra < _MOST_CANCELLED_BITS:
        with precision(bits + extra):
            if (enclosure := real_ball(value)).is_finite() and enclosure.rel_accuracy_bits() >= bits:
                return enclosure
        extra *= 4
    raise InputError(f"{shown(spell(value))} is no real number, or cannot be told from 0; write it more simply")


def near(value: Real, bits: int) -> Fraction:
    """A rational within 2^−bits of `value`, relative to its size; `value` itself if that is rational."""
    if isinstance(value, Fraction):
        return value
    return midpoint(tight_ball(value, bits + 2))


def bounds(value: Real, bits: int) -> tuple[Fraction, Fraction]:
    """Rationals below and above `value`, about 2^−bits of it apart. Both are `value` if that is rational."""
    middle = near(value, bits)
    reach = 0 if is_rational(value) else abs(middle) / 2 ** (bits - 1)
    return middle - reach, middle + reach


def is_negative(value: Real) -> bool:
    """Whether `value` is a number below 0. What holds a symbol is given the benefit of the doubt."""
    if isinstance(value, Fraction):
        return value < 0
    value = simplest(value)
    return not symbols_in(value) and near(value, 8) < 0
