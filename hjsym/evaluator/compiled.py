"""Expressions made ready for many systems: shared parts, an axis for each replica and index, and their growth."""

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from math import inf
from typing import NamedTuple

from hjsym.model.model import Channel, Model, names_in
from hjsym.model.shapes import index_dimensions, shape
from hjsym.syntax import tree
from hjsym.syntax.scalars import constant_exponent
from hjsym.syntax.tree import Node

TRUTH, POLYNOMIAL, POSTERIOR = -3, -2, -1
"""The last axes of every array: the true atom, then the nodes in the noise that the posterior ignores and feels."""


class Profile(NamedTuple):
    """How a part depends on the disorder.

    It is at most a constant times (1 + |noise|)^`degree`. Unless it is `rough`, it is a polynomial in the Gibbs
    weights, and one of at most that degree in the noise, H and F. `noises` are those that enter other than through
    the weights; `energy` adds each noise whose snr is not zero. `gibbs` says that it holds a bracket, H or F.
    """

    degree: float = 0
    noises: frozenset[str] = frozenset()
    random: bool = False
    gibbs: bool = False
    energy: bool = False
    rough: bool = False


class Term(NamedTuple):
    """What one channel adds to the Hamiltonian, and the parameters on which that depends."""

    noise: str
    slots: tuple[str, ...]
    snr: Node
    amplitude: Node
    observed: Node
    energy: Node
    parameters: frozenset[str]


class Formula:
    """An array has its open slots first, then an axis for each index and each replica, then TRUTH and the nodes.

    An axis of length 1 stands for no dependence. Equal parts are one object, so `id` identifies a part.
    """

    def __init__(self, nodes: Sequence[Node], model: Model, real: Collection[str] = ()) -> None:
        self.model, self.real = model, real
        self._shared: dict[Node, Node] = {}
        self._profiles: dict[int, Profile] = {}
        self.exponents: dict[int, Fraction | None] = {}
        self.ranges: dict[int, dict[str, str]] = {}
        self.nodes = [self._share(node) for node in nodes]
        self.terms = [self._term(channel) for channel in model.channels]
        self.scale = self._share(model.scale)
        self.sizes = {size: self._share(formula) for size, formula in model.definitions.items()}
        self.mean_energy = self._share(tree.Mean(tree.Name("F")))
        parts = list(self._shared)
        self.variables = sorted({name for part in parts if isinstance(part, tree.Diff) for name in part.variables})
        primes = sorted({0, *(part.primes for part in parts if isinstance(part, tree.Name))})
        indices = sorted({index for part in parts if isinstance(part, tree.Component) for index in part.indices})
        self.replica_axes = {count: TRUTH - 1 - place for place, count in enumerate(primes)}
        self.index_axes = {index: TRUTH - 1 - len(primes) - place for place, index in enumerate(indices)}
        self.axes = len(primes) + len(indices) - TRUTH

    def profile(self, node: Node) -> Profile:
        return self._profiles[id(node)]

    def moved_by(self, variables: Iterable[str]) -> frozenset[str]:
        """The noises whose channels depend on any of these parameters."""
        names = set(variables)
        return frozenset(term.noise for term in self.terms if term.parameters & names)

    def _term(self, channel: Channel) -> Term:
        def truth(node: Node) -> Node:
            if isinstance(node, tree.Name) and node.name in self.model.signals:
                return tree.Name(node.name[0].upper() + node.name[1:])
            return tree.map_children(node, truth)

        observed = channel.observes
        amplitude: Node = tree.Call("sqrt", (channel.snr,))
        energy: Node = tree.Mul((amplitude, tree.Dot((tree.Name(channel.noise), observed))))
        if self.model.planted:
            target = tree.Add((truth(observed), tree.Mul((tree.Number(Fraction(-1, 2)), observed))))
            energy = tree.Add((energy, tree.Mul((channel.snr, tree.Dot((target, observed))))))
        snr, amplitude, observed, energy = map(self._share, (channel.snr, amplitude, observed, energy))
        return Term(channel.noise, shape(observed, self.model), snr, amplitude, observed, energy, _names(energy))

    def _share(self, node: Node) -> Node:
        if (known := self._shared.get(node)) is not None:
            return known
        node = tree.map_children(node, self._share)
        self._shared[node] = node
        if isinstance(node, tree.Pow):
            self.exponents[id(node)] = constant_exponent(node.exponent)
        if isinstance(node, tree.Sum):
            self.ranges[id(node)] = index_dimensions(node.body, self.model, self.real)
        self._profiles[id(node)] = self._profile(node)
        return node

    def _profile(self, node: Node) -> Profile:
        parts = [self.profile(child) for child in tree.children(node)]
        whole = _joined(parts)
        match node:
            case tree.Name(name):
                return _ROLES.get(self.model.roles.get(name), Profile())._replace(
                    noises=frozenset([name] if self.model.roles.get(name) == "noise" else [])
                )
            case tree.Mean():
                return Profile()
            case tree.Bracket():
                return whole._replace(random=True, gibbs=True)
            case tree.Mul() | tree.Dot():
                return whole._replace(degree=sum(part.degree for part in parts))
            case tree.Diff(_, variables) if whole.gibbs:
                moved = (c.noise for c in self.model.channels if (_names(c.snr) | _names(c.observes)) & {*variables})
                return whole._replace(degree=whole.degree + len(variables), noises=whole.noises.union(moved))
            case tree.Pow(base) if (power := self.exponents[id(node)]) is not None:
                return self._profile_of_power(base, power)
            case tree.Norm() | tree.Call("max" | "min"):
                return _roughened(whole)
            case tree.Call() | tree.Inverse() | tree.Pow():
                return _roughened(whole)._replace(degree=whole.degree and inf)
        return whole

    def _profile_of_power(self, base: Node, power: Fraction) -> Profile:
        is_square = isinstance(base, tree.Norm) and power % 2 == 0
        inner = self.profile(next(tree.children(base)) if is_square else base)
        if power < 0 or power.denominator > 1:
            return _roughened(inner)._replace(degree=inner.degree and inf)
        return inner._replace(degree=inner.degree * int(power) if power else 0)


_ENERGY = Profile(1, random=True, gibbs=True, energy=True)
_ROLES = {
    "truth": Profile(random=True),
    "noise": Profile(1, random=True),
    "hamiltonian": _ENERGY,
    "free_energy": _ENERGY,
    None: Profile(),
}


def _names(node: Node) -> frozenset[str]:
    return frozenset(names_in(node))


def _joined(parts: Sequence[Profile]) -> Profile:
    degrees, noises, *flags = zip(Profile(), *parts, strict=True)
    return Profile(max(degrees), frozenset().union(*noises), *map(any, flags))


def _roughened(profile: Profile) -> Profile:
    """A function of the atoms alone is a finite table, which is as good as a polynomial."""
    return profile._replace(rough=profile.rough or profile.gibbs or bool(profile.noises))
