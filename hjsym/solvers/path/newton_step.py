"""Quicker ways to the stationary points for many times at one h."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hjsym.equation.equation import Separable
from hjsym.numeric.arrays import Floats
from hjsym.solvers.path.chart import Chart
from hjsym.solvers.path.float_path import Path

FINE_CELL = 0.06  # in s; cubics on such cells then need one Newton step, except beside a fold

_LAST_STEP = 3e-7  # in log x


def cubics(values: Floats, left: Floats, right: Floats) -> Floats:
    """The coefficients of Hermite's cubic on each cell, taken as [0, 1], given the tangents at its ends."""
    rise = values[..., 1:] - values[..., :-1]
    return np.array([values[..., :-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])


def interpolate(chart: Chart, piece: int, log_t: Floats) -> Floats | None:
    """Guesses of log x on one piece of a chart's only path, from cubics in log t."""
    ends, grid = chart.ends[0], chart.grid
    inside = np.flatnonzero((chart.s > ends[piece]) & (chart.s <= ends[piece + 1]))[:: -1 if piece % 2 else 1]
    if inside.size < 2:
        return None
    times, values = grid.log_t[0, inside], np.concatenate(grid.log_x)[:, inside]
    tangents, widths, rise = (
        np.concatenate(grid.rate)[:, inside] / grid.slope[0, inside],
        np.diff(times),
        np.diff(values),
    )
    # A cubic through these values stays between them if its tangents are at most three times the chord.
    left, right = (rise * np.fmin(abs(side * widths / rise), 3) for side in (tangents[:, :-1], tangents[:, 1:]))
    position = np.interp(log_t, times, np.arange(inside.size))
    cell = np.minimum(position.astype(np.intp), inside.size - 2)
    part, (a, b, c, d) = position - cell, cubics(values, left, right).take(cell, axis=2)
    return np.asarray(a + part * (b + part * (c + part * d)))


class Polished(NamedTuple):
    f: Floats
    z: list[Floats]
    is_settled: Any  # where this step can be the last
    log_x: Floats


def polish(path: Path, t: Floats, log_t: Floats, h: Sequence[Floats], log_x: Floats) -> Polished:
    """One Newton step from a guess of log x on each `FloatAxis`. Where t = 0 it takes x = 0."""
    is_moved = t > 0
    x = np.exp(log_x) * is_moved
    psi, first, second = np.empty((3, *x.shape))
    for row, axis in enumerate(path.axes):
        psi[row], first[row], second[row] = axis.prior.floats(h[axis.places[0]] + x[row], [0, 1, 2])
    weights, counts = np.array([(axis.w, len(axis.places)) for axis in path.axes]).T
    slopes, stiffness = weights[:, None] * first, x * second
    sigmas = stiffness / (stiffness + first)
    moves = newton_moves(path, log_t, log_x, np.log(slopes), sigmas)
    if not is_moved.all():
        moves[:, ~is_moved] = sigmas[:, ~is_moved] = 0
    f, height = (weights * counts) @ (psi - first * x), np.exp(path.log_coefficient) * t
    z: dict[int, Floats] = {}
    for axis, slope, moved in zip(path.axes, slopes, slopes * (1 + sigmas * moves), strict=True):
        height *= slope**axis.degree
        z |= dict.fromkeys(axis.places, moved)
    initial = path.equation.initial
    assert isinstance(initial, Separable)
    for idle in set(range(len(h))) - z.keys():
        value, slope = float(initial.weights[idle]) * np.array(initial.priors[idle].floats(h[idle], [0, 1]))
        f, z[idle] = f + value, slope + 0 * t
    is_settled = abs(moves).sum(axis=0) < _LAST_STEP
    return Polished(f + height, [z[place] for place in range(len(h))], is_settled, log_x + moves * (1 - sigmas))


def newton_moves(path: Path, log_t: Floats, log_x: Floats, log_z: Floats, sigmas: Floats) -> Floats:
    """Newton's step towards the time t, as a change of s with a row for each `FloatAxis`. σ is d log z / ds."""
    degrees, log_powers = path.exponents
    own_s = log_x + log_z - log_powers  # on one axis alone, the guess belongs to this point of the path
    offsets = own_s[0] - own_s
    lateness = own_s[0] - log_t - path.log_coefficient - degrees @ (log_z + sigmas * offsets)
    return np.asarray(offsets - lateness / (1 - degrees @ sigmas))
