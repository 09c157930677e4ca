"""Exact positive semidefinite Gram matrices, from Clarabel's approximate ones.

A tight inequality has no positive definite solution, so rounding alone leaves the cone. An interior-point method ends
inside the face that holds the solutions; its range is read off as a rational subspace, and the problem is solved
again in that face until rounding succeeds.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from hjsym.certificates.algebra import Algebra, Square, Terms, Vector, largest
from hjsym.certificates.blocks import Block
from hjsym.certificates.linear import ExactSystem
from hjsym.certificates.numerical import Gram, Line, Relaxation, ranges
from hjsym.checker.coefficients import Rational, Scalar

MAX_REDUCTIONS = 4
MAX_SPREAD = 10**12  # beyond it, floats cannot tell the small entries of a Gram matrix from 0


_FEW_BLOCKS = 3  # with so few, the equations often fix the matrices, whatever the size of their entries
_DENOMINATORS = (1, 2, 4, 12, 48, 240, 2**12, 2**18, 2**26)


class Face(NamedTuple):
    """The squares of combinations of `basis`, which is written in the members of the block numbered `block`."""

    block: int
    basis: list[Line]
    gram: Gram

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

        self.scale = largest(target.values())
        self.target: Line = {row: value / self.scale for row, value in line(target).items()}
        self.faces = [
            Face(number, [{k: 1} for k in range(len(block.members))], {p: line(e) for p, e in block.gram.items()})
            for number, block in enumerate(blocks)
        ]

    def solve(self) -> Terms:
        """The least trace picks out few members, and the middle of what they allow is the easiest to round."""
        faces = self._pruned(self.faces)
        sizes = (largest([value]) for face in faces for entry in face.gram.values() for value in entry.values())
        if not faces or not all(1 / MAX_SPREAD < size < MAX_SPREAD for size in sizes):
            return []
        if len(faces) <= _FEW_BLOCKS and (found := self._exact(faces, None, 0)):
            return found
        if (least := self._relaxation(faces).least()) is None:
            return []
        diagonals = [np.diag(matrix) for matrix in least]
        trace, tried = sum(map(sum, diagonals)), []
        for threshold in (1e-4, 1e-6, -1):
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
        equations = ExactSystem(columns, self.target)
        if not equations.is_solvable:
            return None
        if found := self._factored(faces, equations.solution()):
            return found
        if trace is None or (matrices := self._relaxation(faces).deepest(trace)) is None:
            return None
        guess = [matrix[pair] for face, matrix in zip(faces, matrices, strict=True) for pair in face.gram]
        for denominator in _DENOMINATORS:
            # In a claim with small whole coefficients, round in its own units.
            unit = 1 / (self.scale * denominator) if 1 <= self.scale <= 1000 else Fraction(1, denominator)
            if found := self._factored(faces, equations.solution([round(value / unit) * unit for value in guess])):
                return found
        for spans in ranges(matrices) if reductions else ():
            smaller = [face.within(lines) for face, lines in zip(faces, spans, strict=True)]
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

    def _relaxation(self, faces: Sequence[Face]) -> Relaxation:
        sizes = [len(face.basis) for face in faces]
        unknowns = sum(len(face.gram) for face in faces)
        rows = len({row for face in faces for entry in face.gram.values() for row in entry})
        factorisations = sum(size**6 for size in sizes) // 40_000 + rows**2 * (rows + unknowns) // 30_000
        self.algebra.spend(400 + 10 * unknowns + factorisations)
        return Relaxation([face.gram for face in faces], sizes, self.target)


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
