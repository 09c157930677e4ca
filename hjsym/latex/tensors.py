"""Matrix notation as contractions and outer products: x^T W y, x y^T, W y, traces, and ∇ in h."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hjsym.errors import InputError, LimitError, Span
from hjsym.latex.printer import rank
from hjsym.syntax import tree
from hjsym.syntax.tree import Node

MAX_WRITTEN_OUT = 5_000

AXIS = "∇"
"""Stands for an entry of h, as a name or a variable of derivation, until a norm or a product sums over it."""
MISMATCH = "shapes do not match"


@dataclass(frozen=True)
class MatrixProduct(Node):
    """The tree has no such product, so only a trace may take it up. The flags say which factor is transposed."""

    left: Node
    right: Node
    flipped: tuple[bool, bool]


class Value(NamedTuple):
    """A tree with its number of slots. A `flipped` value is the transpose of its node."""

    node: Node
    rank: int = 0
    flipped: bool = False

    def under(self, operator: Callable[[Node], Node]) -> "Value":
        """A linear operator leaves the shape alone."""
        return self._replace(node=operator(self.node))


class Factor(NamedTuple):
    """`joiner` is the sign before it, and "" for juxtaposition."""

    joiner: str
    value: Value
    span: Span


def has_axis(node: Node) -> bool:
    return any(
        (isinstance(part, tree.Name) and part.name == AXIS) or (isinstance(part, tree.Diff) and AXIS in part.variables)
        for part in tree.walk(node)
    )


def along(node: Node, axis: str) -> Node:
    node = tree.map_children(node, lambda child: along(child, axis))
    if isinstance(node, tree.Diff):
        return replace(node, variables=tuple(axis if name == AXIS else name for name in node.variables))
    return replace(node, name=axis) if node == tree.Name(AXIS) else node


def over_axes(node: Node, axes: Sequence[str], span: Span) -> Node:
    if len(axes) * sum(1 for _ in tree.walk(node)) > MAX_WRITTEN_OUT:
        raise LimitError(f"with its gradients written out it has more than {MAX_WRITTEN_OUT} symbols; split it", span)
    terms = tuple(along(node, axis) for axis in axes)
    return tree.Add(terms, span=span) if len(terms) > 1 else terms[0]


def multiplied(nodes: Sequence[Node], span: Span) -> Node:
    factors = tuple(part for node in nodes for part in (node.factors if isinstance(node, tree.Mul) else (node,)))
    return tree.Mul(factors, span=span) if len(factors) > 1 else factors[0]


class Algebra:
    def __init__(self, ranks: Mapping[str, int], axes: Sequence[str]) -> None:
        self.ranks, self.axes = ranks, axes

    def transpose(self, value: Value, span: Span) -> Value:
        if value.rank > 2:
            raise InputError("only a vector or a matrix has a transpose", span)
        if value.rank == 2 and not value.flipped and (turned := self._turned(value.node)):
            return Value(turned, 2)
        return value._replace(flipped=value.rank > 0 and not value.flipped)

    def _turned(self, node: Node) -> Node | None:
        """The transpose of a matrix that is built from vectors; None for any other."""
        if isinstance(node, tree.Mul):
            places = [place for place, factor in enumerate(node.factors) if rank(factor, self.ranks)]
            factors: list[Node | None] = list(node.factors)
            if len(places) == 2:
                factors[places[0]], factors[places[1]] = factors[places[1]], factors[places[0]]
            elif places:
                factors[places[0]] = self._turned(node.factors[places[0]])
            return replace(node, factors=tuple(filter(None, factors))) if places and all(factors) else None
        if isinstance(node, tree.Add | tree.Neg | tree.Bracket | tree.Mean | tree.Diff):
            turned = [self._turned(child) for child in tree.children(node)]
            remaining = filter(None, turned)
            return tree.map_children(node, lambda _: next(remaining)) if all(turned) else None
        return None

    def product(self, factors: list[Factor]) -> Value:
        """Juxtaposition and ⊗ bind first, then each · joins the nearest tensors on its two sides."""
        runs: list[list[Factor]] = [[]]
        for factor in factors:
            if factor.joiner == r"\cdot":
                runs.append([])
            runs[-1].append(factor)
        result = self._juxtaposed(runs[0])
        reach = 0  # where the run before the dot starts
        for run in map(self._juxtaposed, runs[1:]):
            left, right = _last_tensor(result, reach), next((k for k, f in enumerate(run) if f.value.rank), None)
            reach = len(result)
            if left is not None and right is not None:
                result[left] = result[left]._replace(
                    value=self.dot(result[left].value, run[right].value, run[right].span)
                )
                del run[right]
                reach = left
            result += run
        tensors = [factor for factor in result if factor.value.rank]
        if len(tensors) > 1:
            advice = r"write x\cdot y, x^\top y, xy^\top or x\otimes y"
            raise InputError(f"{MISMATCH}: these two tensors stand side by side; {advice}", tensors[1].span)
        node = multiplied([factor.value.node for factor in result], factors[0].span)
        return tensors[0].value._replace(node=node) if tensors else Value(node)

    def _juxtaposed(self, run: list[Factor]) -> list[Factor]:
        result: list[Factor] = []
        open_tensors: list[int] = []
        for factor in run:
            if factor.value.rank and open_tensors:
                before = result[open_tensors[-1]]
                if joint := self._joined(before.value, factor):
                    result[open_tensors[-1]] = before._replace(value=joint)
                    open_tensors = open_tensors if joint.rank else open_tensors[:-1]
                    continue
            open_tensors += [len(result)] * (factor.value.rank > 0)
            result.append(factor)
        return result

    def _joined(self, left: Value, factor: Factor) -> Value | None:
        """The matrix product of two neighbours; None where a dot may yet part them, as in x·x' y·y'."""
        right, span = factor.value, factor.span
        if factor.joiner == r"\times":
            return None
        if factor.joiner == r"\otimes":
            if left.flipped or right.flipped:
                raise InputError(r"a transpose beside \otimes has two readings; remove it", span)
            return Value(multiplied([left.node, right.node], span), left.rank + right.rank)
        match (left.rank, left.flipped), (right.rank, right.flipped):
            case (1, True), (1, False):
                return self.dot(left, right, span)
            case (1, False), (1, True):
                return Value(multiplied([left.node, right.node], span), 2)
            case (2, flipped), (1, False):
                return Value(self._applied(left.node, right.node, span, on_left=flipped), 1)
            case (1, True), (2, flipped):
                return Value(self._applied(right.node, left.node, span, on_left=not flipped), 1, True)
            case (2, first), (2, second):
                return Value(MatrixProduct(left.node, right.node, (first, second), span=span), 2)
        return None

    def _applied(self, matrix: Node, vector: Node, span: Span, *, on_left: bool) -> Node:
        return tree.Dot((vector, matrix) if on_left else (matrix, vector), span=span)

    def dot(self, left: Value, right: Value, span: Span) -> Value:
        if has_axis(left.node) or has_axis(right.node):
            if not (left.rank == right.rank == 1 and has_axis(left.node) and has_axis(right.node)):
                raise InputError(f"{MISMATCH}: a gradient in h can only be paired with another, or with h", span)
            return Value(over_axes(multiplied([left.node, right.node], span), self.axes, span))
        if left.rank + right.rank > 2 and any(value.flipped and value.rank == 2 for value in (left, right)):
            if left.rank != right.rank:
                return self.dot(right._replace(flipped=False), left._replace(flipped=False), span)
            left, right = self._aligned(left, right, span)
        elif right.flipped and not left.flipped and left.rank == 1:
            raise InputError(r"x\cdot y^\top has two readings; write x\cdot y or xy^\top", span)
        operands: tuple[Node, ...] = (left.node, right.node)
        if self._is_applied(right.node, matrix=0) and left.rank == 1:
            operands = (left.node, *tree.children(right.node))
        elif self._is_applied(left.node, matrix=1) and right.rank == 1:
            operands = (*tree.children(left.node), right.node)
        return Value(tree.Dot(operands, span=span), abs(left.rank - right.rank))

    def _is_applied(self, node: Node, matrix: int) -> bool:
        """Whether this is W·y (`matrix` 0) or x·W (1), which one more vector makes x·W·y."""
        counts = [rank(operand, self.ranks) for operand in node.operands] if isinstance(node, tree.Dot) else []
        return counts == ([1, 2] if matrix else [2, 1])

    def _aligned(self, left: Value, right: Value, span: Span) -> tuple[Value, Value]:
        """Two matrices with the same scalar product as these, and neither flipped."""
        if left.flipped != right.flipped:
            flipped, other = (left, right) if left.flipped else (right, left)
            if not (turned := self._turned(other.node)):
                raise InputError("the product of a matrix with a transposed noise is not part of the language", span)
            return Value(flipped.node, 2), Value(turned, 2)
        return Value(left.node, 2), Value(right.node, 2)

    def trace(self, value: Value, span: Span) -> Value:
        if value.rank != 2:
            raise InputError(f"{MISMATCH}: only a matrix has a trace", span)
        return Value(self._trace(value.node, span))

    def _trace(self, node: Node, span: Span) -> Node:
        match node:
            case MatrixProduct(left, right, (first, second)):
                return self.dot(Value(left, 2, first), self.transpose(Value(right, 2, second), span), span).node
            case tree.Add() | tree.Neg() | tree.Bracket() | tree.Mean() | tree.Diff():
                return tree.map_children(node, lambda child: self._trace(child, span))
            case tree.Mul(factors) if len(places := list(self._tensors(factors))) == 1:
                return tree.map_children(node, lambda f: self._trace(f, span) if f is factors[places[0]] else f)
        return tree.Sum(tree.Component(node, ("tr", "tr"), span=span), ("tr",), span=span)

    def _tensors(self, factors: Sequence[Node]) -> Iterator[int]:
        for place, factor in enumerate(factors):
            if rank(factor, self.ranks) or any(isinstance(part, MatrixProduct) for part in tree.walk(factor)):
                yield place


def _last_tensor(factors: list[Factor], start: int) -> int | None:
    return next((place for place in reversed(range(start, len(factors))) if factors[place].value.rank), None)
