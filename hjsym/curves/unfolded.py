"""Points whose path has no fold. Their one stationary point is the maximum, and needs no chart.

The slope is 1 − Σ kᵢaᵢ/(1 + aᵢ), where a = (1 − h/y) g(y) and g = yψ″/ψ′. The largest a falls as h grows.
"""

from collections.abc import Iterator, Sequence
from math import ceil, log
from typing import Any

import numpy as np

from hjsym.curves.chart import Indices
from hjsym.curves.path import Axis, Path
from hjsym.curves.shortcuts import newton_moves
from hjsym.curves.stationary import POINTS_AT_ONCE, Stationary, objective, take
from hjsym.hopf.equation import Floats

_CELL = 0.05  # in log y
_MARGIN = 1.01  # covers the peaks of g between nodes
_MOST_NODES = 800
_MOST_STEPS = 12
_LONGEST_STEP, _LAST_STEP = 3.0, 1e-7  # in log u


def unfolded_points(path: Path, t: Floats, h: Sequence[Floats]) -> Iterator[Stationary]:
    """Batches of the maxima that this way finds. It leaves out the others."""
    log_most = path.log_hamiltonian([axis.second_moment for axis in path.axes])
    reaches = [log_most + log(axis.power / (axis.weight * axis.second_moment)) for axis in path.axes]  # log u/t
    loss: Any = np.zeros(t.size)
    for axis, reach in zip(path.axes, reaches, strict=True):
        loss += axis.degree / (1 + 1 / _largest_gain(axis, h[axis.places[0]], t.max() * np.exp(reach)))
    safe = np.flatnonzero(loss < 1)
    for first in range(0, safe.size, POINTS_AT_ONCE):
        points = safe[first : first + POINTS_AT_ONCE]
        times, fields = t[points], take(h, points)
        log_t = np.log(np.where(times > 0, times, t.max()))  # t = 0 needs no u, so any time serves
        log_u = log_t + np.array(reaches)[:, None]
        settled = _settle(path, log_t, [fields[axis.places[0]] for axis in path.axes], log_u)
        times, u = times[settled], np.zeros((len(h), settled.size))
        for axis, own in zip(path.axes, log_u, strict=True):
            u[axis.places,] = np.exp(own[settled]) * (times > 0)
        f, z = objective(path.equation, times, take(fields, settled), list(u))
        yield Stationary(points[settled], 0 * settled, f, z)


def _largest_gain(axis: Axis, h: Floats, reach: float) -> Floats:
    """About the largest a for each h and all u up to `reach`, and no less."""
    low = max(h.min(), axis.quiet_below() / 1000)
    count = 2 + ceil(log(max(1, (h.max() + reach) / low)) / _CELL)
    if count > _MOST_NODES:
        return np.array([np.inf])
    y = low * np.exp(_CELL * np.arange(count))
    first, second = axis.prior.floats(y, [1, 2])
    g, rows = y * second / first * _MARGIN, y.searchsorted(h, "right")
    floors = np.append(0, y)[: rows.max() + 1, None]
    return np.asarray(((1 - floors / y[1:]) * np.maximum(g[1:], g[:-1])).max(axis=1, initial=0)[rows])


def _settle(path: Path, log_t: Floats, h: Sequence[Floats], log_u: Floats) -> Indices:
    """Move `log_u` by Newton's method, and return the points at which that came to rest."""
    live, is_settled = np.flatnonzero(np.isfinite(log_t)), np.zeros(log_t.size, bool)
    for _ in range(_MOST_STEPS):
        own, slopes, sigmas = log_u[:, live], [], []
        for axis, field, u in zip(path.axes, take(h, live), np.exp(own), strict=True):
            first, second = axis.prior.floats(field + u, [1, 2])
            slopes.append(axis.weight * first)
            sigmas.append(1 / (1 + first / (u * second)))
        moves = np.array(newton_moves(path, log_t[live], list(own), slopes, sigmas))
        size = abs(moves).sum(axis=0)
        log_u[:, live] = own + moves * (1 - np.array(sigmas)) * np.minimum(1, _LONGEST_STEP / size)
        is_settled[live[size < _LAST_STEP]] = True
        if not (live := live[(size >= _LAST_STEP) & (size < np.inf)]).size:
            break
    return np.flatnonzero(is_settled)
