"""What a verdict is about."""

from typing import NamedTuple

from hjsym.model import Model
from hjsym.syntax.tree import Claim, Diff, Node, children


class Statement(NamedTuple):
    """A claim with all that gives it a meaning. `real` names its constants of either sign."""

    claim: Claim
    model: Model
    real: tuple[str, ...]


def order_of(node: Node) -> int:
    """The highest order of a derivative in the parameters."""
    inner = max(map(order_of, children(node)), default=0)
    return inner + len(node.variables) if isinstance(node, Diff) else inner
