"""The terms that a certificate has to account for, and the cuts that they suggest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import eq
from typing import NamedTuple

from hjsym.calculus.kernel import Goal
from hjsym.calculus.kernel.scalars import ONE, Powers
from hjsym.calculus.kernel.terms import FIXED, QUENCHED, Form, Monomial
from hjsym.certificates import sources
from hjsym.certificates.algebra import Algebra, Degree, Flag, Key, Scope, Square, Vector, Weight, combined, degree
from hjsym.certificates.cuts import Cutter, labelled, openings, pieces, replicas, scope_of
from hjsym.certificates.writing import written


class Cut(NamedTuple):
    weight: Weight
    scope: Scope
    first: Monomial
    second: Monomial

    @property
    def pinned(self) -> int:
        """The number of labels that cannot be renamed or averaged."""
        if self.scope is not Scope.POINT:
            return int(self.weight.inner)
        return 1 + max((f.replica for f in self.first + self.second if f.is_free_replica), default=-1)


class Support:
    """The terms of the target, and then also those that the squares tried so far bring in."""

    def __init__(self, algebra: Algebra, goal: Goal, target: Vector) -> None:
        self.algebra, self.goal, self.target = algebra, goal, target
        self.powers: dict[Monomial, dict[Powers, None]] = defaultdict(dict)
        self.by_degree: dict[Degree, dict[Powers, None]] = defaultdict(dict)
        self.add(target)
        monomials = list(self.powers)
        self.scopes = {scope_of(monomial) for monomial in monomials if monomial} or {Scope.MEAN}
        self.cutter = Cutter(algebra, monomials)
        self.facts = sources.weights(algebra, goal, monomials)
        self.hints = sources.hints(algebra, goal.gap)
        self._cuts: dict[tuple[Weight, Scope, Monomial, bool, int], list[Cut]] = {}

    def add(self, keys: Iterable[Key]) -> None:
        for monomial, powers in keys:
            self.powers[monomial][powers] = self.by_degree[degree(monomial)][powers] = None

    def multipliers(self, value: Form, by_degree: bool = False) -> list[Powers]:
        """The nonnegative products of parameters that carry a term of `value` to a term of the support."""
        top = max(map(len, value), default=0)
        ratios: dict[Powers, None] = {}
        for monomial, scalar in value.items():
            loose = by_degree and len(monomial) == top
            for wanted in self.by_degree.get(degree(monomial), ()) if loose else self.powers.get(monomial, ()):
                self.algebra.work += 2 * len(scalar.terms)
                ratios.update((combined((wanted, 1), (own, -1)), None) for own, _ in scalar.terms)
        return list(filter(self.algebra.is_nonnegative, ratios))

    def cuts(self, mixed: bool, weighted: bool) -> Iterator[Cut]:
        """The cuts whose halves have degrees that the support can balance."""
        degrees = set(self.by_degree)
        weights = [Weight(), *self.facts, *(self._square_factors() if weighted else ())]
        for weight in weights:
            extra = [degree(monomial) for monomial, _ in weight.terms]

            def fits(*halves: Degree) -> bool:
                return len(halves[0]) == len(halves[1]) or all(
                    any(tuple(sorted(half * 2 + more)) in degrees for more in extra)  # noqa: B023
                    for half in halves
                )

            for scope, seed in dict.fromkeys(seed for m in [*self.powers, ()] for seed in self._quotients(m, weight)):
                if (key := (weight, scope, seed, mixed, len(degrees))) not in self._cuts:
                    halves = dict.fromkeys(self.cutter.cuts(seed, scope, fits, mixed))
                    self._cuts[key] = [Cut(weight, scope, *pair) for pair in halves]
                yield from self._cuts[key]

    def _quotients(self, monomial: Monomial, weight: Weight) -> Iterator[tuple[Scope, Monomial]]:
        top = max(len(term) for term, _ in weight.terms)
        leading = [term for term, _ in weight.terms if len(term) == top]
        if not weight.inner:
            for rest in (rest for term in leading for rest in self._divided(monomial, term)):
                yield from ((scope, self.algebra.relabel(opened)) for scope, opened in openings(rest, self.scopes))
            return
        for scope, opened in openings(monomial, self.scopes - {Scope.POINT}):
            for anchored in (labelled(opened, {replica: 0}) for replica in replicas(opened)):
                yield from ((scope, rest) for term in leading for rest in self._divided(anchored, term))

    def _divided(self, monomial: Monomial, divisor: Monomial) -> list[Monomial]:
        if not divisor:
            return [monomial]
        wanted, rest = Counter(map(self.algebra.relabel, pieces(divisor))), []
        for piece in pieces(monomial):
            if wanted[name := self.algebra.relabel(piece)]:
                wanted[name] -= 1
            else:
                rest += piece
        return [] if wanted.total() else [self.algebra.relabel(tuple(rest))]

    def _square_factors(self) -> Iterator[Weight]:
        """The means that are squares and multiply another mean: no one square holds two draws of the disorder."""
        factors = (
            self.algebra.relabel(piece)
            for monomial, _ in self.target
            if len(parts := pieces(monomial)) > 1
            for piece in parts
            if all(factor.world not in (FIXED, QUENCHED) for factor in piece)
        )
        for piece in dict.fromkeys(factors):
            seeds = (opened for _, opened in openings(piece, [Scope.MEAN]))
            halves = (pair for seed in seeds for pair in self.cutter.cuts(seed, Scope.MEAN, eq, True))
            if half := min((first for first, second in halves if first == second), key=len, default=None):
                square = Square(Weight(), Scope.MEAN, (), ((ONE, Flag.of(half)),))
                yield Weight(((piece, ONE),), (written(self.algebra, [(ONE, square)]),))
