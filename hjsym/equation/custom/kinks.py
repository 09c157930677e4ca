"""The sheets of a formula: one for each way in which its switches can pick an argument or tie."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from itertools import combinations
from operator import add
from typing import Any, TypeAlias

from flint import arb, fmpq, fmpq_mat

from hjsym.equation.custom.arithmetics import FLOATS, affine_pieces
from hjsym.equation.custom.switches import SwitchedFormula
from hjsym.equation.subgradients import Equations, Sheet, Touch
from hjsym.numeric.arrays import Floats
from hjsym.numeric.intervals import INTERVALS, ONE, ZERO, Interval
from hjsym.numeric.jets import Jet, jets
from hjsym.syntax import tree
from hjsym.syntax.scalars import Arithmetic

Choice: TypeAlias = tuple[int, tuple[int, ...]]
"""A switch, and those of its arguments that tie for the largest."""

_SLACK = -1  # the direction of a jet that carries how far its plane must drop to stay under ψ


@dataclass(frozen=True)
class FormulaSheet(Sheet):
    """The planes are valid where each smooth part is convex, and nondecreasing in the switches that it uses."""

    program: SwitchedFormula
    dimension: int
    choices: tuple[Choice, ...] = ()

    @property
    def ties(self) -> tuple[int, ...]:
        return tuple(len(tied) - 1 for _, tied in self.choices)

    @cached_property
    def _open(self) -> frozenset[int]:
        """The switches that matter on this sheet and have no choice yet."""
        program = self.program
        parts = [program.body, *(program.switches[switch][k] for switch, tied in self.choices for k in tied)]
        return frozenset().union(*(program.uses[part] for part in parts)) - dict(self.choices).keys()

    def branches(self, y: Sequence[Interval] | None) -> Sequence[Sheet] | None:
        possible = [list(range(len(arguments))) for arguments in self.program.switches]

        def note(switch: int, arguments: list[Interval]) -> Any:
            possible[switch] = _contenders(arguments)
            return INTERVALS.functions["max"](*arguments)

        if y is not None and possible:
            self.program.run(y, INTERVALS, note)
        if any(k not in possible[switch] for switch, tied in self.choices for k in tied):
            return []
        return list(self._choose(max(self._open), possible[max(self._open)])) if self._open else None

    def _choose(self, switch: int, possible: list[int]) -> Iterator[Sheet]:
        # Carathéodory: every subgradient is a mixture with at most d ties, whose gaps have independent gradients.
        for size in range(1, self.dimension - sum(self.ties) + 2):
            for tied in combinations(possible, size):
                sheet = FormulaSheet(self.program, self.dimension, (*self.choices, (switch, tied)))
                if size == 1 or not sheet._is_redundant():
                    yield sheet

    def _is_redundant(self) -> bool:
        """Whether the gaps that are affine have dependent gradients."""
        rows = []
        for switch, (first, *others) in self.choices:
            arguments = self.program.switches[switch]
            for k in others:
                gap = tree.Add((arguments[k], tree.Neg(arguments[first])))
                for piece in affine_pieces(gap, [name for name, _ in self.program.axes]) or ():
                    slopes = [Fraction(0)] * self.dimension
                    for (_, axis), slope in zip(self.program.axes, piece, strict=False):
                        slopes[axis] += slope
                    rows.append([fmpq(slope.numerator, slope.denominator) for slope in slopes])
        return bool(rows) and fmpq_mat(rows).rank() < len(rows)

    def over(self, x: Sequence[Interval]) -> Equations[Interval]:
        def any_of(arguments: list[Jet]) -> Jet:
            contenders = [arguments[k] for k in _contenders([jet.value for jet in arguments])]
            first = {i: Interval.hull(jet.first.get(i, ZERO) for jet in contenders) for i in range(len(x))}
            return Jet(INTERVALS, INTERVALS.functions["max"](*(jet.value for jet in arguments)), first, {})

        return self._equations(x, INTERVALS, any_of, second=True)

    def at(self, x: Sequence[Interval]) -> Touch[Interval]:
        # The equations are read only on a sheet that has no open switch, where `unchosen` has no effect.
        values = self._equations(x, INTERVALS, _highest, second=False).values if self.choices else None
        return self._touch(x, INTERVALS, _highest, values)

    def ceiling(self, y: Sequence[Interval], weights: Sequence[Interval]) -> arb:
        """Such a plane lies under the formula with mixtures for switches, kept in the range that the proof covers."""
        shares = self._weights([*y, *weights], ONE)

        def mixture(switch: int, arguments: list[Interval]) -> Any:
            top = INTERVALS.functions["max"](*arguments)
            if switch not in shares:
                return top
            first, *others = shares[switch]
            mixed = sum((shares[switch][k] * (arguments[k] - arguments[first]) for k in others), arguments[first])
            return INTERVALS.functions["min"](top, mixed.positive_part())

        bound: arb = self.program.run(y, INTERVALS, mixture).high if self.choices else arb.pos_inf()
        return bound

    def expand(self, x: Sequence[Floats]) -> tuple[Touch[Floats], list[list[Floats]]]:
        def unchosen(arguments: list[Jet]) -> Jet:
            return arguments[0]

        values, jacobian = self._equations(x, FLOATS, unchosen, second=True)
        return self._touch(x, FLOATS, unchosen, values), jacobian

    def _weights(self, x: Sequence[Any], one: Any) -> dict[int, dict[int, Any]]:
        """The weight of each tied argument of each switch that has a choice."""
        free, weights = iter(x[self.dimension :]), {}
        for switch, (first, *others) in self.choices:
            rest = {k: next(free) for k in others}
            weights[switch] = {first: reduce(lambda total, weight: total - weight, rest.values(), one)} | rest
        return weights

    def _equations(
        self, x: Sequence[Any], base: Arithmetic, unchosen: Callable[[list[Jet]], Jet], *, second: bool
    ) -> Equations[Any]:
        """Differentiate the formula with each switch replaced by the mixture of its tied arguments."""
        arithmetic, zero, one = jets(base, second=second), base.number(Fraction(0)), base.number(Fraction(1))
        point = [Jet(base, entry, {i: one}, {} if second else None) for i, entry in enumerate(x)]
        weights, gaps = self._weights(point, arithmetic.number(Fraction(1))), {}

        def mixture(switch: int, arguments: list[Jet]) -> Jet:
            if switch not in weights:
                return unchosen(arguments)
            first, *others = weights[switch]
            gaps[switch] = [arguments[k] - arguments[first] for k in others]
            steps = (weights[switch][k] * gap for k, gap in zip(others, gaps[switch], strict=True))
            return sum(steps, arguments[first])

        psi = self.program.run(point, arithmetic, mixture)
        tied = [gap for switch, _ in self.choices for gap in gaps[switch]]
        axes, columns = range(self.dimension), range(len(x) * second)
        values = [psi.first.get(i, zero) for i in axes] + [gap.value for gap in tied]
        rows = [[psi.second.get((i, j), zero) for j in columns] for i in axes]
        return Equations(values, rows + [[gap.first.get(j, zero) for j in columns] for gap in tied])

    def _touch(
        self, x: Sequence[Any], base: Arithmetic, unchosen: Callable[[list[Jet]], Jet], values: list[Any] | None
    ) -> Touch[Any]:
        """Any mixture of a switch's arguments lies under it, by a slack that the chain rule carries up to ψ."""
        zero, one, largest = base.number(Fraction(0)), base.number(Fraction(1)), base.functions["max"]
        weights = self._weights(x, one)

        def mixture(switch: int, arguments: list[Jet]) -> Jet:
            if switch in weights:
                shares = {k: largest(weight, zero) for k, weight in weights[switch].items()}
                total = reduce(add, shares.values())
                mixed = reduce(add, (Jet(base, share / total, {}, None) * arguments[k] for k, share in shares.items()))
            else:
                mixed = unchosen(arguments)
            top = largest(*(jet.value for jet in arguments))
            slack = mixed.first.get(_SLACK, zero) + top - mixed.value
            return Jet(base, top, mixed.first | {_SLACK: slack}, None)

        point = [Jet(base, entry, {i: one}, None) for i, entry in enumerate(x[: self.dimension])]
        psi = self.program.run(point, jets(base, second=False), mixture)
        slope = [psi.first.get(i, zero) for i in range(self.dimension)]
        return Touch(psi.value, values or slope, slope, psi.value - psi.first.get(_SLACK, zero))


def _contenders(arguments: Sequence[Interval]) -> list[int]:
    """The arguments that can be the largest."""
    least = max(argument.low for argument in arguments)
    return [k for k, argument in enumerate(arguments) if argument.high >= least]


def _highest(arguments: list[Jet]) -> Jet:
    return max(arguments, key=lambda jet: jet.value.low)
