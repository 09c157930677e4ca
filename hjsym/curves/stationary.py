"""Every stationary point at each (t, h), for a problem that has a path."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hjsym.curves.chart import NOISE, WIDEST_CELL, Chart, Field, Indices, nodes
from hjsym.curves.path import Path
from hjsym.hopf.equation import Equation, Floats, Separable

_POINTS_AT_ONCE = 8192  # the arrays of one step then stay in the processor's cache
_NODES_AT_ONCE = 400_000
_POINTS_A_CELL = 4
_MOST_CELLS = 4000


class Stationary(NamedTuple):
    """Stationary points in the order of their pieces. `point` says which (t, h) each belongs to."""

    point: Indices
    piece: Indices
    f: Floats
    z: list[Floats]


def take(entries: Sequence[Floats], points: Indices) -> list[Floats]:
    """Part of each flat array, where an array of one entry stands for a constant."""
    return [entry if entry.size == 1 else entry[points] for entry in entries]


def objective(equation: Equation, t: Floats, h: Sequence[Floats], u: Sequence[Floats]) -> tuple[Floats, list[Floats]]:
    """The Hopf objective and z at y = h + u. It is stationary in u, so an error in u enters squared."""
    psi, z = equation.initial.floats([entry + shift for entry, shift in zip(h, u, strict=True)])
    return psi + (t * equation.hamiltonian(z) - sum(a * b for a, b in zip(z, u, strict=True))), z


def first_shift(equation: Equation, t: Floats, h: Sequence[Floats]) -> list[Floats]:
    """u = t∇H(∇ψ(h)), which is exact where it is negligible."""
    _, z = equation.initial.floats(np.broadcast_arrays(*h))
    return [t * partial(z) for partial in equation.hamiltonian.partials]


def stationary_points(path: Path, t: Floats, h: Sequence[Floats], *, falling: bool) -> Iterator[Stationary]:
    """Batches, each with all the local maxima of its points, and with the unstable points too if `falling`."""
    if path.is_flat:
        f, z = objective(path.equation, t, h, first_shift(path.equation, t, h))
        yield Stationary(np.arange(t.size), np.zeros(t.size, np.intp), f, z)
        return
    fields, paths = _distinct([h[axis.places[0]] for axis in path.axes], t.size)
    span = nodes(path, [field.values for field in fields], t.min(), t.max())
    count, order = fields[0].index.size, np.argsort(paths, kind="stable")
    at_once = max(1, int(_NODES_AT_ONCE / (3 + (span[2] - span[1]) / WIDEST_CELL)))
    cuts = np.searchsorted(paths[order], np.arange(0, count + at_once, at_once))
    for batch, first in enumerate(range(0, count, at_once)):
        own = [_narrowed(field, slice(first, first + at_once)) for field in fields]
        chart = Chart(path, own, span, min(t.size // (count * _POINTS_A_CELL), _MOST_CELLS))
        for start in range(cuts[batch], cuts[batch + 1], _POINTS_AT_ONCE):
            points = order[start : min(start + _POINTS_AT_ONCE, cuts[batch + 1])]
            found = on_chart(chart, paths[points] - first, t[points], take(h, points), falling=falling)
            yield found._replace(point=points[found.point])


def on_chart(chart: Chart, paths: Indices, t: Floats, h: Sequence[Floats], *, falling: bool) -> Stationary:
    equation, log_t = chart.path.equation, np.log(t)
    point, piece = chart.meetings(paths, log_t, falling=falling)
    paths, t, log_t, h = paths[point], t[point], log_t[point], take(h, point)
    u = [np.zeros_like(t) for _ in h]
    is_early = (piece == 0) & (log_t <= chart.times[paths, 0] + NOISE)
    early, late = np.flatnonzero(is_early), np.flatnonzero(~is_early)
    if early.size:
        for shift, value in zip(u, first_shift(equation, t[early], take(h, early)), strict=True):
            shift[early] = value
    if late.size:
        for axis, log_u in zip(chart.path.axes, chart.solve(paths[late], piece[late], log_t[late]), strict=True):
            for place in axis.places:
                u[place][late] = np.exp(log_u)
    return Stationary(point, piece, *objective(equation, t, h, u))


def _distinct(h: Sequence[Floats], size: int) -> tuple[list[Field], Indices]:
    """The distinct vectors h, one path each, and the path of each point."""
    paths, first = np.zeros(size, np.intp), np.zeros(1, np.intp)
    fields = [np.unique(entry, return_inverse=True) if entry.size > 1 else (entry, first) for entry in h]
    for values, index in fields:
        if values.size > 1:
            _, first, paths = np.unique(paths * values.size + index, return_index=True, return_inverse=True)
    return [Field(values, index[first] if values.size > 1 else 0 * first) for values, index in fields], paths


def _narrowed(field: Field, paths: slice) -> Field:
    if field.values.size == 1:
        return Field(field.values, field.index[paths])
    used, index = np.unique(field.index[paths], return_inverse=True)
    return Field(field.values[used], index)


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
