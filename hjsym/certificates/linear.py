"""The target as a nonnegative combination of columns. Floats choose the columns, and rationals weigh them."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

from hjsym.certificates.algebra import Vector, largest
from hjsym.certificates.columns import SquareColumn
from hjsym.checker.coefficients import Rational

Row = TypeVar("Row", bound=Hashable)
Combination: TypeAlias = list[tuple[Fraction, SquareColumn]]

_MAX_EXCHANGES = 8
_MAX_SPREAD = 10**8
_HIGHS = {"primal_feasibility_tolerance": 1e-10, "maxiter": 20_000}


def by_inspection(target: Vector, columns: Sequence[SquareColumn]) -> Combination | None:
    """The target as columns that have no term in common, which needs no solver."""
    rest, chosen = dict(target), []
    for column in sorted(columns, key=lambda column: (-len(column.value), column.length)):
        if column.value.keys() <= rest.keys():
            ratios = {Fraction(rest[key]) / value for key, value in column.value.items()}
            if len(ratios) == 1 and (ratio := ratios.pop()) > 0:
                chosen.append((ratio, column))
                rest = {key: value for key, value in rest.items() if key not in column.value}
    return None if rest else chosen


def useful(target: Vector, columns: Sequence[SquareColumn]) -> list[SquareColumn]:
    """Without the columns that have a term which nothing can cancel; empty if a term of the target is out of reach."""
    while True:
        signs = {(key, value > 0) for column in columns for key, value in column.value.items()}
        if any((key, value > 0) not in signs for key, value in target.items()):
            return []
        kept = [c for c in columns if all(key in target or (key, v < 0) in signs for key, v in c.value.items())]
        if len(kept) == len(columns):
            return kept
        columns = kept


def by_programming(target: Vector, columns: Sequence[SquareColumn]) -> Combination | None:
    """A vertex of the linear program, which is then solved without each of its columns in search of a shorter one."""
    import numpy as np
    from scipy.optimize import linprog

    matrix, wanted = floats([column.value for column in columns], target)
    lengths = np.array([column.length for column in columns])

    def vertex(costs: Any, banned: list[int]) -> dict[int, Fraction] | None:
        bounds = np.tile([0, np.inf], (len(columns), 1))
        bounds[banned] = 0
        result = linprog(costs, A_eq=matrix, b_eq=wanted, bounds=bounds, method="highs-ds", options=_HIGHS)
        places = np.flatnonzero(result.x > 0).tolist() if result.success else []
        weights = ExactSystem([columns[place].value for place in places], target).solution() if places else None
        return {p: w for p, w in zip(places, weights, strict=True) if w} if weights and min(weights) >= 0 else None

    starts = [vertex(lengths, []), vertex(lengths / abs(matrix).sum(axis=0), [])]
    if not (best := min(filter(None, starts), key=lambda found: lengths[list(found)].sum(), default=None)):
        return None
    tried, banned = set[int](), list[int]()
    while len(best) > 1 and len(tried) < _MAX_EXCHANGES and (untried := best.keys() - tried):
        tried.add(longest := max(untried, key=lambda place: (lengths[place], place)))
        costs = lengths.copy()
        costs[list(best)] /= 2
        if (other := vertex(costs, [*banned, longest])) and lengths[list(other)].sum() < lengths[list(best)].sum():
            best, banned = other, [*banned, longest]
    return [(weight, columns[place]) for place, weight in best.items()]


def floats(columns: Sequence[Mapping[Row, Rational]], target: Mapping[Row, Rational]) -> tuple[Any, Any]:
    """The sparse matrix with each column scaled to a largest entry of 1, and the right-hand side likewise."""
    from scipy.sparse import csc_array

    rows: dict[Row, int] = {}
    entries = []
    # Terms far smaller than the others would fall under the solver's tolerance, so each gets a unit of its own.
    least = largest(target.values()) / _MAX_SPREAD
    units = {key: abs(Fraction(value)) for key, value in target.items()}
    units = units if min(units.values()) < least else {}
    for place, given in enumerate([*columns, target]):
        column = {key: value / units[key] if key in units else value for key, value in given.items()}
        size = largest(column.values())
        entries += [(float(value / size), rows.setdefault(key, len(rows)), place) for key, value in column.items()]
    values, *places = zip(*entries, strict=True)
    whole = csc_array((values, tuple(places)))
    return whole[:, :-1], whole[:, [-1]].toarray().ravel()


class ExactSystem:
    """Σ x[j] · columns[j] = target, in exact echelon form. Earlier columns are solved for, and later ones are free."""

    def __init__(self, columns: Sequence[Mapping[Row, Rational]], target: Mapping[Row, Rational]) -> None:
        from flint import fmpq, fmpq_mat

        keys = dict.fromkeys(key for column in (*columns, target) for key in column)
        rows = {key: row for row, key in enumerate(keys)}
        matrix = fmpq_mat(len(rows), len(columns) + 1)
        for place, column in enumerate([*columns, target]):
            for key, value in column.items():
                matrix[rows[key], place] = fmpq(value.numerator, value.denominator)
        self._echelon, rank = matrix.rref()
        self._size = len(columns)
        self._pivots: list[int] = []
        for row in range(rank):
            start = self._pivots[-1] + 1 if row else 0
            self._pivots.append(next(j for j in range(start, self._size + 1) if self._echelon[row, j]))
        self.is_solvable = self._size not in self._pivots

    def solution(self, guess: Sequence[Fraction] = ()) -> list[Fraction] | None:
        """The solution whose free unknowns are those of `guess`, or 0."""
        from flint import fmpq, fmpq_mat

        if not self.is_solvable:
            return None
        values = list(guess) or [Fraction(0)] * self._size
        for pivot in self._pivots:
            values[pivot] = Fraction(0)
        solved = self._echelon * fmpq_mat(self._size + 1, 1, [*(fmpq(-v.numerator, v.denominator) for v in values), 1])
        for row, pivot in enumerate(self._pivots):
            values[pivot] = Fraction(int(solved[row, 0].p), int(solved[row, 0].q))
        return values
