"""The Hopf maximum of a formula for ψ at many points in float64, by ascent from many starts on every sheet of ψ.

Each iterate gives a value that f exceeds, so the best one wins. Where it fails to meet its own upper bound, the
rigorous search takes over.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product
from operator import add
from typing import Any, NamedTuple

import numpy as np

from hjsym.equation.equation import Equation
from hjsym.equation.stationarity import Stationarity
from hjsym.equation.subgradients import Sheet, sheet_of
from hjsym.numeric.arrays import Floats
from hjsym.solvers.general.branch_and_bound import maximise
from hjsym.support.progress import progress

_MOST_SHEETS = 400
_MOST_STEPS = 80
_ACCURACY, _GAP_BITS = 1e-13, 46
_ITERATES = 100_000  # in memory at once


class _Points(NamedTuple):
    """Arrays with a row for each iterate x of the point `owner`, and its next `step`.

    The plane with this `slope` gives a `value` that f exceeds, and `gap` is how far x is from confirming it.
    """

    owner: Any
    value: Floats
    gap: Floats
    slope: Floats
    x: Floats
    step: Floats

    def where(self, rows: Any) -> "_Points":
        return _Points(*(column[rows] for column in self))


def _joined(groups: Sequence[_Points]) -> _Points:
    return _Points(*map(np.concatenate, zip(*groups, strict=True)))


def maximise_floats(equation: Equation, t: Floats, h: Sequence[Floats]) -> tuple[Floats, list[Floats]]:
    """f and a maximiser z, for flat arrays of one length. Both are nan where not even the search can tell."""
    sheets = list(islice(_leaves(sheet_of(equation.initial)), _MOST_SHEETS + 1))
    f, z = np.full(len(t), np.nan), np.full((len(t), equation.dimension), np.nan)
    ascent = _Ascent(equation, t, np.transpose(h))
    if len(sheets) <= _MOST_SHEETS:
        size = max(1, _ITERATES // len(sheets) // len(ascent.starts(sheets[0])))
        for start in progress(range(0, len(t), size), "sweep"):
            with np.errstate(all="ignore"):
                owners = np.arange(start, min(start + size, len(t)))
                best = _best_of(_joined([ascent.climb(sheet, owners) for sheet in sheets]))
            found = best.where(best.gap <= _ACCURACY * (np.abs(best.value) + ascent.scale[best.owner]))
            f[found.owner], z[found.owner] = found.value, found.slope
    fill_gaps(equation, t, h, f, z.T)
    return f, list(z.T)


def summits(equation: Equation, t: Floats, h: Floats) -> tuple[Any, Floats, Floats, Floats, Floats]:
    """Where every ascent on a smooth ψ ends: its point's number, value, gap and z. Last, each point's scale of f."""
    ascent = _Ascent(equation, t, h.T)
    with np.errstate(all="ignore"):
        ends = ascent.climb(sheet_of(equation.initial), np.arange(len(t)))
    return ends.owner, ends.value, ends.gap, ends.slope, ascent.scale


def fill_gaps(equation: Equation, t: Floats, h: Sequence[Floats], f: Floats, z: Floats) -> None:
    """Give the points where f is nan to the rigorous search. z has a row for each axis."""
    for point in progress(np.flatnonzero(~np.isfinite(f)), "hard points"):
        time, field = Fraction(t[point]), [Fraction(each[point]) for each in h]
        value, regions = maximise(equation, time, field, _GAP_BITS, gradient=True)
        scale = abs(float(value)) + t[point] * equation.hamiltonian(equation.initial.float_slopes().tolist())
        if value.rad() <= _ACCURACY * scale + 1e-20:
            f[point], z[:, point] = float(value), [float(entry) for entry in regions[-1].z]


def _leaves(sheet: Sheet) -> Iterator[Sheet]:
    if (branches := sheet.branches(None)) is None:
        yield sheet
    for branch in branches or ():
        yield from _leaves(branch)


def _best_of(points: _Points) -> _Points:
    """For each owner the highest value; among values that differ by rounding, the one with the least gap."""
    points = points.where(np.isfinite(points.value + points.gap))
    ranked = points.where(np.lexsort((np.abs(points.gap) / 1024 - points.value, points.owner)))
    return ranked.where(np.unique(ranked.owner, return_index=True)[1])


class _Ascent:
    def __init__(self, equation: Equation, t: Floats, h: Floats) -> None:
        self.hamiltonian, self.dimension, self.t, self.h = equation.hamiltonian, equation.dimension, t, h
        self.slopes = equation.initial.float_slopes()
        self.scale = t * self.hamiltonian(list(self.slopes)) + h @ self.slopes

    def starts(self, sheet: Sheet) -> Floats:
        """Fractions of the box of (z, λ): along its diagonal, and on a grid unless ψ is dear to evaluate."""
        size = self.dimension + sum(sheet.ties)
        diagonal = np.outer([0, 1e-3, 0.1, 0.3, 0.6, 1], np.ones(size))
        if sheet.is_dear:
            return diagonal
        side = max(2, round((16 if sheet.ties else 64) ** (1 / self.dimension)))
        grid = np.array(list(product(np.linspace(0.02, 1, side), repeat=self.dimension)))
        mixtures = np.random.default_rng(0).random((len(grid), size - self.dimension))
        decades = np.outer(np.geomspace(1e-7, 0.5, 24), np.ones(size))  # a prior with many scales has a maximum at each
        return np.vstack([diagonal, np.hstack([grid, mixtures]), decades[: 0 if any(sheet.ties) else None]])

    def climb(self, sheet: Sheet, owners: Any) -> _Points:
        """Where the ascent ends, from each start of each owner."""
        box = np.concatenate([self.slopes, np.ones(sum(sheet.ties))])
        starts = self.starts(sheet) * box
        points = self.evaluate(sheet, np.repeat(owners, len(starts)), np.tile(starts, (len(owners), 1)))
        finished = []
        for _ in range(_MOST_STEPS):
            target = np.clip(points.x + points.step, 0, box)
            is_moving = (np.abs(target - points.x) > 1e-13 * points.x + 1e-15 * box).any(axis=1)
            finished.append(points.where(~is_moving))
            rows = np.flatnonzero(is_moving)[_distinct(points.owner[is_moving], target[is_moving])]
            points = points.where(rows)
            if not len(rows):
                break
            trial = self.evaluate(sheet, points.owner, target[rows])
            # Along a kink the value is no merit function, and Newton's method is left to itself.
            is_worse = (trial.value < points.value - sheet.rounding * self.scale[points.owner]) & (not any(sheet.ties))
            shortened = points._replace(step=(trial.x - points.x) / 4)
            points = _joined([trial.where(~is_worse), shortened.where(is_worse)])
        ends = _joined([*finished, points])
        return ends._replace(x=ends.slope, step=ends.slope)  # λ differs in length between sheets

    def evaluate(self, sheet: Sheet, owner: Any, x: Floats) -> _Points:
        d, h, zero = self.dimension, self.h[owner], np.zeros(len(x))
        z, system = list(x.T[:d]), Stationarity[Any](self.hamiltonian, self.t[owner], list(h.T), float)
        push = np.transpose(system.push(z))
        touch, rows = sheet.expand([*(h + push).T, *x.T[d:]])
        slope = np.transpose([entry + zero for entry in touch.slope])
        kept = np.maximum(slope, 0)
        value = touch.height + ((kept - slope) * h - slope * push).sum(axis=1) + system.energy(list(kept.T))
        upper = system.objective(z, list(push.T), touch.psi)
        columns = [[entry + zero for entry in row[d:]] for row in rows]  # of the weights λ
        jacobian = np.moveaxis(np.array(list(map(add, system.gain(rows, z), columns))), 2, 0)
        jacobian[:, range(d), range(d)] -= 1
        residual = np.transpose([entry + zero for entry in touch.values])
        residual[:, :d] -= x[:, :d]
        step = _step(np.nan_to_num(jacobian, posinf=0, neginf=0), residual, ascend=x.shape[1] == d)
        gap = np.abs(upper - value) + np.abs(residual[:, :d] * push).sum(axis=1) / 1000
        return _Points(owner, value, gap, kept, x, step)


def _step(jacobian: Floats, residual: Floats, *, ascend: bool) -> Floats:
    """Newton's step. To `ascend`, shift the eigenvalues below 0, so that it leaves saddles and minima."""
    if ascend:
        shift = 2 * np.maximum(np.linalg.eigvals(jacobian).real.max(axis=1), 0)
        jacobian = jacobian - shift[:, None, None] * np.eye(jacobian.shape[1])
    is_singular = ~(np.abs(np.linalg.det(jacobian)) > 1e-200)
    jacobian[is_singular] = -np.eye(jacobian.shape[1])
    return np.asarray(-np.linalg.solve(jacobian, residual[:, :, None])[:, :, 0], dtype=float)


def _distinct(owner: Any, x: Floats) -> Any:
    """One of each group of an owner's iterates that agree to about 2%."""
    cells = np.round(50 * np.log(x + 1e-300))
    keys = np.column_stack([owner, cells]).astype(np.int64) @ (1_000_003 ** np.arange(x.shape[1] + 1))
    return np.unique(keys, return_index=True)[1]
