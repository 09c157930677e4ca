"""The rules of the calculus, each an identity for one monomial."""

from collections.abc import Callable, Iterator, Sequence

from hjsym.calculus import limits
from hjsym.calculus.labelling import canonical_order
from hjsym.calculus.rewriter.assumptions import Rewrite
from hjsym.calculus.rewriter.domain import Domain
from hjsym.calculus.rewriter.scalars import ONE, Scalar
from hjsym.calculus.rewriter.terms import (
    LOG_Z,
    QUENCHED,
    Factor,
    Form,
    Link,
    Monomial,
    Term,
    apart,
    bound,
    collect,
    fresh,
    identify,
    mapped,
    moved,
    next_replica,
    renumbered,
)
from hjsym.model.model import Shape


class Rules:
    def __init__(self) -> None:
        self.domain = Domain()
        self.dimensions: dict[str, Scalar] = {}
        self.couplings: dict[str, tuple[Shape, list[tuple[list[str], Scalar]]]] = {}
        """For each noise W its shape, and ∂H/∂W as a sum of tensor products of signals."""
        self.rewrites: list[Rewrite] = []

    def note(self, rule: str, before: Form, after: Form) -> Form:
        """Where a subclass can watch each step."""
        return after

    def join(self, factors: Monomial, links: Sequence[Link]) -> Term:
        monomial, traces = identify(factors, links)
        coefficient = ONE
        for dimension in traces:
            coefficient *= self.dimensions[dimension]
        return monomial, coefficient

    def relabel(self, monomial: Monomial) -> Monomial:
        """Replica symmetry. The labeller is not trusted: it only proposes an order for factors that commute."""
        order = canonical_order(monomial)
        if sorted(order) != list(range(len(monomial))):
            raise AssertionError("the labeller did not return a permutation")
        return renumbered([monomial[place] for place in order])

    def reduce(self, form: Form) -> Form:
        """Integrate the noise of every mean away; only then is the signal one more replica."""
        for monomial in form:
            if any(f.is_gibbs or f.name == LOG_Z for f in monomial):
                limits.noise_degree(sum(f.world > QUENCHED and f.name in self.couplings for f in monomial))
        for noise in self.couplings:
            before = form
            while any(f.name == noise and f.world > QUENCHED for monomial in form for f in monomial):
                if form is not before:
                    form = mapped(form, self.relabel)
                form = applied(form, lambda monomial: self._by_parts(monomial, noise))  # noqa: B023
            form = self.note(f"Gaussian integration by parts in {noise}", before, form)
        form = self.note("Nishimori", form, mapped(form, _nishimori))
        form = self.note("replica symmetry", form, mapped(form, self.relabel))
        before = form
        while self.rewrites and (rewritten := applied(form, self._assume)) != form:
            form = mapped(rewritten, self.relabel)
        form = self.note("assumptions", before, form)
        return {monomial: coefficient for monomial, coefficient in form.items() if not coefficient.is_zero()}

    def _by_parts(self, monomial: Monomial, name: str) -> Iterator[Term]:
        """E[W g(W)] = E[∂g/∂W], for one factor W of the noise `name`."""
        place = next((k for k, f in enumerate(monomial) if f.name == name and f.world > QUENCHED), None)
        if place is None:
            yield monomial, ONE
            return
        noise, rest = monomial[place], monomial[:place] + monomial[place + 1 :]
        shape, coupling = self.couplings[name]
        for k, other in enumerate(rest):
            if other[:2] == noise[:2]:
                yield self.join(rest[:k] + rest[k + 1 :], list(zip(noise.indices, other.indices, shape, strict=True)))
        for factors, replica, weight in _responses(rest, noise.world):
            for signals, coefficient in coupling:
                slots = zip(signals, noise.indices, strict=True)
                added = tuple(Factor(signal, noise.world, replica, (index,)) for signal, index in slots)
                yield factors + added, coefficient.times(weight)

    def differentiate(self, form: Form, variable: str, rate: Form) -> Form:
        """The product rule, where `rate` is ∂H/∂variable at the free replica x."""

        def through_hamiltonian(monomial: Monomial) -> Iterator[Term]:
            offset = fresh(monomial)
            shifted = [(apart(part, offset), coefficient) for part, coefficient in rate.items()]
            for world in {factor.world for factor in monomial if factor.world >= QUENCHED}:
                for factors, replica, weight in _responses(monomial, world):
                    for part, coefficient in shifted:
                        placed = bound(moved(part, world), lambda _: (world, replica))  # noqa: B023
                        yield factors + placed, coefficient.times(weight)

        direct = [(monomial, self.domain.derivative(coefficient, variable)) for monomial, coefficient in form.items()]
        return collect([*direct, *applied(form, through_hamiltonian).items()])

    def _assume(self, monomial: Monomial) -> list[Term]:
        results = (rewrite.apply(monomial, self.join) for rewrite in self.rewrites)
        return next((terms for terms in results if terms is not None), [(monomial, ONE)])


def applied(form: Form, rule: Callable[[Monomial], Iterator[Term] | list[Term]]) -> Form:
    return collect((new, coefficient * factor) for old, coefficient in form.items() for new, factor in rule(old))


def _responses(monomial: Monomial, world: int) -> Iterator[tuple[Monomial, int, int]]:
    """A change δH in `world` changes `monomial` by Σ weight · factors · δH(replica), over what this yields.

    For r replicas δ⟨f⟩ = ⟨f (δH¹ + … + δHʳ − r δHʳ⁺¹)⟩, and δ log Z = ⟨δH⟩.
    """
    new = next_replica(monomial)
    replicas = sorted({factor.replica for factor in monomial if factor.world == world and factor.replica})
    for replica in replicas:
        yield monomial, replica, 1
    if replicas:
        yield monomial, new, -len(replicas)
    for place, factor in enumerate(monomial):
        if factor[:2] == (LOG_Z, world):
            yield monomial[:place] + monomial[place + 1 :], new, 1


def _nishimori(monomial: Monomial) -> Monomial:
    """In a mean with no noise left, brackets and log Z depend on the observations alone, so the truth is a replica.

    A model that is not planted has no truth, and so nothing here applies to it.
    """
    last = next_replica(monomial) - 1
    factors = [
        f._replace(replica=last + f.world) if not f.replica and f.world > QUENCHED and f.indices else f
        for f in monomial
    ]
    return tuple(sorted(factors))  # sorted, half of the terms merge before they are labelled
