"""Gram blocks for the semidefinite program.

A function of independent replicas is an orthogonal sum of parts, each centred in every label that it has. So nothing
is lost by giving each number of labels a block of its own, and the blocks stay small.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, islice, product
from typing import NamedTuple, TypeAlias

from hjsym.calculus.labelling import connected
from hjsym.certificates.algebra import (
    EVERYTHING,
    Averaging,
    Centring,
    Degree,
    Flag,
    Prefactor,
    Vector,
    combined,
    degree,
    scalar_of,
    vector,
)
from hjsym.certificates.seeds import Cut, Support, share_of
from hjsym.checker.coefficients import Powers, Scalar
from hjsym.checker.monomials import QUENCHED, Form, Monomial
from hjsym.syntax import tree

MAX_FLAGS = 40
MAX_BLOCK = 36


Grade: TypeAlias = tuple[Degree, Powers]


class Kind(NamedTuple):
    """What flags must share to stand under one square."""

    weight: Prefactor
    scope: Averaging
    centring: Centring
    slots: tuple[tuple[int, str], ...]


class Block(NamedTuple):
    """`gram[i, j]`, for i ≤ j, is the average of the product of two members."""

    kind: Kind
    members: list[tuple[Scalar, Flag]]
    gram: dict[tuple[int, int], Vector]


class Blocks:
    def __init__(self, support: Support) -> None:
        self.support, self.algebra, self.cutter = support, support.algebra, support.cutter
        self._flags: dict[Kind, dict[object, Flag]] = defaultdict(dict)
        self._halves: set[tuple[Prefactor, Averaging, Monomial]] = set()
        self._entries: dict[tuple[Kind, Flag, Flag], Form] = {}

    def add_cuts(self, cuts: Iterable[Cut]) -> None:
        for cut in cuts:
            self._add_half(cut, cut.first)
            self._add_half(cut, cut.second)

    def _add_half(self, cut: Cut, half: Monomial) -> None:
        weight, scope, pinned = cut.weight, cut.scope, cut.pinned
        if (key := (weight, scope, self.cutter.standard(half, pinned))) in self._halves:
            return
        for flag in [key[2]] if scope is Averaging.POINT else self.cutter.promotions(half, pinned):
            self._halves.add((weight, scope, flag))
            for image in self.cutter.symmetries(flag, pinned):
                self._add(weight, scope, Flag.of(image), pinned)

    def add_hints(self, flags: Iterable[Flag]) -> None:
        for flag, scope in product(flags, [scope for scope in Averaging if scope in self.support.scopes]):
            self._add(Prefactor(), scope, flag, 0)
            if scope is not Averaging.POINT and flag.labels and flag.node:
                averaged = self.algebra.average(dict(flag.terms), flag.labels)
                self._add(Prefactor(), scope, Flag(tuple(averaged.items()), tree.Bracket(flag.node)), 0)

    def _add(self, weight: Prefactor, scope: Averaging, flag: Flag, pinned: int) -> None:
        if not flag.terms:
            return
        centring = tuple((label,) for label in flag.labels if label >= pinned and scope is not Averaging.POINT)
        is_random = any(factor.world == QUENCHED for monomial, _ in flag.terms for factor in monomial)
        if scope is Averaging.MEAN and is_random and not flag.labels:
            for monomial in self.algebra.average(dict(flag.terms), EVERYTHING):
                self._add(weight, scope, Flag.of(monomial), pinned)
            centring = () if weight.inner else (EVERYTHING,)
        self._flags[Kind(weight, scope, centring, self.cutter.kinds(flag.terms[0][0]))].setdefault(flag.terms, flag)

    def _entry(self, kind: Kind, first: Flag, second: Flag) -> Form:
        self.algebra.spend(1)
        if (key := (kind, first, second)) not in self._entries:
            self._entries[key] = self.algebra.pairing(dict(first.terms), dict(second.terms), *kind[:3])
        return self._entries[key]

    def build(self, work: int) -> list[Block]:
        """The blocks, small ones first, for as long as `work` lasts."""
        chosen, blocks, reach = [], list[Block](), _grades(self.support.target)
        with self.algebra.allowing(work // 2):
            for kind, flags in sorted(self._flags.items(), key=lambda item: len(item[1])):
                members = [member for flag in islice(flags.values(), MAX_FLAGS) for member in self._members(kind, flag)]
                reach.update(*(_grades(vector(self._entry(kind, flag, flag), c * c)) for c, flag in members))
                chosen.append((kind, members[:MAX_FLAGS]))
        with self.algebra.allowing(work):
            for kind, members in sorted(chosen, key=lambda item: len(item[1])):
                blocks += self._split(kind, members, reach)
        return blocks

    def _members(self, kind: Kind, flag: Flag) -> Iterator[tuple[Scalar, Flag]]:
        """`flag` times each root of a multiplier of its square, and times each irrational number of the target."""
        surds = {atom for _, powers in self.support.target for atom, _ in powers if atom.kind == "number"}
        roots = []
        square = self._entry(kind, flag, flag)
        for powers in self.support.multipliers(square, by_degree=len(flag.terms) == 1, share=share_of([flag])):
            if all(self.algebra.domain.is_positive(atom) or k % 2 == 0 for atom, k in powers):
                root = combined((powers, Fraction(1, 2)))
                roots += [root, *(combined((root, 1), (((surd, Fraction(1, 2)),), 1)) for surd in sorted(surds))]
        return ((scalar_of(root), flag) for root in dict.fromkeys(roots))

    def _split(self, kind: Kind, members: list[tuple[Scalar, Flag]], reach: set[Grade]) -> Iterator[Block]:
        """Members need share a block only if their product has a grade that the target or some square has."""
        gram: dict[tuple[int, int], Vector] = {}
        for (i, (a, first)), (j, (b, second)) in combinations_with_replacement(enumerate(members), 2):
            gram[i, j] = vector(self._entry(kind, first, second), a * b)
            self.algebra.spend(2 + len(gram[i, j]))
        links = [pair for pair, entry in gram.items() if not reach.isdisjoint(_grades(entry))]
        for group in connected([pair for pair in links if place in pair] for place in range(len(members))):
            group = group[:MAX_BLOCK]
            pairs = combinations_with_replacement(enumerate(group), 2)
            yield Block(kind, [members[k] for k in group], {(i, j): gram[p, q] for (i, p), (j, q) in pairs})


def _grades(entry: Vector) -> set[Grade]:
    return {(degree(monomial), powers) for monomial, powers in entry}
