"""The terms that a certificate has to account for, and the cuts that they suggest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from operator import eq
from typing import NamedTuple

from hjsym.calculus.prover import Goal
from hjsym.certificates import sources
from hjsym.certificates.algebra import (
    Algebra,
    Averaging,
    Degree,
    Flag,
    Key,
    Prefactor,
    Square,
    Vector,
    combined,
    degree,
)
from hjsym.certificates.cuts import Cutter, labelled, openings, pieces, replicas, scope_of
from hjsym.certificates.writing import written
from hjsym.checker.coefficients import ONE, Powers
from hjsym.checker.monomials import FIXED, QUENCHED, Factor, Form, Monomial


class Cut(NamedTuple):
    weight: Prefactor
    scope: Averaging
    first: Monomial
    second: Monomial

    @property
    def pinned(self) -> int:
        """The number of labels that cannot be renamed or averaged."""
        if self.scope is not Averaging.POINT:
            return int(self.weight.inner)
        return 1 + max((f.replica for f in self.first + self.second if f.is_free_replica), default=-1)


def share_of(flags: Iterable[Flag]) -> float:
    """A long flag meets the support somewhere under almost any multiplier, so half of its square must meet it."""
    return 0.5 if any(len(flag.terms) > 1 for flag in flags) else 0


class Support:
    """The terms of the target, and then also those that the squares tried so far bring in."""

    def __init__(self, algebra: Algebra, goal: Goal, target: Vector) -> None:
        self.algebra, self.target = algebra, target
        self.powers: dict[Monomial, dict[Powers, None]] = defaultdict(dict)
        self.by_degree: dict[Degree, dict[Powers, None]] = defaultdict(dict)
        self.add(target)
        monomials = list(self.powers)
        self.scopes = {scope_of(monomial) for monomial in monomials if monomial} or {Averaging.MEAN}
        self.cutter = Cutter(algebra, monomials)
        if algebra.model.assume:
            self.powers.setdefault((), {})  # a fact alone can be a term of the certificate
        self.facts = sources.weights(algebra, goal, monomials)
        self.hints = sources.hints(algebra, goal.gap)

    def add(self, keys: Iterable[Key]) -> None:
        for monomial, powers in keys:
            self.powers[monomial][powers] = self.by_degree[degree(monomial)][powers] = None

    def multipliers(self, value: Form, by_degree: bool = False, share: float = 0) -> list[Powers]:
        """The nonnegative products of parameters that carry over `share` of the terms of `value` into the support.

        With `by_degree`, a longest term need only land on one of the same degree.
        """
        top = max(map(len, value), default=0)
        ratios: Counter[Powers] = Counter()
        for monomial, scalar in value.items():
            loose = by_degree and len(monomial) == top
            for wanted in self.by_degree.get(degree(monomial), ()) if loose else self.powers.get(monomial, ()):
                self.algebra.spend(2 * len(scalar.terms))
                ratios.update(combined((wanted, 1), (own, -1)) for own, _ in scalar.terms)
        least = share * sum(len(scalar.terms) for scalar in value.values())
        return [ratio for ratio, count in ratios.items() if count >= least and self.algebra.is_nonnegative(ratio)]

    def cuts(self, mixed: bool) -> Iterator[Cut]:
        """The cuts whose halves have degrees that the support can balance."""
        for weight in [Prefactor(), *self.facts, *(self._square_factors() if mixed else ())]:
            yield from self._cuts(weight, list(self.powers), partial(self._fits, weight), mixed)

    def bounds(self, monomials: Collection[Monomial]) -> Iterator[Cut]:
        """Each way to see one of `monomials` as a square times the leading term of a fact."""
        cuts = (cut for weight in self.facts for cut in self._cuts(weight, monomials, eq, True))
        return (cut for cut in cuts if cut.first == cut.second)

    def _fits(self, weight: Prefactor, *halves: Degree) -> bool:
        # An assumption can lower the degree of a square.
        if self.algebra.model.assume and len(halves[0]) == len(halves[1]):
            return True
        squares = ((tuple(sorted(half * 2 + degree(term))) for term, _ in weight.terms) for half in halves)
        return all(any(square in self.by_degree for square in each) for each in squares)

    def _cuts(
        self, weight: Prefactor, monomials: Iterable[Monomial], fits: Callable[[Degree, Degree], bool], mixed: bool
    ) -> Iterator[Cut]:
        for monomial in monomials:
            for scope, seed in dict.fromkeys(self._quotients(monomial, weight)):
                yield from (Cut(weight, scope, *pair) for pair in self.cutter.cuts(seed, scope, fits, mixed))

    def _quotients(self, monomial: Monomial, weight: Prefactor) -> Iterator[tuple[Averaging, Monomial]]:
        top = max(len(term) for term, _ in weight.terms)
        leading = [term for term, _ in weight.terms if len(term) == top]
        if not weight.inner:
            for rest in (rest for term in leading for rest in self._divided(monomial, term)):
                yield from ((scope, self.algebra.relabel(opened)) for scope, opened in openings(rest, self.scopes))
            return
        for scope, opened in openings(monomial, self.scopes - {Averaging.POINT}):
            for anchored in (labelled(opened, {replica: 0}) for replica in replicas(opened)):
                yield from ((scope, rest) for term in leading for rest in self._divided(anchored, term))

    def _divided(self, monomial: Monomial, divisor: Monomial) -> list[Monomial]:
        if not divisor:
            return [monomial]
        wanted, rest = Counter(map(self.algebra.relabel, pieces(divisor))), list[Factor]()
        for piece in pieces(monomial):
            if wanted[name := self.algebra.relabel(piece)]:
                wanted[name] -= 1
            else:
                rest += piece
        return [] if wanted.total() else [self.algebra.relabel(tuple(rest))]

    def _square_factors(self) -> Iterator[Prefactor]:
        """The means that are squares and multiply another mean: no one square holds two draws of the disorder."""
        factors = (
            self.algebra.relabel(piece)
            for monomial, _ in self.target
            if len(parts := pieces(monomial)) > 1
            for piece in parts
            if all(factor.world not in (FIXED, QUENCHED) for factor in piece)
        )
        for piece in dict.fromkeys(factors):
            seeds = (opened for _, opened in openings(piece, [Averaging.MEAN]))
            halves = (pair for seed in seeds for pair in self.cutter.cuts(seed, Averaging.MEAN, eq, True))
            if half := min((first for first, second in halves if first == second), key=len, default=None):
                square = Square(Prefactor(), Averaging.MEAN, (), ((ONE, Flag.of(half)),))
                yield Prefactor(((piece, ONE),), (written(self.algebra, [(ONE, square)]),))
