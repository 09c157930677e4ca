"""The search for evidence, goal by goal."""

from collections.abc import Collection, Sequence

from hjsym.calculus.kernel import Goal
from hjsym.model import Model
from hjsym.syntax.tree import Node


def evidence_for(goals: Sequence[Goal], model: Model, real: Collection[str]) -> tuple[Node, ...] | None:
    return None


def signed_squares(expression: Node, model: Model, real: Collection[str]) -> Node | None:
    return None
