"""f on the global maximum at many points (t, h)."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from hjsym.equation.equation import Equation, Floats
from hjsym.errors import InputError, LimitError, unknown
from hjsym.numeric.exact import Typed, flag
from hjsym.results.grids import float_grid
from hjsym.results.sweep import Branch, Sweep, Values
from hjsym.solvers.path.float_path import Path, has_path
from hjsym.solvers.path.shortcuts import gaussian_shift
from hjsym.solvers.path.stationary_points import Stationary, objective, stationary_points, take
from hjsym.solvers.path.unfolded import unfolded_points

if TYPE_CHECKING:
    from hjsym.support.tasks import Running

MAX_ENTRIES = 100_000_000  # points times axes

_RUNNING = ("workers", "executor", "scheduler", "journal")


def sweep(
    equation: Equation,
    t: Any,
    h: Any = None,
    *,
    branches: bool = False,
    digits: Typed | None = None,
    **running: "Unpack[Running]",
) -> Sweep:
    """f, ∇f, MMSE and mutual information in float64. t and each entry of h broadcast, or are "start:stop:count".

    `branches` adds every stable and unstable stationary point, and what state evolution reaches.
    `digits` certifies each point instead; `workers`, `executor`, `scheduler` and `journal` then say where.
    """
    for name in running.keys() - _RUNNING:
        raise unknown("option", name, ["branches", "digits", *_RUNNING])
    branches = flag(branches, name="branches")
    if digits is not None:
        from hjsym.results.certified_sweep import certified_sweep

        if branches:
            raise InputError("branches are computed in float64 only; leave out either branches or digits")
        return certified_sweep(equation, t, h, digits, **running)
    if given := [name for name, value in running.items() if value is not None]:
        raise InputError(f"a sweep in float64 takes no {given[0]}; its options are branches and digits")
    grid = float_grid(t, h, equation.dimension)
    if prod(grid.shape) * equation.dimension > MAX_ENTRIES:
        raise LimitError(f"this sweep has more than {MAX_ENTRIES:,} entries of h; split it")
    times, *fields = grid.spread()
    flat = [
        own.ravel() if own.size == 1 else spread.ravel() for own, spread in zip(grid.entries[1:], fields, strict=True)
    ]
    with np.errstate(all="ignore"):
        if branches:
            return _with_branches(equation, times, tuple(fields), flat)
        f, z = maximum(equation, times.ravel(), flat)
    return Sweep(equation, times, tuple(fields), f.reshape(grid.shape), z.reshape(-1, *grid.shape))


def maximum(equation: Equation, t: Floats, h: Sequence[Floats]) -> tuple[Floats, Floats]:
    """f and ∇f for flat arrays, where an entry of h may hold a single value."""
    if not has_path(equation):
        from hjsym.solvers.general.ascent import maximise_floats

        f, z = maximise_floats(equation, t, [np.broadcast_to(entry, t.shape) for entry in h])
        return f, np.array(z)
    path = Path.of(equation, h, latest=t.max())
    if (shift := gaussian_shift(equation, t, h)) is not None:
        f, z = objective(equation, t, h, shift)
        return f, np.array(z)
    best = _blank(equation, t.size)
    if not path.is_flat and t.max() > 0:
        for found in unfolded_points(path, t, h):
            _keep(best, found)
    if (rest := np.flatnonzero(np.isnan(best[0]))).size:
        for found in _pieces(path, t[rest], take(h, rest), falling=False):
            points = rest[found.point]
            _keep(best, found._replace(point=points), ~(found.f <= best[0, points]))
    return best[0], best[1:]


def _blank(equation: Equation, size: int) -> Floats:
    """A row for f and one for each zᵢ."""
    return np.full((1 + equation.dimension, size), np.nan)


def _keep(table: Floats, found: Stationary, where: Any = slice(None)) -> None:
    points = found.point[where]
    for row, values in zip(table, (found.f, *found.z), strict=True):
        row[points] = values[where]


def _pieces(path: Path, t: Floats, h: Sequence[Floats], *, falling: bool) -> Iterator[Stationary]:
    """The stationary points of one piece at a time, so that no (t, h) comes twice in a batch."""
    for point, piece, f, z in stationary_points(path, t, h, falling=falling):
        cuts = np.searchsorted(piece, np.arange(piece[-1] + 2))
        for part in map(slice, cuts, cuts[1:]):
            if part.start < part.stop:
                yield Stationary(point[part], piece[part], f[part], [entry[part] for entry in z])


def _with_branches(equation: Equation, t: Floats, h: tuple[Floats, ...], flat: Sequence[Floats]) -> Sweep:
    best, reached = _blank(equation, t.size), _blank(equation, t.size)
    if has_path(equation):
        pieces = _pieces(Path.of(equation, flat, latest=t.max()), t.ravel(), flat, falling=True)
    else:
        from hjsym.solvers.general.multistart import Newton

        newton = Newton(equation)
        best[0], best[1:] = maximum(equation, t.ravel(), flat)
        pieces = newton.pieces(t.ravel(), flat, best[1:])
    tables, least = {}, np.full(t.size, np.inf)
    for found in pieces:
        if (piece := int(found.piece[0])) not in tables:
            tables[piece] = _blank(equation, t.size)
        _keep(tables[piece], found)
        if piece % 2 == 0:
            _keep(best, found, ~(found.f <= best[0, found.point]))
            # State evolution preserves order, so from below it stops at the least stable point.
            _keep(reached, found, (size := sum(found.z)) < least[found.point])
            least[found.point] = np.minimum(least[found.point], size)
    if has_path(equation):
        tables |= _left_behind(equation, h, reached[1:])

    def parts(table: Floats) -> tuple[Any, ...]:
        return equation, t, h, table[0].reshape(t.shape), table[1:].reshape(-1, *t.shape)

    branches = tuple(Branch(*parts(tables[piece]), stable=piece % 2 == 0) for piece in sorted(tables))  # type: ignore[misc]
    return Sweep(*parts(best), branches=branches, state_evolution=Values(*parts(reached)))  # type: ignore[misc]


def _left_behind(equation: Equation, h: tuple[Floats, ...], reached: Floats) -> dict[int, Floats]:
    """Where z = ∇ψ(h) is stationary for all t, it stays so after the path has left it."""
    psi, start = equation.initial.floats([entry.ravel() for entry in h])
    is_left = equation.hamiltonian(list(reached)) > 0
    for partial in equation.hamiltonian.partials:
        is_left &= partial(start) == 0
    return {-1: np.where(is_left, [psi, *start], np.nan)} if is_left.any() else {}
