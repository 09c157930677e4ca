"""The arithmetics in which a user's formula is evaluated, and its exact form where it is piecewise linear."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product
from operator import add, methodcaller
from typing import TypeAlias

import numpy as np
from flint import arb

from hjsym.numeric.balls import ball
from hjsym.syntax import tree
from hjsym.syntax.scalars import Arithmetic, rational
from hjsym.syntax.tree import Node

SMOOTH = ("sqrt", "exp", "log", "log1p", "sinh", "cosh", "tanh", "sin", "cos")

Affine: TypeAlias = tuple[Fraction, ...]
"""The slope along each variable, then the constant."""

_MOST_PIECES = 4096


def _ball_power(base: arb, exponent: Fraction) -> arb:
    """flint's own power of a ball around 0 is nan, which is right only for a root of a negative number."""
    if exponent < 0:
        return 1 / _ball_power(base, -exponent)
    if exponent.denominator == 1:
        return reduce(arb.__mul__, [base] * exponent.numerator, arb(1))
    return base if base.is_zero() else base ** ball(exponent)


@lru_cache(maxsize=1024)
def _float(number: Fraction) -> np.float64:
    """Past the range of float64 this is infinite, where `float` raises."""
    return np.float64(float(ball(number)) if abs(number) > 1e300 else float(number))


FLOATS = Arithmetic(
    _float,
    lambda base, exponent: np.power(base, float(exponent)),
    {name: getattr(np, name) for name in (*SMOOTH, "abs", "logaddexp")}
    | {"max": lambda *values: reduce(np.maximum, values), "min": lambda *values: reduce(np.minimum, values)},
)
BALLS = Arithmetic(
    ball,
    _ball_power,
    {name: methodcaller(name) for name in SMOOTH}
    | {"abs": abs, "max": lambda *values: reduce(arb.max, values), "min": lambda *values: reduce(arb.min, values)},
)


def affine_pieces(node: Node, variables: Sequence[str]) -> set[Affine] | None:
    """Affine functions whose maximum is the formula, or None unless its syntax shows that there are such."""

    def scaled(part: Node, factor: Fraction) -> set[Affine] | None:
        if (constant := rational(part)) is not None:
            return {(*[Fraction(0)] * len(variables), factor * constant)}
        match part:
            case tree.Name(name, 0) if name in variables:
                return {tuple(factor * (name == other) for other in (*variables, None))}
            case tree.Neg(body):
                return scaled(body, -factor)
            case tree.Add(terms):
                return reduce(_sums, (scaled(term, factor) for term in terms))
            case tree.Mul(factors):
                varying = [each for each in factors if rational(each) is None]
                fixed = rational(tree.Mul((tree.Number(factor), *(each for each in factors if each not in varying))))
                return scaled(varying[0], fixed) if len(varying) == 1 and fixed is not None else None
            case tree.Norm(body) if factor >= 0:
                return _union([scaled(body, factor), scaled(body, -factor)])
            case tree.Call(function, arguments) if function == ("max" if factor >= 0 else "min"):
                return _union([scaled(argument, factor) for argument in arguments])
        return None

    return scaled(node, Fraction(1))


def _sums(left: set[Affine] | None, right: set[Affine] | None) -> set[Affine] | None:
    if left is None or right is None or len(left) * len(right) > _MOST_PIECES:
        return None
    return {tuple(map(add, a, b)) for a, b in product(left, right)}


def _union(groups: list[set[Affine] | None]) -> set[Affine] | None:
    return None if None in groups else {piece for group in groups for piece in group or ()}
