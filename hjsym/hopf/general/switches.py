"""A formula cut at its kinks: smooth parts, joined by switches that each take the largest of their arguments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from hjsym.syntax import tree
from hjsym.syntax.scalars import Arithmetic, evaluate
from hjsym.syntax.tree import Node


def switch_name(index: int) -> str:
    return f"max#{index}"  # no user's symbol is spelled so


@dataclass(frozen=True)
class Program:
    """`body` and each switch's arguments are smooth formulas in the variables and the earlier switches."""

    axes: tuple[tuple[str, int], ...]
    switches: tuple[tuple[Node, ...], ...]
    body: Node

    @classmethod
    def of(cls, formula: Node, axes: Mapping[str, int]) -> Self:
        """min(a, b) is −max(−a, −b), and |a| is max(a, −a). Equal switches are one switch."""
        switches: dict[tuple[Node, ...], int] = {}

        def flattened(function: str, node: Node) -> list[Node]:
            if isinstance(node, tree.Call) and node.function == function:
                return [leaf for argument in node.arguments for leaf in flattened(function, argument)]
            return [cut(node)]

        def largest(arguments: list[Node]) -> Node:
            return tree.Name(switch_name(switches.setdefault(tuple(dict.fromkeys(arguments)), len(switches))))

        def cut(node: Node) -> Node:
            match node:
                case tree.Call("max"):
                    return largest(flattened("max", node))
                case tree.Call("min"):
                    return tree.Neg(largest([tree.Neg(argument) for argument in flattened("min", node)]))
                case tree.Norm(body):
                    return largest([inner := cut(body), tree.Neg(inner)])
            return tree.map_children(node, cut)

        body = cut(formula)
        return cls(tuple(axes.items()), tuple(switches), body)

    def run(self, point: Sequence[Any], arithmetic: Arithmetic, choose: Callable[[int, list[Any]], Any]) -> Any:
        """The formula's value, where `choose` gets the index and the arguments of each switch and gives its value."""
        values = {name: point[axis] for name, axis in self.axes}
        for index, arguments in enumerate(self.switches):
            values[switch_name(index)] = choose(index, [evaluate(part, values, arithmetic) for part in arguments])
        return evaluate(self.body, values, arithmetic)

    @cached_property
    def uses(self) -> dict[Node, frozenset[int]]:
        """The switches that stand in the body and in each argument."""
        indices = {tree.Name(switch_name(index)): index for index in range(len(self.switches))}
        parts = [self.body, *(argument for arguments in self.switches for argument in arguments)]
        names = {part: [node for node in tree.walk(part) if isinstance(node, tree.Name)] for part in parts}
        return {part: frozenset(indices[name] for name in names[part] if name in indices) for part in parts}
