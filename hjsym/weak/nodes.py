"""The laws on a grid. Nothing is interpolated, and Definition 4.1 is tested at every node."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from math import ceil, log, prod
from typing import Any, Self

import numpy as np
from flint import arb
from numpy.random import Generator

from hjsym.numeric.arrays import Floats
from hjsym.numeric.balls import ball
from hjsym.weak.definition import SolvesEquation, StartsAtPsi, difference_claim
from hjsym.weak.functions import FLOAT_TOLERANCE, Function, Point
from hjsym.weak.grid import Grid
from hjsym.weak.hunt import Terrain
from hjsym.weak.relations import BATCH, Relation, Scene, is_exact
from hjsym.weak.rough import Rough

_STRIDE = 4  # the ratio of one length of differences to the next


def _rounding(values: Floats) -> Any:
    """Half a unit in the last place that the values seem rounded to. Very short values are taken as exact."""
    leading = 10 ** np.floor(np.log10(np.abs(values).clip(1e-250)))

    def unit(scale: Any, least: int) -> Any:
        for places in range(13):
            scaled = values / scale * 10.0**places
            if (np.abs(scaled - np.round(scaled)) <= 1e-14 * np.abs(scaled)).all():
                return scale * 10.0**-places * (places >= least)
        return 0.0

    return np.maximum(unit(1.0, 3), unit(leading, 3)) / 2


class Tabulated(Function):
    """A grid as a function that is nan between its nodes."""

    examples, confirmations = 5_000, 24
    evidence = "the grid's values, beyond their tolerance"

    def __init__(self, grid: Grid, tolerance: float | None) -> None:
        self.grid = grid
        relative = (1e-6 if grid.is_single else FLOAT_TOLERANCE) if tolerance is None else tolerance
        error = np.maximum(relative * np.maximum(1, np.abs(grid.f)), _rounding(grid.f) * (tolerance is None))
        is_even = [np.abs(np.diff(axis, 2)).max(initial=0) < 1e-13 * axis[-1] for axis in grid.axes]
        shifts = [0 if even else np.max(_rounding(axis)) for axis, even in zip(grid.axes, is_even, strict=True)]
        self.slack = [2 * shift + 1e-14 * axis[-1] for shift, axis in zip(shifts, grid.axes, strict=True)]
        self.steepest = [float(np.abs(self._quotients(axis)).max(initial=0)) for axis in range(grid.f.ndim)]
        self.values = Rough(grid.f, error + np.dot(self.slack, self.steepest))

    def floats(self, x: Floats) -> Rough:
        return self._look_up(self.values, x)

    def ball(self, x: Point) -> arb:
        return _as_ball(self.floats(np.array(x, dtype=float)[:, None]))

    def float_gradient(self, x: Floats, box: float = 0, step: float = 0) -> list[Rough]:
        return [self._look_up(slopes, x) for slopes in self._gradient]

    def ball_gradient(self, x: Point, box: float = 0) -> list[arb]:
        return list(map(_as_ball, self.float_gradient(np.array(x, dtype=float)[:, None])))

    def remedy(self, share: float, tolerance: float, *, is_slope: bool) -> str:
        """A slope is blurred by the errors of the values over a cell, and by its own change across the cell."""
        error = float(np.median(self.values.error))
        if not is_slope:
            return f"give values that are accurate to {share * error:.1g}"
        noise = sum(2 * error / np.diff(axis).min(initial=np.inf) for axis in self.grid.axes)
        blur = sum(np.nanmedian(slopes.error) for slopes in self._gradient)
        allowed = share * blur / 2  # for each of the two causes
        finer = ceil(max(blur - noise, 0) / allowed) or 1
        wishes = [f"a grid that is {finer} times as fine"] * (finer > 1)
        if noise * finer > allowed:
            wishes.append(f"values that are accurate to {error * allowed / (noise * finer):.1g}")
        return f"give {' and '.join(wishes)}"

    def nearest(self, x: Floats) -> Any:
        pairs = zip(self.grid.axes, x, strict=True)
        return np.array([np.searchsorted((axis[1:] + axis[:-1]) / 2, row) for axis, row in pairs])

    def _look_up(self, table: Rough, x: Floats) -> Rough:
        indices = self.nearest(x)
        is_node = (np.abs(self.grid.nodes(indices) - x) <= np.array(self.slack)[:, None]).all(axis=0)
        found = table[tuple(indices)]
        return Rough(np.where(is_node, found.value, np.nan), found.error)

    def _quotients(self, axis: int) -> Floats:
        """Difference quotients along one axis, which comes last."""
        quotients: Floats = np.diff(self.grid.f.swapaxes(axis, -1)) / np.diff(self.grid.axes[axis])
        return quotients

    @cached_property
    def _gradient(self) -> list[Rough]:
        """The range of the quotients in the cells around each inner node. A kink there widens it to both slopes."""
        gradient = []
        for axis, nodes in enumerate(self.grid.axes):
            padding = [(0, 0)] * (self.grid.f.ndim - 1) + [(1, 1)]
            quotients = np.pad(self._quotients(axis), padding, constant_values=np.nan)
            sides = quotients[..., 1:].swapaxes(axis, -1), quotients[..., :-1].swapaxes(axis, -1)
            high, low = _dilated(np.maximum(*sides)), -_dilated(-np.minimum(*sides))
            noise = 2 * _dilated(self.values.error) / np.diff(nodes).min(initial=np.inf)
            gradient.append(Rough((high + low) / 2 + 0 * sum(sides), (high - low) / 2 + noise))
        return gradient


def _dilated(table: Floats) -> Floats:
    """The largest value among each node and its neighbours."""
    for axis in range(table.ndim):
        indices = np.arange(table.shape[axis])
        table = np.fmax.reduce([table.take(indices + shift, axis, mode="clip") for shift in (-1, 0, 1)])
    return table


def _as_ball(number: Rough) -> arb:
    return arb(number.value[0], number.error[0]) if np.isfinite(number.value + number.error)[0] else arb("nan")


@dataclass(frozen=True)
class GridTerrain(Terrain):
    """Draws nodes only. Two nodes of one example are an even number of cells apart, so they have a midpoint."""

    table: Tabulated

    @classmethod
    def of(cls, table: Tabulated) -> Self:
        side = float(max(axis[-1] for axis in table.grid.axes)) or 1.0
        return cls(side, np.empty((table.grid.f.ndim, 0)), 1 / max(table.grid.f.shape), table)

    @property
    def far_corner(self) -> Floats:
        return np.array([axis[-1] for axis in self.table.grid.axes])

    @property
    def start(self) -> float:
        return float(self.table.grid.axes[0][0])

    def draw(self, random: Generator, count: int) -> tuple[Floats, Floats]:
        indices = [random.integers(0, length, count) for length in self.table.grid.f.shape]
        return self.table.grid.nodes(indices), self.box * random.random(count) ** 2

    def fold(self, points: Floats) -> Floats:
        return self.table.grid.nodes(self.table.nearest(points))

    def inward(self, random: Generator, points: Floats) -> Floats:
        last = np.array(self.table.grid.f.shape)[:, None] - 1
        return self.table.grid.nodes(self.table.nearest(points).clip(1, last - 1).clip(0))

    def settle(self, start: Floats, end: Floats) -> Floats:
        first = self.table.nearest(start)
        cells = self.table.nearest(end) - first
        return np.vstack([self.table.grid.nodes(first), self.table.grid.nodes(first + cells - np.fmod(cells, 2))])


class _EveryNode(Relation):
    """Goes through the nodes that are at least `before` cells from the start of each axis and `after` from its end."""

    def __init__(self, scene: Scene, before: Any, after: Any) -> None:
        Relation.__init__(self, scene)
        assert isinstance(scene.f, Tabulated)
        self.grid, self.before = scene.f.grid, before
        self.shape = tuple((np.array(self.grid.f.shape) - before - after).clip(0).tolist())

    def every_example(self) -> Iterator[Floats]:
        total = prod(self.shape)
        for start in range(0, total, BATCH):
            numbers = np.arange(start, min(start + BATCH, total))
            yield self.at(np.array(np.unravel_index(numbers, self.shape)) + self.before)

    def at(self, indices: Any) -> Floats:
        return self.grid.nodes(indices)


class _EquationAtNodes(_EveryNode, SolvesEquation):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, 1, 1)


class _InitialAtNodes(_EveryNode, StartsAtPsi):
    def __init__(self, scene: Scene) -> None:
        assert isinstance(scene.f, Tabulated)
        later_times = np.count_nonzero(scene.f.grid.axes[0])
        super().__init__(scene, 0, np.array([later_times, *[0] * scene.data.dimension]))


class _CellDifferences(_EveryNode):
    """Differences over `stride` cells. Unequal steps are covered too: (4.4) implies them for a continuous f."""

    def __init__(self, scene: Scene, stride: int, axes: tuple[int, ...]) -> None:
        super().__init__(scene, 0, stride * np.bincount(axes, minlength=len(scene.names)))
        self.stride = stride
        self.axes, self.is_straight = axes, len(set(axes)) < len(axes)
        self.claim = difference_claim([f"{letter}e{axis}" for letter, axis in zip("λμ", axes, strict=False)])
        if self.is_straight:
            self.claim = f"μ f(t, h) + λ f(t, h + (λ + μ)e{axes[0]}) ≥ (λ + μ) f(t, h + λe{axes[0]}), over (λ + μ)/2,"

    @property
    def parameters(self) -> Sequence[str]:
        return (*self.scene.names, *("lambda", "mu")[: len(self.axes)])

    def at(self, indices: Any) -> Floats:
        steps = []
        for order, axis in enumerate(self.axes):
            start = indices[axis] + order * self.is_straight * self.stride
            steps.append(self.grid.axes[axis][start + self.stride] - self.grid.axes[axis][start])
        return np.vstack([self.grid.nodes(indices), *steps])

    def admits(self, x: Sequence[Any]) -> Any:
        return min(x[self.size :]) > 0

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        steps = x[self.size :]

        def moved(*taken: int) -> Any:
            return self.f([x[i] + sum(steps[k] for k in taken if self.axes[k] == i) for i in range(self.size)])

        if len(steps) == 1:
            return moved(0), moved()
        if not self.is_straight:
            return moved(0, 1) + moved(), moved(0) + moved(1)
        weights = [2 * step / sum(steps) for step in steps]
        far, near = map(ball, weights) if is_exact(x) else weights
        return moved(0, 1) * far + moved() * near, 2 * moved(0)


def _differences(scene: Scene, order: int) -> list[Relation]:
    """Long strides show a gentle fault that the tolerance hides between neighbours."""
    assert isinstance(scene.f, Tabulated)
    strides = [_STRIDE**k for k in range(int(log(max(scene.f.grid.f.shape), _STRIDE)) + 1)]
    choices = list(combinations_with_replacement(range(1, len(scene.names)), order))
    return [_CellDifferences(scene, stride, axes) for stride in strides for axes in choices]


NODE_CONDITIONS: dict[str, Callable[[Scene], list[Relation]]] = {
    "equation": lambda scene: [_EquationAtNodes(scene)],
    "initial": lambda scene: [_InitialAtNodes(scene)],
    "monotone": lambda scene: _differences(scene, 1),
    "partial_convexity": lambda scene: _differences(scene, 2),
}
