"""Trapezoid sums over a grid in the plane, tile by tile. See docs/bounds-general.md.

A tile is summed relative to its heaviest atom, so float64 errs in proportion to the mass of the others. The same lines
run on balls for the few tiles where even that is too much.
"""

from collections.abc import Sequence
from itertools import product
from math import inf
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat

from hjsym.support.progress import progress

PAIRS = ((0, 0), (0, 1), (1, 1))

_FINE_SIDE, _COARSE_SIDE = 48, 160  # nodes, with and without balls to spare
_UNIT = 2.0**-53
_LEAST_LOG, _RAISED = -320, 1e-125  # float64 raises smaller entries to e^−320, which moves no sum by more than this
_MOST_LOG = 700  # of the ratio of two masses in float64


class Table(NamedTuple):
    """One axis's factor of the mass, and its logarithm, for each node and atom; and that coordinate of each atom."""

    masses: Any
    logs: Any
    values: Any

    def rounded(self) -> "Table":
        masses, logs, values = (array.astype(float) for array in self)
        is_small = logs < _LEAST_LOG
        masses[is_small], logs[is_small] = float(arb(_LEAST_LOG).exp()), _LEAST_LOG
        return Table(masses, logs, values)

    def rows(self, start: int, count: int) -> "Table":
        return Table(self.masses[start : start + count], self.logs[start : start + count], self.values)


def sums(tables: Sequence[Table], tolerance: float, *, in_floats: bool, bends: bool) -> list[arb]:
    """Σ pₖ log(p/pₖ), pV₁₁, pV₂₂, and with `bends` pVᵢⱼ² for `PAIRS`. Only floats are used if `in_floats`."""
    side, rounded = _COARSE_SIDE if in_floats else _FINE_SIDE, [table.rounded() for table in tables]
    corners = list(product(*(range(0, len(table.masses), side) for table in tables)))
    tiles = [_Tile(rounded, corner, side, tolerance / len(corners), bends=bends) for corner in corners]
    totals, allowed = np.full(6 if bends else 3, arb(0)), inf if in_floats else tolerance
    for tile in progress(sorted(tiles, key=lambda each: each.errors[0]), "ψ of pairs"):
        allowed -= tile.errors[0]
        if allowed > 0:
            totals += [arb(total, error) for total, error in zip(tile.sums, tile.errors, strict=False)]
        else:
            across, down = (table.rows(start, side) for table, start in zip(tables, tile.corner, strict=True))
            totals += _tile_sums(across, down, tile.leader, bends)
    return list(totals)


class _Tile:
    """The sums in float64 with their errors, which are the sums themselves if those are negligible."""

    def __init__(self, tables: Sequence[Table], corner: tuple[int, ...], side: int, negligible: float, *, bends: bool):
        across, down = (table.rows(start, side) for table, start in zip(tables, corner, strict=True))
        masses = across.masses.sum(axis=0) * down.masses.sum(axis=0)
        self.corner, self.leader = corner, int(masses.argmax())
        masses[self.leader] = 0
        rest = float(masses.sum())
        if _MOST_LOG * rest < negligible:
            self.sums, self.errors = [0.0] * (6 if bends else 3), [_MOST_LOG * rest + _RAISED] * 6
            return
        self.sums = list(map(float, _tile_sums(across, down, self.leader, bends)))
        rounding = 4 * _UNIT * (len(across.masses) + len(down.masses) + 2 * len(masses) + 30)
        # Each logarithm is at most 0, and p log(p/p_leader) is the entropy less the other terms.
        depth = -float(_weighted_logs(across, down, self.leader, +1))
        self.errors = [rounding * (self.sums[0] + 2 * depth + rest) + _RAISED, *[rounding * rest + _RAISED] * 5]


def _weighted_logs(across: Table, down: Table, leader: int, sign: int) -> Any:
    """The sum of pₖ (log p_leader ± log pₖ) over the nodes and the other atoms."""
    (a, first), (b, second) = (
        (table.masses.sum(axis=0), (table.masses * (table.logs[:, [leader]] + sign * table.logs)).sum(axis=0))
        for table in (across, down)
    )
    terms = a * second + b * first
    return terms[:leader].sum() + terms[leader + 1 :].sum()


def _tile_sums(across: Table, down: Table, leader: int, bends: bool) -> list[Any]:
    multiply, log1p = (_product, np.log1p) if across.masses.dtype == object else (np.matmul, _log1p)
    others = np.arange(len(across.values)) != leader
    left, right = across.masses[:, others], down.masses[:, others].T
    offsets = [table.values[others] - table.values[leader] for table in (across, down)]
    lead, rest = np.outer(across.masses[:, leader], down.masses[:, leader]), multiply(left, right)
    p, firsts = lead + rest, [multiply(left * offset, right) for offset in offsets]
    means, masses = [first / p for first in firsts], left.sum(axis=0) * right.sum(axis=1)
    found = [_dot(p, log1p(rest / lead)) + _weighted_logs(across, down, leader, -1)]
    found += [(masses * d * d).sum() - _dot(first, mean) for d, first, mean in zip(offsets, firsts, means, strict=True)]
    for i, j in PAIRS if bends else ():
        spread = multiply(left * (offsets[i] * offsets[j]), right) - firsts[i] * means[j]
        found.append(_dot(spread, spread / p))
    return found


def _dot(first: Any, second: Any) -> Any:
    """Row by row, so that rounding grows with the sides and not with the area."""
    return (first * second).sum(axis=1).sum()


def _product(left: Any, right: Any) -> Any:
    entries = (arb_mat(left.tolist()) * arb_mat(right.tolist())).entries()
    return np.fromiter(entries, dtype=object, count=len(entries)).reshape(len(left), -1)


def _log1p(x: Any) -> Any:
    """log(1 + x) for x ≥ 0 within 60u of itself, by IEEE operations alone: numpy promises nothing of its logarithm."""
    mantissa, exponent = np.frexp(1 + x)
    is_small, centre = x < 0.4, 0.7071067811865476
    ratio = np.where(is_small, x / (2 + x), (mantissa - centre) / (mantissa + centre))
    series = np.polynomial.polynomial.polyval(ratio * ratio, [2 / k for k in range(1, 23, 2)])
    return ratio * series + np.where(is_small, 0, (exponent - 0.5) * 0.6931471805599453)
