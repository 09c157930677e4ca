"""The thresholds in float64 and with no proof, for the columns of phase diagrams and the marks on plots."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from math import inf, log, nan
from typing import Any

import numpy as np

from hjsym.equation.equation import Equation, Floats
from hjsym.numeric.balls import precision
from hjsym.numeric.roots import rising_roots
from hjsym.solvers.path.branch import Branch
from hjsym.solvers.path.chart import NOISE, Chart, Field, Indices, nodes
from hjsym.solvers.path.float_path import STEP, Path
from hjsym.solvers.path.folds import onset, sign_of
from hjsym.solvers.path.path_thresholds import instability
from hjsym.solvers.protocol import Jump, Landmarks

_CELL = 0.2
# s above log Σwᵢ. No fold lies past the first. A transition has e^s ≤ Σ wᵢIᵢ, and no information in float64 is e^5.5.
_HEADROOMS = (1.5, 5.5)


def landmarks(equation: Equation, h: Sequence[Fraction]) -> Landmarks:
    fields, branch = [np.array([float(entry)]) for entry in h], Branch(equation, h)
    path, degree = Path.of(equation, fields), branch.null_degree
    if path.is_flat:
        return Landmarks(max(degree, 3))
    with precision(64):
        sign, unstable = (sign_of(onset(branch)), float(instability(branch))) if degree == 2 else (0, nan)
    with np.errstate(all="ignore"):
        for headroom in _HEADROOMS:
            chart = _chart(path, fields, headroom)
            overtakings = _overtakings(chart)
            if all(log(t) < chart.times[0, -1] - 0.01 for t, _ in overtakings):
                break
        folds, times = chart.ends[0, 1:-1], np.exp(chart.times[0, 1:-1])
        is_fold = folds > chart.s[0]
        reach = np.maximum.accumulate(np.where(is_fold | (degree < 3), times, inf))
        jumps = tuple(Jump(t, float(reach[piece - 1])) for t, piece in overtakings)
    lower, upper = times[1::2].tolist(), times[::2][is_fold[::2]].tolist()
    return Landmarks(degree, sign, unstable, jumps, tuple(lower), tuple(upper), tuple(folds.tolist()))


def _chart(path: Path, h: Sequence[Floats], headroom: float) -> Chart:
    own = [h[axis.places[0]] for axis in path.axes]
    most = log(sum(axis.weight * len(axis.places) for axis in path.axes)) + headroom
    span = nodes(path, own, 0, np.exp(most - path.log_hamiltonian([axis.second_moment for axis in path.axes])))
    return Chart(path, [Field(entry, np.zeros(1, np.intp)) for entry in own], span, _CELL)


def _overtakings(chart: Chart) -> list[tuple[float, int]]:
    """When the maximum moves to a later piece, and to which."""
    times = chart.times[0]
    if not (pairs := list(combinations(range(0, times.size - 1, 2), 2))):
        return []
    first, second = np.array(pairs).T

    def lead(log_t: Floats, live: Any) -> tuple[Floats, Floats]:
        height, cost = _lines(chart, np.append(first[live], second[live]), np.tile(log_t, 2))
        (rise,), (price,) = np.diff(height.reshape(2, -1), axis=0), np.diff(cost.reshape(2, -1), axis=0)
        return log_t - np.log(price / rise), np.ones_like(log_t)

    # The difference of two objectives rises with t, and they meet at a mean of t over the path between them.
    start = (times[second] + np.minimum(times[first + 1], times[second] + 0.2)) / 2
    least = np.array([times[one + 1 : other + 1].min() for one, other in pairs])
    most = np.array([times[one + 1 : other + 1].max() for one, other in pairs])
    meetings, _ = rising_roots(lead, start.clip(least, most), least, most, step=STEP, noise=NOISE)
    found, current = [], 0
    while (ahead := np.flatnonzero(first == current)).size:
        best = ahead[meetings[ahead].argmin()]
        current = int(second[best])
        found.append((float(np.exp(meetings[best])), current))
    return found


def _lines(chart: Chart, piece: Indices, log_t: Floats) -> tuple[Floats, Floats]:
    """H(z) and ψ*(z) − z·h at each piece's best point for these times. The objective there is t H(z) less that."""
    path, times = chart.path, chart.times[0]
    shifts = np.exp(chart.solve(0 * piece, piece, np.minimum(np.maximum(log_t, times[piece]), times[piece + 1])))
    cost, slopes = 0 * log_t, []
    for axis, field, u in zip(path.axes, chart.fields, shifts, strict=True):
        psi, slope = axis.prior.floats(field.values + u, [0, 1])
        cost += len(axis.places) * axis.weight * (slope * u - psi)
        slopes.append(slope)
    return np.exp(path.log_hamiltonian(slopes)), cost
