"""One exact representation for every prior: a finite mixture of atoms, Gaussians and uniform pieces."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import comb, prod
from typing import NamedTuple, Self

from flint import fmpq

from hjsym.numeric.exact import spell

ZERO, ONE = Fraction(0), Fraction(1)


def normal_moment(order: int) -> int:
    return 0 if order % 2 else prod(range(1, order, 2))


class Piece(NamedTuple):
    """N(centre, variance), or the uniform law on centre ± radius, or an atom if both are 0."""

    centre: Fraction
    variance: Fraction = ZERO
    radius: Fraction = ZERO
    weight: Fraction = ONE

    @property
    def is_atom(self) -> bool:
        return not (self.variance or self.radius)

    def moment(self, order: int) -> Fraction:
        if not self.centre:
            return ZERO if order % 2 else self.central(order)
        terms = (comb(order, k) * self.centre ** (order - k) * self.central(k) for k in range(0, order + 1, 2))
        return sum(terms, ZERO)

    def central(self, order: int) -> Fraction:
        """A central moment of even order."""
        return self.radius**order / (order + 1) if self.radius else normal_moment(order) * self.variance ** (order // 2)

    def __str__(self) -> str:
        if self.radius:
            return f"uniform({spell(self.centre - self.radius)}, {spell(self.centre + self.radius)})"
        return f"gaussian({spell(self.centre)}, {spell(self.variance)})" if self.variance else spell(self.centre)


@dataclass(frozen=True)
class Law:
    """Distinct pieces of positive weight, in increasing order of their centres."""

    pieces: tuple[Piece, ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        sample = self.pieces[:: 1 + len(self.pieces) // 16]  # a Fraction's own hash costs a modular inverse
        return hash(tuple(number.as_integer_ratio() for piece in sample for number in piece))

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> Self:
        merged: dict[tuple[tuple[int, int], ...], Piece] = {}
        for piece in pieces:
            shape = tuple(map(Fraction.as_integer_ratio, piece[:3]))
            merged[shape] = piece._replace(weight=piece.weight + merged[shape].weight) if shape in merged else piece
        return cls(tuple(sorted(piece for piece in merged.values() if piece.weight)))

    def mapped(self, factor: Fraction, offset: Fraction) -> Self:
        """The law of factor·X + offset."""
        pieces = (
            Piece(factor * c + offset, v and factor**2 * v, r and abs(factor) * r, w) for c, v, r, w in self.pieces
        )
        return type(self)(tuple(pieces)) if factor > 0 else self.of(pieces)

    def moment(self, order: int) -> Fraction:
        known = self._moments
        if order not in known:
            of_atoms = sum((weight * value**order for value, weight in self._atoms), fmpq())
            others = (piece.weight * piece.moment(order) for piece in self.continuous)
            known[order] = sum(others, Fraction(int(of_atoms.p), int(of_atoms.q)))
        return known[order]

    @cached_property
    def _atoms(self) -> list[tuple[fmpq, fmpq]]:
        """In flint's rationals, which are ten times as fast as Python's."""
        atoms = (piece for piece in self.pieces if piece.is_atom)
        return [(fmpq(*x.as_integer_ratio()), fmpq(*w.as_integer_ratio())) for x, _, _, w in atoms]

    @cached_property
    def _moments(self) -> dict[int, Fraction]:
        return {}

    @cached_property
    def variance(self) -> Fraction:
        return self.moment(2) - self.moment(1) ** 2

    @cached_property
    def centred(self) -> "Law":
        """The law of X − E X. It has the same information, and ψ less h (E X)²."""
        mean = self.moment(1)
        return Law(tuple(Piece(c - mean, v, r, w) for c, v, r, w in self.pieces)) if mean else self

    @cached_property
    def is_even(self) -> bool:
        return not self.moment(1) and self.is_symmetric

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether X − E X is even."""
        ends = self.pieces[0].centre + self.pieces[-1].centre
        if ends != 2 * self.moment(1):
            return False
        return sorted(Piece(ends - c, v, r, w) for c, v, r, w in reversed(self.pieces)) == list(self.pieces)

    @cached_property
    def is_atomic(self) -> bool:
        return all(piece.is_atom for piece in self.pieces)

    @cached_property
    def continuous(self) -> tuple[Piece, ...]:
        return tuple(piece for piece in self.pieces if not piece.is_atom)

    @cached_property
    def has_uniform(self) -> bool:
        return any(piece.radius for piece in self.pieces)

    @cached_property
    def is_gaussian(self) -> bool:
        """Whether it is one Gaussian or one atom, so that ψ has a closed form."""
        return len(self.pieces) == 1 and not self.has_uniform

    @cached_property
    def widest(self) -> Fraction:
        """The largest variance of a Gaussian piece; 0 if and only if the support is bounded."""
        return max((piece.variance for piece in self.continuous), default=ZERO)

    @cached_property
    def hull(self) -> tuple[Fraction, Fraction]:
        """The ends of the support, with each Gaussian shrunk to its centre."""
        ends = [self.pieces[0].centre, self.pieces[-1].centre]
        ends += [end for c, _, r, _ in self.continuous if r for end in (c - r, c + r)]
        return min(ends), max(ends)

    @cached_property
    def diameter(self) -> Fraction:
        return self.hull[1] - self.hull[0]

    @cached_property
    def size(self) -> Fraction:
        """The scale of X², after centring."""
        return self.diameter**2 + self.widest

    @cached_property
    def gap(self) -> Fraction:
        """The least distance between two centres."""
        return min((right.centre - left.centre for left, right in pairwise(self.pieces)), default=ZERO)

    @cached_property
    def heaviest(self) -> Fraction:
        return max(piece.weight for piece in self.pieces)

    @cached_property
    def lightest(self) -> Fraction:
        return min(piece.weight for piece in self.pieces)

    def __str__(self) -> str:
        if len(self.pieces) == 1 and not self.is_atomic:
            return str(self.pieces[0])
        entries = ", ".join(f"{piece}:{spell(piece.weight)}" for piece in self.pieces)
        return f"{'discrete' if self.is_atomic else 'mixture'}({entries})"
