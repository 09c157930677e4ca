"""A model as the rest of the package sees it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from hjsym.syntax import tree
from hjsym.syntax.tree import Claim, Node

if TYPE_CHECKING:
    from hjsym.support.files import PathLike

Role: TypeAlias = Literal["replica", "truth", "noise", "size", "parameter", "hamiltonian", "free_energy", "mean_energy"]
Shape: TypeAlias = tuple[str, ...]
"""The dimension of each slot of a tensor: a size's name, or a whole number written out."""


def names_in(node: Node) -> list[str]:
    return [part.name for part in tree.walk(node) if isinstance(part, tree.Name)]


def _weights(observed: Node) -> Iterator[str]:
    """The names before the last factor of each term of a sum. Elsewhere a new name may be a misspelt signal."""
    for term in (term for part in tree.walk(observed) if isinstance(part, tree.Add) for term in part.terms):
        if isinstance(body := term.body if isinstance(term, tree.Neg) else term, tree.Mul):
            yield from (name for factor in body.factors[:-1] for name in names_in(factor))


@dataclass(frozen=True)
class Channel:
    """An observation of √snr · `observes` + `noise`. `observes` is a sum of tensor products of signals."""

    observes: Node
    snr: Node
    noise: str


@dataclass(frozen=True, eq=False)
class Model:
    """Signals with one joint prior, of which nothing is known but `assume`, seen through Gaussian channels.

    With φ what a channel observes, Φ the same of the true signals and W its noise, the channel adds
    √snr W·φ + snr Φ·φ − snr |φ|²/2 to the Hamiltonian, or only √snr W·φ if the model is not planted.
    """

    name: str
    signals: Mapping[str, str]
    channels: tuple[Channel, ...]
    scale: Node
    sizes: Mapping[str, Node]
    planted: bool
    assume: tuple[Claim, ...]
    notation: Mapping[str, str]
    declaration: Mapping[str, Any]
    """The table that the model was declared with; `Model.declare(**declaration)` rebuilds it."""

    def __repr__(self) -> str:
        channels = ", ".join(f"{row['observes']} at {row['snr']}" for row in self.declaration["channels"])
        return f"<Model {self.name}: {channels}>"

    @staticmethod
    def load(model: "Model | PathLike | Mapping[str, Any]" = "nonsymmetric") -> "Model":
        """A built-in model by name, a TOML file by path, or a table with the keys of the TOML format."""
        from hjsym.model.declare import load

        return model if isinstance(model, Model) else load(model)

    @staticmethod
    def declare(**table: Any) -> "Model":
        """A model from the keys of the TOML format."""
        from hjsym.model.declare import declare

        return declare(table, "declared")

    @cached_property
    def truths(self) -> dict[str, str]:
        """X for x, and so on: each true signal's name, with the signal's."""
        return {name[0].upper() + name[1:]: name for name in self.signals} if self.planted else {}

    @cached_property
    def functions(self) -> frozenset[str]:
        """The unknown functions in the channels' snr, such as r in r(t)."""
        from hjsym.syntax.parser import FUNCTIONS

        nodes = (node for channel in self.channels for node in tree.walk(channel.snr))
        return frozenset(node.function for node in nodes if isinstance(node, tree.Call)) - FUNCTIONS

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Every name that an expression may use. Parameters are in order of appearance."""
        formulas = [*(channel.snr for channel in self.channels), self.scale, *self.sizes.values(), *self.assume]
        used = [name for formula in formulas for name in names_in(formula)]
        used += [name for row in self.channels for name in _weights(row.observes) if name not in self.signals]
        in_sizes = [name for formula in self.sizes.values() for name in names_in(formula)]
        sizes = [size for size in (*self.signals.values(), *self.sizes, *in_sizes) if not size.isdigit()]
        groups: dict[Role, Any] = {
            "parameter": used,
            "size": sizes,
            "noise": [channel.noise for channel in self.channels],
            "truth": self.truths,
            "replica": self.signals,
            "hamiltonian": ["H"],
            "free_energy": ["F"],
            "mean_energy": ["Fbar"],
        }
        return {name: role for role, names in groups.items() for name in names}

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(name for name, role in self.roles.items() if role == "parameter")

    @cached_property
    def ranks(self) -> dict[str, int]:
        """The number of slots of each replica, true signal and noise."""
        from hjsym.model.shapes import shape

        noises = {channel.noise: len(shape(channel.observes, self)) for channel in self.channels}
        return dict.fromkeys([*self.signals, *self.truths], 1) | noises

    @cached_property
    def prior_parameters(self) -> frozenset[str]:
        """The parameters on which the prior depends, as it does on rho when |x|^2 = rho*m is assumed."""
        groups = (set(names_in(assumption)) for assumption in self.assume)
        about_prior = (names for names in groups if not names.isdisjoint([*self.signals, *self.truths]))
        return frozenset(self.parameters).intersection(name for names in about_prior for name in names)

    @cached_property
    def definitions(self) -> dict[str, Node]:
        """The sizes that are formulas in others: those of `sizes`, and those that `assume` fixes, as m = 1 does."""
        found = dict(self.sizes)

        def rests_on(formula: Node, size: str) -> bool:
            return any(name == size or (name in found and rests_on(found[name], size)) for name in names_in(formula))

        for claim in self.assume:
            if claim.relation == "=" and all(self.roles[name] == "size" for name in names_in(claim)):
                for size, formula in ((claim.left, claim.right), (claim.right, claim.left)):
                    if isinstance(size, tree.Name) and size.name not in found and not rests_on(formula, size.name):
                        found[size.name] = formula
        return found

    @cached_property
    def unit_dimensions(self) -> frozenset[str]:
        """The dimensions that are 1."""

        def is_one(formula: Node | None) -> bool:
            if isinstance(formula, tree.Name):
                return is_one(self.definitions.get(formula.name))
            return isinstance(formula, tree.Number) and formula.value == 1

        return frozenset(size for size in self.signals.values() if size == "1" or is_one(tree.Name(size)))
