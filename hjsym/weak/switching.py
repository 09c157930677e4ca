"""Gradients through max, min and abs, and the surfaces on which a formula changes character."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from hjsym.equation.custom.arithmetics import FLOATS
from hjsym.numeric.jets import Jet, jets
from hjsym.syntax import tree
from hjsym.syntax.scalars import Arithmetic, evaluate


class Surface(NamedTuple):
    """Where `level` is 0 the formula has a kink, a bump or, if `singular`, perhaps an unbounded slope."""

    level: Jet
    singular: bool


def without_division(node: tree.Node) -> tree.Node:
    """Reciprocals as powers, so that a tape sees every denominator."""
    node = tree.map_children(node, without_division)
    return tree.Pow(node.body, tree.Number(Fraction(-1)), span=node.span) if isinstance(node, tree.Inverse) else node


def gradient_rows(jet: Jet, x: Any) -> Any:
    """The gradient of a float jet, in the shape of the points `x`."""
    rows = np.zeros(x.shape)
    for axis, slope in jet.first.items():
        rows[axis] = slope
    return rows


@dataclass
class Tape:
    """One evaluation with gradients. Its `surfaces` come in reading order, so neighbours share a subformula."""

    base: Arithmetic
    surfaces: list[Surface] = field(default_factory=list)

    def run(self, node: tree.Node, axes: Mapping[str, int], point: Any) -> Jet:
        smooth, one = jets(self.base, second=False), self.base.number(Fraction(1))
        named: dict[str, Callable[..., Jet]] = {
            name: partial(self._smooth, name, function) for name, function in smooth.functions.items()
        }
        named["sqrt"] = lambda x: self._power(x, Fraction(1, 2))
        named["abs"] = lambda x: self._larger(x, -x)
        named["max"] = lambda *terms: reduce(self._larger, terms)
        named["min"] = lambda *terms: -reduce(self._larger, (-x for x in terms))
        values = {name: Jet(self.base, point[axis], {axis: one}, None) for name, axis in axes.items()}
        result: Jet = evaluate(node, values, Arithmetic(smooth.number, self._power, named))
        return result

    def _power(self, x: Jet, exponent: Fraction) -> Jet:
        self._note(x, singular=exponent < 1)
        result = x**exponent
        if self.base is FLOATS and exponent < 1:  # as in sqrt(max(0, x)), which is flat for x < 0
            result.first = {axis: np.where(slope == 0, 0.0, result.first[axis]) for axis, slope in x.first.items()}
        return result

    def _smooth(self, name: str, function: Callable[[Jet], Jet], x: Jet) -> Jet:
        self._note(Jet(self.base, x.value + (name == "log1p"), x.first, None), singular=name.startswith("log"))
        return function(x)

    def _larger(self, a: Jet, b: Jet) -> Jet:
        lead = a - b
        self._note(lead, singular=False)
        if self.base is FLOATS:
            slopes = {i: np.where(lead.value >= 0, a.first.get(i, 0.0), b.first.get(i, 0.0)) for i in lead.first}
        elif lead.value > 0 or lead.value < 0:
            return a if lead.value > 0 else b
        else:  # on a tie there is a gradient only if both branches have the same one
            spreads = {i: gap.union(0) if gap.contains(0) else arb("nan") for i, gap in lead.first.items()}
            slopes = {i: b.first.get(i, 0) + spread for i, spread in spreads.items()}
        return Jet(self.base, self.base.functions["max"](a.value, b.value), slopes, None)

    def _note(self, level: Jet, singular: bool) -> None:
        if level.first:
            self.surfaces.append(Surface(level, singular))
