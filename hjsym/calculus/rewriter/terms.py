"""Monomials as tensor networks, and their linear combinations.

Every index of a monomial is summed. An open slot, or a named index such as i, is a *probe*: a fixed vector that
is contracted with that index. Each E[…] is an independent copy of the disorder, called a *world*.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from hjsym.calculus import limits
from hjsym.calculus.rewriter.scalars import Scalar

FIXED, QUENCHED = -1, 0
UNIT = -1  # the one index of every slot of dimension 1
LOG_Z = "F"


class Factor(NamedTuple):
    """In the world FIXED, `replica` counts a free replica's primes or gives a slot's place. In any other it is 0
    for the true signal, a noise or log Z, and otherwise names a replica under the Gibbs bracket."""

    name: str
    world: int
    replica: int
    indices: tuple[int, ...]

    @property
    def is_probe(self) -> bool:
        """Its name is "@:m" for an open slot of dimension m, and "@i:m" for the index i."""
        return self.name[0] == "@"

    @property
    def is_slot(self) -> bool:
        return self.name[:2] == "@:"

    @property
    def is_free_replica(self) -> bool:
        return self.world == FIXED and self.name[0] != "@"

    @property
    def is_gibbs(self) -> bool:
        return self.world != FIXED and self.replica > 0

    @property
    def dimension(self) -> str:
        return self.name.partition(":")[2]


Monomial: TypeAlias = tuple[Factor, ...]
Form: TypeAlias = dict[Monomial, Scalar]
Term: TypeAlias = tuple[Monomial, Scalar]
Link: TypeAlias = tuple[int, int, str]
"""Two indices that are to be one, and their dimension."""


def collect(terms: Iterable[Term]) -> Form:
    form: Form = {}
    for monomial, coefficient in terms:
        form[monomial] = form[monomial] + coefficient if monomial in form else coefficient
        limits.terms(len(form))
    return {monomial: coefficient for monomial, coefficient in form.items() if coefficient.terms}


def scaled(form: Form, factor: Scalar) -> Form:
    return collect((monomial, coefficient * factor) for monomial, coefficient in form.items())


def mapped(form: Form, change: Callable[[Monomial], Monomial]) -> Form:
    return collect((change(monomial), coefficient) for monomial, coefficient in form.items())


def fresh(monomial: Monomial) -> int:
    """A positive number above every world, replica and index of `monomial`."""
    return 1 + max([0, *[n for _, world, replica, indices in monomial for n in (world, replica, *indices)]])


def next_replica(monomial: Monomial) -> int:
    return 1 + max([0, *[factor.replica for factor in monomial]])


def rank(monomial: Monomial) -> int:
    return sum(factor.is_slot for factor in monomial)


def apart(monomial: Monomial, offset: int, slots: int = 0) -> Monomial:
    """The same, with its means, Gibbs replicas and indices numbered from `offset`, and its slots from `slots`."""
    return tuple(
        Factor(
            factor.name,
            factor.world + offset * (factor.world > QUENCHED),
            factor.replica + offset * factor.is_gibbs + slots * factor.is_slot,
            tuple([index if index == UNIT else index + offset for index in factor.indices]),
        )
        for factor in monomial
    )


def outer(first: Form, second: Form) -> Form:
    """The product, in which the two share only the quenched disorder, the free replicas and the named indices."""
    limits.terms(len(first) * len(second))
    limits.factors(max(map(len, first), default=0) + max(map(len, second), default=0))
    lefts = [(monomial, coefficient, fresh(monomial), rank(monomial)) for monomial, coefficient in first.items()]
    return collect((a + apart(b, offset, slots), c * d) for a, c, offset, slots in lefts for b, d in second.items())


def bound(monomial: Monomial, owner: Callable[[int], tuple[int, int]]) -> Monomial:
    """Give each free replica the world and number that `owner` returns for its count of primes."""
    return tuple(Factor(f.name, *owner(f.replica), f.indices) if f.is_free_replica else f for f in monomial)


def moved(monomial: Monomial, world: int) -> Monomial:
    """Put whatever is quenched in `world`."""
    return tuple(Factor(f.name, world, f.replica, f.indices) if f.world == QUENCHED else f for f in monomial)


def identify(factors: Sequence[Factor], links: Sequence[Link]) -> tuple[Monomial, list[str]]:
    """Merge linked indices. Also returns the dimension of each merged index that is left summing the constant 1."""
    parent: dict[int, int] = {}

    def root(index: int) -> int:
        while index in parent:
            index = parent[index]
        return index

    for first, second, _ in links:
        if root(first) != root(second):
            parent[root(second)] = root(first)
    merged = tuple(Factor(name, world, replica, tuple(map(root, indices))) for name, world, replica, indices in factors)
    used = {index for factor in merged for index in factor.indices}
    return merged, list({root(first): dimension for first, _, dimension in links if root(first) not in used}.values())


def renumbered(factors: Iterable[Factor]) -> Monomial:
    """Number the means, the Gibbs replicas and the indices in order of appearance, which changes no value."""
    worlds, replicas, indices = {QUENCHED: QUENCHED, FIXED: FIXED}, {0: 0}, {UNIT: UNIT}
    result = []
    for name, world, replica, slots in factors:
        if world != FIXED:
            world, replica = worlds.setdefault(world, len(worlds) - 1), replicas.setdefault(replica, len(replicas))
        result.append(Factor(name, world, replica, tuple([indices.setdefault(i, len(indices) - 1) for i in slots])))
    return tuple(result)
