"""A model as the rest of the package sees it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from hjsym.syntax import tree
from hjsym.syntax.tree import Claim, Node

if TYPE_CHECKING:
    from hjsym.files import PathLike

Role: TypeAlias = Literal["replica", "truth", "noise", "size", "parameter", "hamiltonian", "free_energy", "mean_energy"]
Shape: TypeAlias = tuple[str, ...]
"""The dimension of each slot of a tensor: a size's name, or a whole number written out."""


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

    @staticmethod
    def load(model: "Model | PathLike" = "nonsymmetric") -> "Model":
        """A built-in model by name, or a TOML file by path."""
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
        used = [node.name for formula in formulas for node in tree.walk(formula) if isinstance(node, tree.Name)]
        in_sizes = [n.name for size in self.sizes.values() for n in tree.walk(size) if isinstance(n, tree.Name)]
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
