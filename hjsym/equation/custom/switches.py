"""A formula cut at its kinks: smooth parts, joined by switches that each take the largest of their arguments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from itertools import product
from math import prod
from typing import Any, Self

from hjsym.syntax import tree
from hjsym.syntax.scalars import Arithmetic, evaluate, rational
from hjsym.syntax.tree import Node


def switch_name(index: int) -> str:
    return f"max#{index}"  # no user's symbol is spelled so


def _exponents(node: Node) -> list[Node]:
    """The aₖ of a formula that is written as Σ exp(aₖ), or else none."""
    if (constant := rational(node)) is not None:
        return [tree.Call("log", (node,))] if constant > 0 else []
    match node:
        case tree.Call("exp", (exponent,)) | tree.Pow(tree.Name("e", 0), exponent):
            return [exponent]
        case tree.Call("cosh", (x,)):
            return [tree.Add((side, *_exponents(tree.Number(Fraction(1, 2))))) for side in (x, tree.Neg(x))]
        case tree.Add(terms) if all(groups := list(map(_exponents, terms))):
            return [exponent for group in groups for exponent in group]
        case tree.Mul(factors) if all(groups := list(map(_exponents, factors))) and prod(map(len, groups)) <= 16:
            return list(map(tree.Add, product(*groups)))
    return []


@dataclass(frozen=True)
class SwitchedFormula:
    """`body` and each switch's arguments are smooth formulas in the variables and the earlier switches."""

    axes: tuple[tuple[str, int], ...]
    switches: tuple[tuple[Node, ...], ...]
    body: Node

    @classmethod
    def of(cls, formula: Node, axes: Mapping[str, int]) -> Self:
        """min(a, b) is −max(−a, −b), and |a| is max(a, −a). Equal switches are one switch.

        log Σ exp becomes `logaddexp`, whose derivatives neither overflow nor blow up on wide intervals.
        """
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
                case tree.Call("log", (argument,)) if len(exponents := _exponents(argument)) > 1:
                    return reduce(lambda a, b: tree.Call("logaddexp", (a, b)), map(cut, exponents))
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
