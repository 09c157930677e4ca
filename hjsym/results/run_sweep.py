"""f on the global maximum at many points (t, h)."""

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from hjsym.equation.equation import Equation, Floats
from hjsym.errors import InputError, LimitError, unknown
from hjsym.numeric.exact import Typed, flag
from hjsym.results.grids import float_grid, grid_in
from hjsym.results.sweep import Branch, Sweep, Values
from hjsym.solvers.choice import solver_for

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
    cone = equation.cone
    grid = grid_in(cone, float_grid, t, h)
    if prod(grid.shape) * cone.size > MAX_ENTRIES:
        raise LimitError(f"this sweep has more than {MAX_ENTRIES:,} entries of h; split it")
    times, *fields = grid.spread()
    flat = [
        own.ravel() if own.size == 1 else spread.ravel() for own, spread in zip(grid.entries[1:], fields, strict=True)
    ]
    with np.errstate(all="ignore"):
        if branches:
            return _with_branches(equation, times, cone.nested(fields), flat)
        f, z = solver_for(equation).sweep(times.ravel(), flat)
    return Sweep(equation, times, cone.nested(fields), f.reshape(grid.shape), z.reshape(*cone.shape, *grid.shape))


def _blank(equation: Equation, size: int) -> Floats:
    """A row for f and one for each zᵢ."""
    return np.full((1 + equation.cone.size, size), np.nan)


def _with_branches(equation: Equation, t: Floats, h: tuple[Floats, ...], flat: Sequence[Floats]) -> Sweep:
    best, reached = _blank(equation, t.size), _blank(equation, t.size)
    tables, least = {}, np.full(t.size, np.inf)
    for found in solver_for(equation).branches(t.ravel(), flat):
        if (piece := int(found.piece[0])) not in tables:
            tables[piece] = _blank(equation, t.size)
        found.write(tables[piece])
        if piece % 2 == 0:
            found.write(best, ~(found.f <= best[0, found.point]))
            # State evolution preserves order, so from below it stops at the least stable point.
            found.write(
                reached,
                (size := sum(z for i, z in enumerate(found.z) if not equation.cone.is_signed(i))) < least[found.point],
            )
            least[found.point] = np.minimum(least[found.point], size)

    def parts(table: Floats) -> tuple[Any, ...]:
        return equation, t, h, table[0].reshape(t.shape), table[1:].reshape(*equation.cone.shape, *t.shape)

    branches = tuple(Branch(*parts(tables[piece]), stable=piece % 2 == 0) for piece in sorted(tables))  # type: ignore[misc]
    return Sweep(*parts(best), branches=branches, state_evolution=Values(*parts(reached)))  # type: ignore[misc]
