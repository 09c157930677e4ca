"""Exact positive semidefinite Gram matrices, from Clarabel's approximate ones.

A tight inequality has no positive definite solution, so rounding alone leaves the cone. An interior-point method ends
inside the face that holds the solutions; its range is read off as a rational subspace, and the problem is solved
again in that face until rounding succeeds.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any, NamedTuple, TypeAlias

import clarabel
import numpy as np
from scipy import linalg, sparse

from hjsym.calculus.kernel.scalars import Rational, Scalar
from hjsym.certificates.algebra import Algebra, Square, Terms, Vector
from hjsym.certificates.blocks import Block
from hjsym.certificates.linear import Equations

Line: TypeAlias = dict[int, Rational]
"""A sparse vector."""

MAX_REDUCTIONS = 4


_DENOMINATORS = (1, 2, 4, 12, 48, 240, 2**12, 2**18, 2**26)


class Face(NamedTuple):
    """The squares of combinations of `basis`, which is written in the members of the block numbered `block`."""

    block: int
    basis: list[Line]
    gram: dict[tuple[int, int], Line]

    def within(self, lines: Sequence[Line]) -> "Face":
        def entry(first: Line, second: Line) -> Line:
            return _sum((a * b, self.gram[min(i, j), max(i, j)]) for i, a in first.items() for j, b in second.items())

        gram = {(i, j): entry(a, b) for (i, a), (j, b) in combinations_with_replacement(enumerate(lines), 2)}
        return Face(self.block, [self.lifted(line) for line in lines], gram)

    def keeping(self, places: Sequence[int]) -> "Face":
        pairs = combinations_with_replacement(enumerate(places), 2)
        return Face(self.block, [self.basis[p] for p in places], {(i, j): self.gram[p, q] for (i, p), (j, q) in pairs})

    def lifted(self, line: Line) -> Line:
        return _sum((value, self.basis[place]) for place, value in line.items())


def _sum(terms: Iterator[tuple[Rational, Line]]) -> Line:
    total: Line = defaultdict(int)
    for factor, line in terms:
        for key, value in line.items():
            total[key] += factor * value
    return {key: value for key, value in total.items() if value}


class Program:
    def __init__(self, algebra: Algebra, target: Vector, blocks: Sequence[Block]) -> None:
        self.algebra, self.blocks = algebra, blocks
        rows: dict[object, int] = {}

        def line(entry: Vector) -> Line:
            return {rows.setdefault(key, len(rows)): value for key, value in entry.items()}

        self.scale = Fraction(max(map(abs, target.values())))
        self.target: Line = {row: value / self.scale for row, value in line(target).items()}
        self.faces = [
            Face(number, [{k: 1} for k in range(len(block.members))], {p: line(e) for p, e in block.gram.items()})
            for number, block in enumerate(blocks)
        ]

    def solve(self) -> Terms:
        """The least trace picks out few members, and the middle of what they allow is the easiest to round."""
        faces = self._pruned(self.faces)
        if not faces:
            return []
        if len(faces) < 4 and (found := self._exact(faces, None, 0)):
            return found
        if (least := self._numerical(faces, None)) is None:
            return []
        diagonals = [np.diag(matrix) for matrix in least]
        trace, tried = sum(map(sum, diagonals)), []
        for threshold in (1e-4, 1e-7, -1):
            kept = [np.flatnonzero(diagonal > threshold * trace).tolist() for diagonal in diagonals]
            if kept not in tried:
                tried.append(kept)
                narrow = [face.keeping(places) for face, places in zip(faces, kept, strict=True)]
                if found := self._exact(narrow, 2 * trace, MAX_REDUCTIONS):
                    return found
        return []

    def _pruned(self, faces: Sequence[Face]) -> list[Face]:
        """Without the members whose square has a term that nothing cancels; empty if the target is out of reach."""
        while True:
            signs: set[tuple[int, bool]] = set()
            for (i, j), entry in (item for face in faces for item in face.gram.items()):
                signs.update((row, (value > 0) ^ flip) for row, value in entry.items() for flip in {False, i != j})
            if any((row, value > 0) not in signs for row, value in self.target.items()):
                return []
            kept = [[k for k in range(len(face.basis)) if self._can_cancel(face.gram[k, k], signs)] for face in faces]
            if all(0 < len(places) == len(face.basis) for face, places in zip(faces, kept, strict=True)):
                return list(faces)
            faces = [face.keeping(places) for face, places in zip(faces, kept, strict=True) if places]

    def _can_cancel(self, square: Line, signs: set[tuple[int, bool]]) -> bool:
        return bool(square) and all(row in self.target or (row, value < 0) in signs for row, value in square.items())

    def _exact(self, faces: Sequence[Face], trace: float | None, reductions: int) -> Terms | None:
        faces = self._pruned(faces)
        columns = [e if i == j else _sum(iter([(2, e)])) for face in faces for (i, j), e in face.gram.items()]
        self.algebra.spend(len(columns) * (5 + len(columns) // 20))
        if not faces:
            return None
        equations = Equations(columns, self.target)
        if not equations.is_solvable:
            return None
        if found := self._factored(faces, equations.solution()):
            return found
        if trace is None or (matrices := self._numerical(faces, trace)) is None:
            return None
        guess = [matrix[pair] for face, matrix in zip(faces, matrices, strict=True) for pair in face.gram]
        for denominator in _DENOMINATORS:
            unit = 1 / (self.scale * denominator) if 1 <= self.scale <= 1000 else Fraction(1, denominator)
            if found := self._factored(faces, equations.solution([round(value / unit) * unit for value in guess])):
                return found
        for ranges in _ranges(matrices) if reductions else ():
            smaller = [face.within(lines) for face, lines in zip(faces, ranges, strict=True)]
            if found := self._exact(smaller, 2 * trace, reductions - 1):
                return found
        return None

    def _factored(self, faces: Sequence[Face], entries: list[Fraction] | None) -> Terms | None:
        values, found = iter(entries or ()), []
        for face in faces:
            squares = ldl({pair: next(values) for pair in face.gram}, len(face.basis))
            if squares is None:
                return None
            kind, members, _ = self.blocks[face.block]
            for weight, line in squares:
                body = tuple(
                    (members[k][0].times(value), members[k][1]) for k, value in sorted(face.lifted(line).items())
                )
                found.append((Scalar.number(weight * self.scale), Square(kind.weight, kind.scope, kind.centring, body)))
        return found

    def _numerical(self, faces: Sequence[Face], trace: float | None) -> list[Any] | None:
        """Gram matrices of the least trace, or with a bound on the trace those in the middle of the feasible set."""
        sizes = [len(face.basis) for face in faces]
        places = [(k, i, j) for k, size in enumerate(sizes) for j in range(size) for i in range(j + 1)]
        rows = {row: k for k, row in enumerate({row for face in faces for e in face.gram.values() for row in e})}
        self.algebra.spend(300 + 10 * len(places) + sum(size**6 for size in sizes) // 40_000 + len(rows) ** 3 // 8000)
        # Clarabel takes the upper triangle by columns, with √2 on each entry off the diagonal.
        scales = np.array([1 if i == j else np.sqrt(2) for _, i, j in places])
        entries = [
            (float(v), rows[row], c) for c, (k, i, j) in enumerate(places) for row, v in faces[k].gram[i, j].items()
        ]
        values, *where = zip(*entries, strict=True)
        equalities = sparse.csc_array((values * scales[list(where[1])], tuple(where)), shape=(len(rows), len(places)))
        diagonal = np.array([1 + i / 100 + k / 1000 if i == j else 0 for k, i, j in places])
        wanted = [float(self.target.get(row, 0)) for row in rows]
        solution = _clarabel(equalities, wanted, sizes, diagonal, trace)
        if solution is None:
            return None
        matrices = [np.zeros((size, size)) for size in sizes]
        for (k, i, j), value in zip(places, solution / scales, strict=True):
            matrices[k][i, j] = matrices[k][j, i] = value
        return matrices


def _clarabel(equalities: Any, wanted: list[float], sizes: list[int], cost: Any, bound: float | None) -> Any:
    count = equalities.shape[1]
    matrix, sides = [equalities, -sparse.eye_array(count)], [wanted, np.zeros(count)]
    cones = [clarabel.ZeroConeT(len(wanted)), *map(clarabel.PSDTriangleConeT, sizes)]
    if bound is not None:
        matrix, sides = [*matrix, sparse.csc_array([cost])], [*sides, [bound]]
        cones.append(clarabel.NonnegativeConeT(1))
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, 40, 1
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    problem = (cost * (bound is None), sparse.csc_matrix(sparse.vstack(matrix)), np.concatenate(sides))
    solution = np.array(clarabel.DefaultSolver(sparse.csc_matrix((count, count)), *problem, cones, settings).solve().x)
    residual = abs(equalities @ solution - wanted).max()
    return solution if residual < 1e-5 else None


def _ranges(matrices: Sequence[Any]) -> Iterator[list[list[Line]]]:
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


def ldl(matrix: dict[tuple[int, int], Fraction], size: int) -> list[tuple[Fraction, Line]] | None:
    """The upper triangle `matrix` as Σ weight · line · lineᵀ with positive weights; None if there is no such sum."""
    rest, squares = dict(matrix), []
    for i in range(size):
        row = {j: rest[i, j] for j in range(i, size) if rest[i, j]}
        if row and rest[i, i] <= 0:
            return None
        if row:
            line: Line = {j: value / row[i] for j, value in row.items()}
            squares.append((row[i], line))
            for j, k in combinations_with_replacement(row, 2):
                rest[j, k] -= row[j] * line[k]
    return squares
