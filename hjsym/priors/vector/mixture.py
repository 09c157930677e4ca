"""The one exact form of a vector prior that ψ is computed from: an atom plus an independent centred Gaussian."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from hjsym.errors import LimitError
from hjsym.numeric.matrices import Array, pivoted, to_fractions

MAX_ATOMS = 256
MAX_SPAN = 3

Vector: TypeAlias = tuple[Fraction, ...]
Matrix: TypeAlias = tuple[Vector, ...]

_NODES_ON_AXIS = 100  # about what twelve digits take


def frozen(array: Array) -> Matrix:
    return tuple(map(tuple, to_fractions(array).tolist()))


class AtomSpan(NamedTuple):
    """Each atom is the first one plus `basis` times its row of `labels`, which spread over exactly 1 on each axis."""

    basis: Array
    labels: Array


@dataclass(frozen=True)
class Mixture:
    """Distinct `atoms` with positive weights, in increasing order, and the `covariance` of the Gaussian."""

    atoms: tuple[tuple[Vector, Fraction], ...]
    covariance: Matrix

    @classmethod
    def of(cls, atoms: Iterable[tuple[Sequence[Fraction], Fraction]], covariance: Array | None = None) -> Self:
        merged: dict[Vector, Fraction] = defaultdict(Fraction)
        for atom, weight in atoms:
            merged[tuple(atom)] += weight
        kept = tuple(sorted(item for item in merged.items() if item[1]))
        _check_count(len(kept))
        rank = len(kept[0][0])
        return cls(kept, frozen(np.zeros((rank, rank), dtype=int) if covariance is None else covariance))

    @classmethod
    def centred_gaussian(cls, covariance: Any) -> Self:
        return cls.of([([Fraction(0)] * len(covariance), Fraction(1))], to_fractions(covariance))

    @classmethod
    def product(cls, factors: Sequence["Mixture"]) -> Self:
        """The law of independent blocks of coordinates."""
        _check_count(prod(len(factor.atoms) for factor in factors))
        choices = product(*(factor.atoms for factor in factors))
        atoms = (([x for atom, _ in each for x in atom], prod(w for _, w in each)) for each in choices)
        return cls.of(atoms, block_diagonal([factor.gaussian for factor in factors]))  # type: ignore[arg-type]

    @cached_property
    def weights(self) -> Array:
        return to_fractions([weight for _, weight in self.atoms])

    @cached_property
    def points(self) -> Array:
        return to_fractions([atom for atom, _ in self.atoms])

    @cached_property
    def gaussian(self) -> Array:
        return to_fractions(self.covariance)

    @cached_property
    def mean(self) -> Array:
        return to_fractions(self.weights @ self.points)

    @cached_property
    def second_moment(self) -> Array:
        return to_fractions(self.points.T * self.weights @ self.points + self.gaussian)

    @cached_property
    def span(self) -> AtomSpan:
        """Coordinates in which the atoms are uncorrelated. It refuses atoms that span too many dimensions."""
        centred = self.points - self.mean
        lower, _, pivots, _ = pivoted(to_fractions(centred.T * self.weights @ centred))
        if len(pivots) > MAX_SPAN:
            cost = f"each value of ψ would take about {_NODES_ON_AXIS}^{len(pivots)} nodes, and a solve takes hundreds"
            raise LimitError(f"the atoms span {len(pivots)} dimensions, so {cost}; {BEYOND}")
        labels = solved(lower[pivots], (self.points - self.points[0])[:, pivots].T).T
        ranges = np.array([max(axis) - min(axis) for axis in labels.T], dtype=object)
        return AtomSpan(lower * ranges, labels / ranges)


BEYOND = (
    f"let the atoms span at most {MAX_SPAN} dimensions, or take Gaussian priors, a product with a diagonal h, or equal "
    "communities with h a multiple of the identity"
)


def _check_count(count: int) -> None:
    if count > MAX_ATOMS:
        rule = f"each costs a pass over the grid, and at most {MAX_ATOMS} are summed"
        raise LimitError(f"the prior has {count:,} atoms: {rule}; merge some, or take a product with a diagonal h")


def solved(lower: Array, columns: Array) -> Array:
    """lower⁻¹ · columns in fractions, for a unit lower triangular matrix."""
    found = columns.copy()
    for i in range(1, len(lower)):
        found[i] = found[i] - lower[i, :i] @ found[:i]
    return found


def block_diagonal(blocks: Sequence[Array]) -> Array:
    size = sum(map(len, blocks))
    matrix, start = np.full((size, size), Fraction(0)), 0
    for block in blocks:
        matrix[start : start + len(block), start : start + len(block)] = block
        start += len(block)
    return matrix
