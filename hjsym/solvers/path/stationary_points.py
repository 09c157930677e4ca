"""Every stationary point at each (t, h), for a problem that has a path."""

from collections.abc import Iterator, Sequence

import numpy as np

from hjsym.equation.equation import Equation
from hjsym.numeric.arrays import Floats, Indices
from hjsym.solvers.path.chart import NOISE, WIDEST_CELL, AxisFields, Chart, nodes
from hjsym.solvers.path.float_path import Path
from hjsym.solvers.path.newton_step import FINE_CELL, interpolate, polish
from hjsym.solvers.protocol import Stationary

POINTS_AT_ONCE = 4096  # the arrays of one step then stay in the processor's cache
_NODES_AT_ONCE = 400_000


def take(entries: Sequence[Floats], points: Indices) -> list[Floats]:
    """Part of each flat array, where an array of one entry stands for a constant."""
    return [entry if entry.size == 1 else entry[points] for entry in entries]


def objective(equation: Equation, t: Floats, h: Sequence[Floats], x: Sequence[Floats]) -> tuple[Floats, list[Floats]]:
    """The Hopf objective and z at y = h + x. It is stationary in x, so an error in x enters squared."""
    psi, z = equation.initial.floats([entry + shift for entry, shift in zip(h, x, strict=True)])
    return psi + (t * equation.hamiltonian(z) - sum(a * b for a, b in zip(z, x, strict=True))), z


def _at_start(equation: Equation, t: Floats, h: Sequence[Floats]) -> tuple[Floats, list[Floats]]:
    """f and z where x is negligible, so that it equals t∇H(∇ψ(h))."""
    psi, z = equation.initial.floats(np.broadcast_arrays(*h))
    pulls = [partial(z) for partial in equation.hamiltonian.partials]
    if not any(np.any(t * pull) for pull in pulls):
        return psi + 0 * t, [entry + 0 * t for entry in z]
    return objective(equation, t, h, [t * pull for pull in pulls])


def stationary_points(path: Path, t: Floats, h: Sequence[Floats], *, falling: bool) -> Iterator[Stationary]:
    """Batches, each with all the local maxima of its points, and with the unstable points too if `falling`."""
    if path.is_flat:
        f, z = _at_start(path.equation, t, h)
        yield Stationary(np.arange(t.size), np.zeros(t.size, np.intp), f, z)
        return
    fields, paths = _distinct([h[axis.places[0]] for axis in path.axes], t.size)
    span = nodes(path, [field.values for field in fields], t.min(where=t > 0, initial=t.max()), t.max())
    count, order = fields[0].choice.size, np.argsort(paths, kind="stable")
    at_once = max(1, int(_NODES_AT_ONCE / (3 + (span[2] - span[1]) / WIDEST_CELL)))
    cuts = np.searchsorted(paths[order], np.arange(0, count + at_once, at_once))
    for batch, first in enumerate(range(0, count, at_once)):
        own = [_narrowed(field, slice(first, first + at_once)) for field in fields]
        chart = Chart(path, own, span, FINE_CELL if count == 1 else WIDEST_CELL)
        for start in range(cuts[batch], cuts[batch + 1], POINTS_AT_ONCE):
            points = order[start : min(start + POINTS_AT_ONCE, cuts[batch + 1])]
            found = _on_chart(chart, paths[points] - first, t[points], take(h, points), falling)
            yield found._replace(point=points[found.point])


def _on_chart(chart: Chart, paths: Indices, t: Floats, h: Sequence[Floats], falling: bool) -> Stationary:
    equation, log_t = chart.path.equation, np.log(t)
    point, piece = chart.meetings(paths, log_t, falling=falling)
    paths, t, log_t, h = paths[point], t[point], log_t[point], take(h, point)
    table = np.full((1 + len(h), t.size), np.nan)
    is_early = (piece == 0) & (log_t <= chart.times[paths, 0] + NOISE)
    if len(chart.ends) == 1:
        for number in range(piece[-1] + 1):
            rows = np.flatnonzero((piece == number) & ~is_early)
            if rows.size and (guesses := interpolate(chart, number, log_t[rows])) is not None:
                f, z, is_settled, _ = polish(chart.path, t[rows], log_t[rows], take(h, rows), guesses)
                for row, values in zip(table, (np.where(is_settled, f, np.nan), *z), strict=True):
                    row[rows] = values
    if (early := np.flatnonzero(is_early)).size:
        f, z = _at_start(equation, t[early], take(h, early))
        table[:, early] = f, *z
    if (late := np.flatnonzero(np.isnan(table[0]))).size:
        x = np.zeros((len(h), late.size))
        for axis, log_x in zip(chart.path.axes, chart.solve(paths[late], piece[late], log_t[late]), strict=True):
            x[axis.places,] = np.exp(log_x)
        f, z = objective(equation, t[late], take(h, late), list(x))
        table[:, late] = f, *z
    return Stationary(point, piece, table[0], list(table[1:]))


def _distinct(h: Sequence[Floats], size: int) -> tuple[list[AxisFields], Indices]:
    """The distinct vectors h, one path each, and the path of each point."""
    paths, first = np.zeros(size, np.intp), np.zeros(1, np.intp)
    fields = [np.unique(entry, return_inverse=True) if entry.size > 1 else (entry, first) for entry in h]
    for values, index in fields:
        if values.size > 1:
            _, first, paths = np.unique(paths * values.size + index, return_index=True, return_inverse=True)
    return [AxisFields(values, index[first] if values.size > 1 else 0 * first) for values, index in fields], paths


def _narrowed(field: AxisFields, paths: slice) -> AxisFields:
    if field.values.size == 1:
        return AxisFields(field.values, field.choice[paths])
    used, index = np.unique(field.choice[paths], return_inverse=True)
    return AxisFields(field.values[used], index)
