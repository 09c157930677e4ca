"""Random points and segments of a box in float64, and the search for a kink along a segment."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hjsym.numeric.arrays import Floats


def scatter(random: Generator, size: int, count: int, box: float) -> Floats:
    """Points of the box, half of them with coordinates on a face, near one, or at a round value."""
    shape = (size, count)
    special: Any = [0, 0, box, box * random.integers(0, 9, shape) / 8, box * 10 ** random.uniform(-3, 0, shape)]
    is_special = random.random(shape) < random.choice([0, 0, 0.4, 0.9], count)
    points = np.where(is_special, np.choose(random.integers(0, 5, shape), special), random.uniform(0, box, shape))
    points[:, :2] = np.array([0, box])[:count]
    return points


class Window(NamedTuple):
    """Five evenly spaced `points` on each of some segments, and the `values` there."""

    points: Any  # coordinate, position, segment
    values: Any  # position, segment


def zoom(values_at: Callable[[Any], Any], start: Any, end: Any) -> Iterator[Window]:
    """Halve each segment again and again, keeping the half that bends most. Arrays of fractions work too."""

    def at(points: Any) -> Any:
        return values_at(points.reshape(len(points), -1)).reshape(points.shape[1:])

    points, rows = np.stack([start, (start + end) / 2, end], axis=1), np.arange(3)[:, None]
    values, scale = at(points), 1
    while True:
        between = (points[:, 1:] + points[:, :-1]) / 2
        points, values = np.insert(points, [1, 2], between, axis=1), np.insert(values, [1, 2], at(between), axis=0)
        yield Window(points, values)
        scale *= 2
        kept = rows + np.argmax(np.abs(np.diff(values, 2, axis=0) * scale).astype(float), axis=0)
        points, values = np.take_along_axis(points, kept[None], axis=1), np.take_along_axis(values, kept, axis=0)


def chords(random: Generator, size: int, count: int, box: float) -> tuple[Floats, Floats]:
    """Segments that start on a face. Half cross the box along an axis, and the first is the t axis."""
    start, end = scatter(random, size, count, box), random.uniform(0, box, (size, count))
    crossed = np.arange(size)[:, None] == np.arange(count) // 2 % size
    end = np.where(np.arange(count) % 2 == 0, start, end)
    return np.where(crossed, 0, start), np.where(crossed, box, end)
