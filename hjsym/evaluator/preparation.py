"""A claim rewritten, by definitions alone, into the few forms that the evaluator computes."""

from collections.abc import Mapping
from dataclasses import replace

from hjsym.model import Model
from hjsym.model.shapes import index_dimensions
from hjsym.syntax import tree
from hjsym.syntax.indices import with_index
from hjsym.syntax.tree import Node

LOG_COSH = "log cosh"
"""One function, since it grows only linearly. No typed name has a space."""


def with_count(node: Node, count: int) -> Node:
    """With this many replicas, each written out."""
    match node:
        case tree.Count():
            return tree.number(count)
        case tree.ReplicaSum(body, label):
            return tree.total([with_count(with_index(body, label, str(k + 1)), count) for k in range(count)])
        case tree.Replica(name, _, offset):
            return tree.Name(name, count + offset - 1)
        case tree.Call(_, arguments):
            node = replace(node, arguments=tuple(part for argument in arguments for part in _listed(argument, count)))
    return tree.map_children(node, lambda child: with_count(child, count))


def _listed(argument: Node, count: int) -> list[Node]:
    return [tree.Name(argument.name, k) for k in range(count)] if isinstance(argument, tree.Replicas) else [argument]


def prepared(node: Node, model: Model) -> Node:
    """In the result each index of a Sum, a Tensor or an Indicator carries its range, as "i:N" does."""
    has_indicator = any(isinstance(part, tree.Indicator) for part in tree.walk(node))
    return _prepared(node, model, index_dimensions(node, model) if has_indicator else {}, 0)


def _prepared(node: Node, model: Model, ranges: Mapping[str, str], depth: int) -> Node:
    """`depth` counts the derivatives in the noise around `node`."""
    if isinstance(node, tree.Sum | tree.Tensor):
        own = index_dimensions(node.body, model)
        ranges = {**ranges, **{index: own[index] for index in node.indices}}
        node = replace(node, indices=tuple(f"{index}:{own[index]}" for index in node.indices))
    depth += isinstance(node, tree.NoiseDiff)
    node = tree.map_children(node, lambda child: _prepared(child, model, ranges, depth))
    match node:
        case tree.Indicator(left, relation, right):
            left, right = (side if model.is_site(side) else f"{side}:{ranges[side]}" for side in (left, right))
            return tree.Indicator(left, relation, right)
        case tree.NoiseDiff():
            return _on_own_indices(node, model, depth)
        case tree.Integral(tree.Diff(body, variables), variable) if variable in variables:
            return _by_its_ends(node, body, variables)
        case tree.Call("log", (tree.Call("cosh", arguments),)):
            return tree.Call(LOG_COSH, arguments)
        case tree.Call("log", (tree.Mul((tree.Number() as factor, tree.Call("cosh", arguments))),)):
            return tree.Add((tree.Call("log", (factor,)), tree.Call(LOG_COSH, arguments)))
    return node


def _on_own_indices(node: tree.NoiseDiff, model: Model, depth: int) -> Node:
    """The derivative is taken in all entries at once, on indices that its body cannot use, and then one is picked."""
    sizes = model.noises[node.noise]
    own = [f"∂{depth}.{slot}" for slot in range(len(sizes))]
    ranged = tuple(f"{index}:{size}" for index, size in zip(own, sizes, strict=True))
    wanted = (index if model.is_site(index) else f"{index}:{n}" for index, n in zip(node.indices, sizes, strict=True))
    picks = (tree.Indicator(left, "=", right) for left, right in zip(ranged, wanted, strict=True))
    return tree.Sum(tree.Mul((*picks, replace(node, indices=tuple(own)))), ranged)


def _by_its_ends(node: tree.Integral, body: Node, variables: tuple[str, ...]) -> Node:
    """A derivative may be unbounded at an end. The integral of 0 that stays behind checks the path."""
    others = [*variables]
    others.remove(node.variable)
    primitive = tree.Diff(body, tuple(others)) if others else body
    low, high = (tree.At(primitive, (node.variable,), (end,)) for end in (node.low, node.high))
    return tree.Add((high, tree.Neg(low), replace(node, body=tree.number(0))))
