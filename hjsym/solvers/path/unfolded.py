"""Points whose path has no fold. Their one stationary point is the maximum, and needs no chart.

The slope is 1 − Σ kᵢaᵢ/(1 + aᵢ), where a = (1 − h/y) g(y) and g = yψ″/ψ′. The largest a falls as h grows.
"""

from collections.abc import Iterator, Sequence
from math import ceil, log

import numpy as np

from hjsym.equation.equation import Floats
from hjsym.solvers.path.chart import Indices
from hjsym.solvers.path.float_path import Axis, Path
from hjsym.solvers.path.shortcuts import cubics, newton_moves, polish
from hjsym.solvers.path.stationary_points import POINTS_AT_ONCE, take
from hjsym.solvers.protocol import Stationary

_CELL = 0.05  # in log y
_MARGIN = 1.01  # covers the peaks of g between nodes
_MOST_NODES = 800
_MOST_STEPS = 12
_LONGEST_STEP, _LAST_STEP = 3.0, 5e-4  # in log u; the last on a sketch leaves one for ψ itself
_SEEDS = 400  # times at one h, between which the others start


class _Sketch:
    """log(wψ′) on one `Axis` as cubics in log y, for all y up to h + `reach`. They are far cheaper than ψ′."""

    def __init__(self, axis: Axis, h: Floats, reach: float) -> None:
        self.low = log(max(h.min(), axis.quiet_below / 1000))
        count = 2 + ceil(max(0, log(h.max() + reach + 1e-300) - self.low) / _CELL)
        self.largest_gain = np.array([np.inf])  # about the largest a for each h, and no less
        if count > _MOST_NODES:
            return
        y = np.exp(self.low + _CELL * np.arange(count))
        first, second = axis.prior.floats(y, [1, 2])
        g = y * second / first
        self.cubics = cubics(np.log(axis.weight * first), _CELL * g[:-1], _CELL * g[1:])
        floors = h
        if h.size > 1:
            rows = (np.log(np.maximum(h, y[0] / 1.01)) - self.low) / _CELL + 1
            floors = np.append(0, y)[: int(rows.max()) + 1]
        gains = _MARGIN * ((1 - floors[:, None] / y[1:]) * np.maximum(g[1:], g[:-1])).max(axis=1, initial=0)
        self.largest_gain = gains[rows.astype(np.intp)] if h.size > 1 else gains

    def at(self, h: Floats, log_u: Floats) -> tuple[Floats, Floats]:
        """log z and a. Beyond the nodes log z goes on straight."""
        u = np.exp(log_u)
        y = h + u
        position = (np.log(y) - self.low) / _CELL
        inside = np.minimum(np.maximum(position, 0), self.cubics.shape[1] - 1e-9)
        cell = np.floor(inside)
        part, (a, b, c, d) = inside - cell, self.cubics.take(cell.astype(np.intp), axis=1, mode="clip")
        d *= part
        c += d
        b += part * c
        rise = b + part * (c + d)
        return a + part * b + rise * (position - inside), rise * u / (_CELL * y)


def unfolded_points(path: Path, t: Floats, h: Sequence[Floats]) -> Iterator[Stationary]:
    """Batches of the maxima that this way finds. It leaves out the others."""
    own = [h[axis.places[0]] for axis in path.axes]
    if sum(axis.degree for axis, field in zip(path.axes, own, strict=True) if not (field.any() or axis.prior.mean)) > 1:
        return  # the path starts level or falling
    solver = _Solver(path, own, float(t.max()))
    loss = sum(axis.degree / (1 + 1 / each.largest_gain) for axis, each in zip(path.axes, solver.sketches, strict=True))
    safe = np.flatnonzero(loss + 0 * t < 1)
    log_t = np.log(np.where(t > 0, t, t.max()))  # t = 0 needs no u, so any time serves
    if safe.size > 4 * _SEEDS and all(field.size == 1 for field in own):
        solver.seed(own, log_t)
    for first in range(0, safe.size, POINTS_AT_ONCE):
        points = safe[first : first + POINTS_AT_ONCE]
        log_u = solver.guess(take(own, points), log_t[points])
        yield from _polished(path, points, t, log_t, h, log_u)


class _Solver:
    """Newton's method on the sketches."""

    def __init__(self, path: Path, h: Sequence[Floats], latest: float) -> None:
        log_most = path.log_hamiltonian([axis.second_moment for axis in path.axes])
        reaches = [log_most + log(axis.power / (axis.weight * axis.second_moment)) for axis in path.axes]
        self.path, self.reaches = path, np.array(reaches)[:, None]  # the largest log(u/t)
        self.sketches = [_Sketch(*each) for each in zip(path.axes, h, latest * np.exp(reaches), strict=True)]
        self.seeds: tuple[float, float, Floats] | None = None

    def seed(self, h: Sequence[Floats], log_t: Floats) -> None:
        """Solve a few times, evenly spread over these, and keep the chords between them."""
        low = log_t.min()
        cell = (log_t.max() - low) / (_SEEDS - 2) + 1e-9
        log_u = self.guess(h, low + cell * np.arange(_SEEDS))
        self.seeds = low, cell, np.array([log_u[:, :-1], np.diff(log_u)])

    def guess(self, h: Sequence[Floats], log_t: Floats) -> Floats:
        """log u, with a row for each `Axis`."""
        log_u: Floats = log_t + self.reaches
        if self.seeds:
            low, width, chords = self.seeds
            cell = np.floor(position := (log_t - low) / width)
            values, rises = chords.take(cell.astype(np.intp), axis=2)
            log_u = values + (position - cell) * rises
        log_z, gains = np.empty((2, *log_u.shape))
        for _ in range(_MOST_STEPS):
            for row, (sketch, field) in enumerate(zip(self.sketches, h, strict=True)):
                log_z[row], gains[row] = sketch.at(field, log_u[row])
            rates = 1 / (1 + gains)
            steps = newton_moves(self.path, log_t, log_u, log_z, gains * rates) * rates
            if (size := abs(steps).max()) > _LONGEST_STEP:
                steps *= np.minimum(1, _LONGEST_STEP / abs(steps).max(axis=0))
            log_u += steps
            if size < _LAST_STEP:
                break
        return log_u


def _polished(
    path: Path, points: Indices, t: Floats, log_t: Floats, h: Sequence[Floats], log_u: Floats
) -> Iterator[Stationary]:
    for _ in range(3):
        if not (is_finite := np.isfinite(log_u.sum(axis=0))).all():
            points, log_u = points[is_finite], log_u[:, is_finite]
        f, z, is_settled, log_u = polish(path, t[points], log_t[points], take(h, points), log_u)
        if is_settled.all():
            yield Stationary(points, 0 * points, f, z)
            return
        yield Stationary(points[is_settled], 0 * points[is_settled], f[is_settled], [each[is_settled] for each in z])
        points, log_u = points[~is_settled], log_u[:, ~is_settled]
