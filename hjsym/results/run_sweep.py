"""f on the global maximum at many points (t, h)."""

from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from hjsym.equation.equation import Equation
from hjsym.errors import InputError, LimitError, unknown
from hjsym.numeric.arrays import Floats
from hjsym.numeric.exact import Typed, flag
from hjsym.results.grids import SweepGrid, float_grid, grid_in
from hjsym.results.sweep import Branch, Sweep, Values
from hjsym.solvers.choice import solver_for
from hjsym.solvers.protocol import branch_tables
from hjsym.support.progress import progress

if TYPE_CHECKING:
    from hjsym.support.tasks import Running

MAX_ENTRIES = 100_000_000  # points times axes

_POINTS_AT_ONCE = 250_000  # so that the solver's own arrays stay small beside the result
_RUNNING = ("workers", "executor", "scheduler", "journal")


def sweep(
    equation: Equation,
    t: Any,
    h: Any = None,
    *,
    branches: bool = False,
    digits: Typed | None = None,
    running: "Running | None" = None,
) -> Sweep:
    """f, ∇f, MMSE and mutual information in float64. t and each entry of h broadcast, or are "start:stop:count".

    `branches` adds every stable and unstable stationary point, and what state evolution reaches.
    `digits` certifies each point instead; `running` then says where.
    """
    branches, running = flag(branches, name="branches"), running or {}
    for name in running.keys() - _RUNNING:
        raise unknown("option", name, ["branches", "digits", *_RUNNING])
    if digits is not None:
        from hjsym.results.certified_sweep import certified_sweep

        if branches:
            raise InputError("branches are computed in float64 only; leave out either branches or digits")
        return certified_sweep(equation, t, h, digits, running)
    if given := [name for name, value in running.items() if value is not None]:
        raise InputError(f"a sweep in float64 takes no {given[0]}; its options are branches and digits")
    grid = grid_in(equation.cone, float_grid, t, h)
    if prod(grid.shape) * equation.cone.size > MAX_ENTRIES:
        raise LimitError(f"this sweep has more than {MAX_ENTRIES:,} entries of h; split it")
    with np.errstate(all="ignore"):
        return _with_branches(equation, grid) if branches else Sweep(*_fields(equation, grid, _maxima(equation, grid)))


def _points(grid: SweepGrid, rows: slice) -> tuple[Floats, list[Floats]]:
    """t and h at some rows of the flattened grid. An entry of h that is constant stays one number."""
    t, *h = grid.spread()
    fields = zip(grid.entries[1:], h, strict=True)
    return t.flat[rows], [own.ravel() if own.size == 1 else spread.flat[rows] for own, spread in fields]


def _fields(equation: Equation, grid: SweepGrid, table: Floats) -> tuple[Equation, Floats, Any, Floats, Floats]:
    """Those of `Values`, from a table with a row for f and one for each entry of z."""
    (t, *h), cone = grid.spread(), equation.cone
    return equation, t, cone.nested(h), table[0].reshape(grid.shape), table[1:].reshape(*cone.shape, *grid.shape)


def _maxima(equation: Equation, grid: SweepGrid) -> Floats:
    solver, table = solver_for(equation), np.empty((1 + equation.cone.size, prod(grid.shape)))
    for start in progress(range(0, table.shape[1], _POINTS_AT_ONCE), "sweep"):
        rows = slice(start, start + _POINTS_AT_ONCE)
        table[0, rows], table[1:, rows] = solver.sweep(*_points(grid, rows))
    return table


def _with_branches(equation: Equation, grid: SweepGrid) -> Sweep:
    tables = branch_tables(solver_for(equation).branches(*_points(grid, slice(None))), prod(grid.shape))
    stable = np.array([table for piece, table in tables.items() if piece % 2 == 0])
    unsigned = [1 + i for i in range(equation.cone.size) if not equation.cone.is_signed(i)]

    def least(scores: Floats) -> tuple[Equation, Floats, Any, Floats, Floats]:
        choice = np.nan_to_num(scores, nan=np.inf).argmin(axis=0)
        return _fields(equation, grid, np.take_along_axis(stable, choice[None, None], axis=0)[0])

    branches = tuple(Branch(*_fields(equation, grid, table), stable=piece % 2 == 0) for piece, table in tables.items())
    # State evolution preserves order, so from below it stops at the least stable point.
    reached = Values(*least(stable[:, unsigned].sum(axis=1)))
    return Sweep(*least(-stable[:, 0]), branches=branches, state_evolution=reached)
