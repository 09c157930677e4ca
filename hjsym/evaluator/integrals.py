"""Integrals over a parameter: by Gauss's rule in float64, and rigorously cell by cell, to two or three digits."""

from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from flint import arb

from hjsym.evaluator.array_arithmetic import Array, ArrayArithmetic, Undefined
from hjsym.evaluator.taylor import Jet, Taylor, each
from hjsym.syntax import tree

if TYPE_CHECKING:
    from hjsym.evaluator.world import World

_CELLS_A_DIGIT = 12
_DIGITS_IN_A_CELL = 3


def integral(node: tree.Integral, world: "World", taylor: Taylor) -> Jet:
    """The variable is low + s·(high − low) with s in [0, 1], so a derivative reaches the ends too."""
    environment = world.environment

    def length(taylor: Taylor) -> Jet:
        low, high = (environment.quiet.value(end, taylor) for end in (node.low, node.high))
        return taylor.total([high, each(low, np.negative)])

    def variable(share: Array, taylor: Taylor) -> Jet:
        return taylor.total(
            [environment.quiet.value(node.low, taylor), taylor.times(length(taylor), {taylor.origin: share})]
        )

    ends = (environment.moved({node.variable: partial(environment.quiet.value, end)}) for end in (node.low, node.high))
    if not environment.domain.holds_between(*(end.point for end in ends), closed=True):
        raise Undefined("the path of an integral is not shown to lie in the domain")
    if node.body == tree.number(0):
        return world.number(Fraction(0), taylor)
    digits = _DIGITS_IN_A_CELL if environment.arithmetic.is_rigorous else None
    total: Jet = {}
    for share, weight in _rule(environment.arithmetic, environment.digits):
        inner = environment.moved({node.variable: partial(variable, share)}, digits)
        value = type(world)(inner, world.noises, world.samples).value(node.body, taylor)
        total = taylor.total([total, taylor.times(value, {taylor.origin: weight})])
    return taylor.times(total, length(taylor))


def _rule(arithmetic: ArrayArithmetic, digits: int) -> list[tuple[Array, Array]]:
    """Nodes in [0, 1] and their weights. In balls each node is its whole cell, so no smoothness is needed."""
    if not arithmetic.is_rigorous:
        nodes, weights = np.polynomial.legendre.leggauss(digits)
        return list(zip((nodes[:, None] + 1) / 2, weights[:, None] / 2, strict=True))
    count = _CELLS_A_DIGIT * digits
    weight = arithmetic.array([Fraction(1, count)])
    return [(np.array([arb(k).union(k + 1) / count], dtype=object), weight) for k in range(count)]
