"""The floating-point half of the semidefinite search: Clarabel's matrices, and rational guesses at their ranges."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import clarabel
import numpy as np
from scipy import linalg, sparse

from hjsym.checker.coefficients import Rational

Line: TypeAlias = dict[int, Rational]
"""A sparse vector."""
Gram: TypeAlias = dict[tuple[int, int], Line]
"""For i ≤ j, what the entry (i, j) of a matrix adds to each equation."""

_SLACK = 1e-7


class Relaxation:
    """Σ ⟨gram, matrix⟩ = target. A tight claim has no positive definite solution, on which an interior-point method
    relies, so the eigenvalues are bounded below by a number that may be negative."""

    def __init__(self, grams: Sequence[Gram], sizes: Sequence[int], target: Mapping[int, Rational]) -> None:
        self.sizes = sizes
        # Clarabel takes the upper triangle by columns, with √2 on each entry off the diagonal.
        self.places = [(k, i, j) for k, size in enumerate(sizes) for j in range(size) for i in range(j + 1)]
        self.identity = np.array([float(i == j) for _, i, j in self.places])
        self.scales = np.where(self.identity, 1, np.sqrt(2))
        keys = dict.fromkeys(row for gram in grams for entry in gram.values() for row in entry)
        rows = {row: number for number, row in enumerate(keys)}
        self.equations = np.zeros((len(rows), len(self.places)))
        for column, (k, i, j) in enumerate(self.places):
            for row, value in grams[k][i, j].items():
                self.equations[rows[row], column] = value * self.scales[column]
        self.sides = np.array([float(target.get(row, 0)) for row in rows])

    def least(self) -> list[Any] | None:
        """Matrices of least trace. Unequal costs break ties, which would spread the weight over more members."""
        costs = self.identity * np.array([1 + i / 100 + k / 1000 for k, i, _ in self.places])
        return self._solve(np.append(costs, 0), [*np.zeros(len(costs)), -1], _SLACK, -_SLACK)

    def deepest(self, trace: float) -> list[Any] | None:
        """Matrices of at most this trace with the greatest least eigenvalue, and among them of the greatest rank."""
        return self._solve(np.append(0 * self.identity, -1), [*self.identity, 0], trace, -100 * _SLACK)

    def _solve(self, costs: Any, bounded: list[float], bound: float, floor: float) -> list[Any] | None:
        """The unknowns are the entries and a lower bound on the eigenvalues, with `bounded` · unknowns ≤ `bound`."""
        triangle, order = linalg.qr(self.equations.T, mode="r", pivoting=True)
        independent = np.sort(order[: np.count_nonzero(abs(triangle.diagonal()) > 1e-10 * abs(triangle[0, 0]))])
        count = len(self.places)
        matrix = sparse.vstack(
            [
                sparse.csc_array(np.pad(self.equations[independent], ((0, 0), (0, 1)))),
                sparse.csc_array([bounded]),
                sparse.hstack([-sparse.eye_array(count), sparse.csc_array(self.identity[:, None])]),
            ]
        )
        sides = np.concatenate([self.sides[independent], [bound], np.zeros(count)])
        cones = [clarabel.ZeroConeT(len(independent)), clarabel.NonnegativeConeT(1)]
        cones += map(clarabel.PSDTriangleConeT, self.sizes)
        problem = sparse.csc_matrix((count + 1, count + 1)), costs, sparse.csc_matrix(matrix), sides, cones
        *entries, eigenvalue = clarabel.DefaultSolver(*problem, _settings()).solve().x
        if not (abs(self.equations @ entries - self.sides).max() < 1e-4 and eigenvalue > floor - 1e-5):
            return None
        matrices = [np.zeros((size, size)) for size in self.sizes]
        for (k, i, j), value in zip(self.places, entries / self.scales, strict=True):
            matrices[k][i, j] = matrices[k][j, i] = value
        return matrices


def _settings() -> Any:
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, 40, 1
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    return settings


def ranges(matrices: Sequence[Any]) -> Iterator[list[list[Line]]]:
    """Guesses at a rational basis of the range of each matrix, the likeliest first."""
    spectra = [np.linalg.eigh(matrix) for matrix in matrices]
    values = np.sort(np.concatenate([spectrum.eigenvalues for spectrum in spectra]))
    values = np.maximum(values, 1e-10 * values[-1])
    gaps = values[1:] / values[:-1]
    tried = []
    for place in (place for place in np.argsort(-gaps)[:2] if gaps[place] > 30):
        for tolerance in (1e-2, 1e-4, 1e-6):
            guess = [_rational_span(vectors[:, own > values[place]].T, tolerance) for own, vectors in spectra]
            if guess not in tried:
                tried.append(guess)
                yield guess


def _rational_span(rows: Any, tolerance: float) -> list[Line]:
    if not len(rows):
        return []
    pivots = np.sort(linalg.qr(rows, pivoting=True)[2][: len(rows)])
    echelon = np.linalg.solve(rows[:, pivots], rows)
    return [
        {k: near for k, value in enumerate(row) if (near := _simplest(value, tolerance))} for row in echelon.tolist()
    ]


def _simplest(value: float, tolerance: float) -> Fraction:
    candidates = (Fraction(value).limit_denominator(2**bits) for bits in range(40))
    return next(near for near in candidates if abs(near - value) <= tolerance)
