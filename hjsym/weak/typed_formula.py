"""A typed formula as a function under test: exact gradients, any precision, and known switching surfaces."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from flint import arb

from hjsym.equation.custom.arithmetics import BALLS, FLOATS
from hjsym.errors import InputError, LimitError
from hjsym.numeric.arrays import Floats
from hjsym.numeric.balls import ball, precision
from hjsym.syntax.parser import parse_expression
from hjsym.syntax.scalars import evaluate
from hjsym.syntax.tree import walk
from hjsym.weak.functions import Function, Point, place
from hjsym.weak.rough import Rough
from hjsym.weak.switching import Surface, Tape, gradient_rows, without_division

MAX_SYMBOLS = 2_000


class TypedFormula(Function):
    """`axes` maps each name that the formula may use to its coordinate; `role` names it in errors."""

    precisions = (192, 768, 4096)
    evidence = "ball arithmetic"

    def __init__(self, text: str, axes: Mapping[str, int], role: str) -> None:
        self.text, self.axes, self.role, self.node = text, axes, role, parse_expression(text)
        self.dimension = max(axes.values()) + 1
        self.size = sum(1 for _ in islice(walk(self.node), MAX_SYMBOLS + 1))
        if self.size > MAX_SYMBOLS:
            raise LimitError(f"{role} has more than {MAX_SYMBOLS} symbols; pass it from Python as a function")
        self.node, self.examples = without_division(self.node), 50_000
        self.confirmations = max(20, min(200, 12_000 // self.size))
        with np.errstate(all="ignore"):
            self.floats(np.ones((self.dimension, 1)))  # an unknown name is refused at once

    def floats(self, x: Floats) -> Rough:
        value = evaluate(self.node, {name: x[axis] for name, axis in self.axes.items()}, FLOATS)
        return Rough.of(value + np.zeros(x.shape[1:]))

    def ball(self, x: Point) -> arb:
        return self._enclose([ball(entry) for entry in x])

    def float_gradient(self, x: Floats, box: float = 0, step: float = 0) -> list[Rough]:
        return [Rough.of(row) for row in gradient_rows(Tape(FLOATS).run(self.node, self.axes, x), x)]

    def ball_gradient(self, x: Point, box: float = 0) -> list[arb]:
        """The gradient, or nan on a kink."""
        slopes = Tape(BALLS).run(self.node, self.axes, [ball(entry) for entry in x]).first
        return [slopes.get(axis, arb(0)) for axis in range(len(x))]

    def of(self, arguments: Sequence[Any]) -> Any:
        """The value at arguments that have errors of their own: balls, or rough arrays."""
        if isinstance(arguments[0], arb):
            return self._enclose(arguments)
        x = np.array(np.broadcast_arrays(*(argument.value for argument in arguments)))
        result = self.floats(x)
        spread = sum(
            np.abs(rate.value) * each.error for rate, each in zip(self.float_gradient(x), arguments, strict=True)
        )
        return Rough(result.value, result.error + spread)

    def surfaces(self, x: Floats) -> list[Surface]:
        tape = Tape(FLOATS)
        tape.run(self.node, self.axes, x)
        return tape.surfaces

    def require_finite(self, x: Floats) -> None:
        """Refuse a formula that has no value at one of these points, unless only float64 is at fault."""
        for point in x[:, ~np.isfinite(self.floats(x).value)].T[: self.confirmations]:
            with precision(self.precisions[-1]):
                if self.ball([Fraction(entry) for entry in point]).is_finite():
                    continue
            names = [max((n for n in self.axes if self.axes[n] == axis), key=len) for axis in range(len(point))]
            remedy = "it needs one at every point of the box, so step past a 0/0, as by writing (t + 1e-40) for each t"
            raise InputError(f"{self.role} has no finite value at {place(names, point)}; {remedy}")

    def _enclose(self, x: Sequence[arb]) -> arb:
        value: arb = evaluate(self.node, {name: x[axis] for name, axis in self.axes.items()}, BALLS)
        return value
