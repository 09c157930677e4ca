"""A short arc of a curve of stationary points, in ball arithmetic.

A point lists z on the node's support, and then t. One entry, the pivot, is the parameter; the others are solved for.
"""

from collections.abc import Sequence
from fractions import Fraction

from flint import arb, arb_mat, ctx

from hjsym.equation.equation import Equation
from hjsym.equation.subgradients import sheet_of
from hjsym.numeric.balls import ball, plus_or_minus, precision
from hjsym.numeric.intervals import Interval, number
from hjsym.numeric.krawczyk import common
from hjsym.solvers.general.continuation import Node

_MOST_STEPS = 24


class Unproved(Exception):
    """Newton's method has failed, or a ball is too wide to decide."""


class Arc:
    def __init__(self, equation: Equation, h: Sequence[Fraction], node: Node) -> None:
        self.equation, self.h, self.node, self.sheet = equation, h, node, sheet_of(equation.initial)
        self.support, size = list(node.support), len(node.support)
        self.zeros = [axis for axis in range(len(h)) if axis not in node.support]
        is_fold = size and abs(node.margin) < 1e-7 and not node.is_pushed_off
        self.pivot = int(abs(node.tangent[:-1]).argmax()) if is_fold else size
        self.free = [index for index in range(size + 1) if index != self.pivot]
        self._last = [*(arb(float(node.z[axis])) for axis in self.support), arb(node.t)]
        self.parameter = self._last[self.pivot]

    def _z(self, point: Sequence[arb]) -> list[arb]:
        entries = dict(zip(self.support, point, strict=False))
        return [entries.get(axis, arb(0)) for axis in range(len(self.h))]

    def _field(self, z: Sequence[arb], t: arb) -> list[Interval]:
        pulls = zip(self.h, self.equation.hamiltonian.partials, strict=True)
        return [Interval.of(ball(h) + t * partial(z, ball)).positive_part() for h, partial in pulls]

    def _derivatives(self, point: Sequence[arb]) -> tuple[list[arb], arb_mat]:
        """∇ψ(h + t∇H(z)) − z, and its derivatives in z and then in t."""
        z, t, partials = self._z(point), point[-1], self.equation.hamiltonian.partials
        y = self._field(z, t)
        with precision(2 * ctx.prec):  # a sheet gives half the digits
            image, rows = self.sheet.over(y)
        if any(abs(image[axis]).high != 0 for axis in self.zeros):
            raise Unproved
        moves = arb_mat([[*(t * second(z, ball) for second in first.partials), first(z, ball)] for first in partials])
        jacobian = arb_mat([[entry.ball() for entry in row] for row in rows]) * moves
        for axis in range(len(z)):
            jacobian[axis, axis] -= 1
        return [entry.ball() - own for entry, own in zip(image, z, strict=True)], jacobian

    def _system(self, point: Sequence[arb]) -> tuple[arb_mat, arb_mat, arb_mat]:
        """The residual on the support, and its derivatives in the free entries and in the pivot."""
        residual, jacobian = self._derivatives(point)
        columns = [*self.support, len(self.h)]
        free, pivot = ([columns[index] for index in each] for each in (self.free, [self.pivot]))
        values = arb_mat(len(self.support), 1, [residual[axis] for axis in self.support])
        return values, _part(jacobian, self.support, free), _part(jacobian, self.support, pivot)

    def _with(self, parameter: arb, others: Sequence[arb]) -> list[arb]:
        return [*others[: self.pivot], parameter, *others[self.pivot :]]

    def near(self, parameter: arb) -> list[arb]:
        """An exact point close to the arc."""
        others = [self._last[index] for index in self.free]
        for _ in range(_MOST_STEPS):
            if others:
                values, jacobian, _ = self._system(self._with(parameter, others))
                steps = _solved(jacobian.mid(), values.mid()).entries()
                others = [(x - step).mid() for x, step in zip(others, steps, strict=True)]
                if not all(x > 0 and abs(step) < x for x, step in zip(others, steps, strict=True)):
                    break
            if not others or all(abs(a / x) < arb(2) ** (-ctx.prec // 2) for x, a in zip(others, steps, strict=True)):
                self._last = self._with(parameter, others)
                return self._last
        raise Unproved

    def enclosed(self, parameter: arb, within: Sequence[arb] | None = None) -> list[arb]:
        """A box with exactly one stationary point for each value of the parameter, by Krawczyk's test."""
        centre = self.near(parameter.mid())
        if not (others := [centre[index] for index in self.free]):
            return [parameter]
        values, jacobian, _ = self._system(self._with(parameter, others))
        inverse = _solved(jacobian.mid(), _identity(len(others))).mid()
        shift = inverse * values
        share = 8 * max(abs(step / x).upper() for step, x in zip(shift.entries(), others, strict=True))
        radii = [(x * (share + arb(2) ** (12 - ctx.prec))).upper() for x in others]
        offsets = list(map(plus_or_minus, radii))
        box = self._with(parameter, [x + offset for x, offset in zip(others, offsets, strict=True)])
        contraction = _identity(len(others)) - inverse * self._system(box)[1]
        image = (contraction * arb_mat(len(others), 1, offsets) - shift).entries()
        is_inside = all(abs(entry) < radius for entry, radius in zip(image, radii, strict=True))
        if not (is_inside and all(entry > 0 for entry in box)):
            raise Unproved
        if within and not all(
            outer.contains(inner) for outer, inner in zip(within, box, strict=True) if inner is not parameter
        ):
            raise Unproved
        return box

    def determinant(self, point: Sequence[arb]) -> arb:
        """det(I − ∇²ψ·t∇²H) on the axes that lose their stability at the node."""
        axes = self.zeros if self.node.is_pushed_off else self.support
        return (-_part(self._derivatives(point)[1], axes, axes)).det()

    def is_stable(self, point: Sequence[arb]) -> bool:
        """Whether ∇²ψ·t∇²H has only eigenvalues below 1. They are real, so Descartes's rule decides."""
        axes = range(len(self.h))
        return all(
            coefficient > 0 for coefficient in _part(self._derivatives(point)[1], axes, axes).charpoly().coeffs()
        )

    def rate(self, point: Sequence[arb]) -> arb:
        """dt/d(parameter) along the arc, where the pivot is not t."""
        _, jacobian, pull = self._system(point)
        rate: arb = -_solved(jacobian, pull).entries()[-1]
        return rate

    def line(self, point: Sequence[arb]) -> tuple[arb, arb]:
        """H(z) and ψ*(z) − z·h."""
        z, t, hamiltonian = self._z(point), point[-1], self.equation.hamiltonian
        pushed = sum(
            (entry * t * partial(z, ball) for entry, partial in zip(z, hamiltonian.partials, strict=True)), arb(0)
        )
        return hamiltonian(z, ball), pushed - self.sheet.at(self._field(z, t)).psi.ball()

    def is_never_stationary(self, times: arb, axis: int, wall: arb) -> bool:
        """Whether no stationary point at these times has this value on this axis. Its box shrinks to its image."""
        with precision(64):
            box = [Interval(arb(0), slope) for slope in self.equation.initial.slopes()]
            box[axis], t, pulls = Interval.of(wall), Interval.of(times), self.equation.hamiltonian.partials
            for _ in range(_MOST_STEPS):
                y = [number(h) + t * pull(box, number) for h, pull in zip(self.h, pulls, strict=True)]
                smaller = common(box, self.sheet.over(y).values)
                if smaller is None:
                    return True
                box = list(smaller)
        return False


def _part(matrix: arb_mat, rows: Sequence[int], columns: Sequence[int]) -> arb_mat:
    return arb_mat(len(rows), len(columns), [matrix[row, column] for row in rows for column in columns])


def _identity(size: int) -> arb_mat:
    return arb_mat([[int(row == column) for column in range(size)] for row in range(size)])


def _solved(matrix: arb_mat, right: arb_mat) -> arb_mat:
    try:
        return matrix.solve(right)
    except ZeroDivisionError:
        raise Unproved from None
