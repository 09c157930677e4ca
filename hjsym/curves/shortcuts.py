"""Quicker ways to the stationary points in two common cases: many times at one h, and two Gaussian priors."""

from collections.abc import Sequence
from math import log
from typing import Any

import numpy as np

from hjsym.curves.chart import Chart
from hjsym.curves.path import Path
from hjsym.hopf.equation import Equation, Floats, Separable

FINE_CELL = 0.06  # in s; cubics on such cells then need one Newton step, except beside a fold

_LAST_STEP = 3e-7  # in log u


def interpolate(chart: Chart, piece: int, log_t: Floats) -> list[Floats] | None:
    """Guesses of log u on one piece of a chart's only path, from Hermite's cubics in log t."""
    ends, times = chart.ends[0], chart.grid.log_t[0]
    inside = np.flatnonzero((chart.s > ends[piece]) & (chart.s <= ends[piece + 1]))[:: -1 if piece % 2 else 1]
    if inside.size < 2:
        return None
    times, slopes = times[inside], chart.grid.slope[0, inside]
    position = np.interp(log_t, times, np.arange(inside.size))
    cell = np.minimum(position.astype(np.intp), inside.size - 2)
    part, widths, guesses = position - cell, np.diff(times), []
    for log_u, rate in zip(chart.grid.log_u, chart.grid.rate, strict=True):
        values, tangents = log_u[0, inside], rate[0, inside] / slopes
        rise = np.diff(values)
        # A cubic through these values stays between them if its tangents are at most three times the chord.
        left, right = (rise * np.fmin(abs(side * widths / rise), 3) for side in (tangents[:-1], tangents[1:]))
        a, b, c, d = np.array([values[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise]).take(
            cell, axis=1
        )
        guesses.append(a + part * (b + part * (c + part * d)))
    return guesses


def polish(
    path: Path, t: Floats, log_t: Floats, h: Sequence[Floats], log_u: Sequence[Floats]
) -> tuple[Floats, list[Floats], Any]:
    """f, and z on each `Axis`, after one Newton step from a guess; and where that step can be the last."""
    f, height, slopes, sigmas = 0 * t, np.exp(path.log_coefficient) * t, [], []
    for axis, field, own in zip(path.axes, h, log_u, strict=True):
        u = np.exp(own)
        psi, first, second = axis.prior.floats(field + u, [0, 1, 2])
        z, stiffness = axis.weight * first, u * second
        f += len(axis.places) * (axis.weight * psi - z * u)
        height *= z**axis.degree
        slopes.append(z)
        sigmas.append(stiffness / (stiffness + first))
    moves = newton_moves(path, log_t, log_u, slopes, sigmas)
    moved = [z * (1 + sigma * move) for z, sigma, move in zip(slopes, sigmas, moves, strict=True)]
    return f + height, moved, sum(map(abs, moves)) < _LAST_STEP


def newton_moves(
    path: Path, log_t: Floats, log_u: Sequence[Floats], z: Sequence[Floats], sigmas: Sequence[Floats]
) -> list[Floats]:
    """Newton's step towards the time t, as a change of s on each `Axis`. σ is d log z / ds."""
    log_z = [np.log(entry) for entry in z]
    # On one axis alone, the guess belongs to this point of the path.
    own_s = [a + b - log(axis.power) for axis, a, b in zip(path.axes, log_u, log_z, strict=True)]
    offsets = [own_s[0] - s for s in own_s]
    slope: Any = 1
    lateness = own_s[0] - log_t - path.log_coefficient
    for axis, own_log_z, sigma, offset in zip(path.axes, log_z, sigmas, offsets, strict=True):
        slope -= axis.degree * sigma
        lateness -= axis.degree * (own_log_z + sigma * offset)
    step = lateness / slope
    return [offset - step for offset in offsets]


def gaussian_shift(equation: Equation, t: Floats, h: Sequence[Floats]) -> list[Floats] | None:
    """u at the maximum if H = p₁p₂ and both priors are centred Gaussians, where it solves a quadratic."""
    initial = equation.initial
    if not (isinstance(initial, Separable) and equation.dimension == 2 and equation.hamiltonian.is_product):
        return None
    if any(not prior.gaussian_variance or prior.moment(1) for prior in initial.priors):
        return None
    (v1, v2), (w1, w2) = (float(prior.moment(2)) for prior in initial.priors), map(float, initial.weights)
    a1, a2, b1, b2 = 2 * v1 * h[0], 2 * v2 * h[1], (2 * v1 * v2 * w2) * t, (2 * v1 * v2 * w1) * t
    # The overlaps mᵢ = zᵢ/(wᵢvᵢ) satisfy m₁ = g/(1 + g) with g = a₁ + b₁m₂, and the same with 1 and 2 exchanged.
    constant, gain = a2 * (1 + a1) + b2 * a1, b1 * (a2 + b2)
    square, half = gain + b1, (constant + 1 + a1 - gain) / 2
    root = np.hypot(half, np.sqrt(square) * np.sqrt(constant))
    m2 = np.where(half > 0, constant / (root + half), (root - half) / square)
    g = a1 + b1 * m2
    return [b1 * m2 / (2 * v1), b2 * (g / (1 + g)) / (2 * v2)]
