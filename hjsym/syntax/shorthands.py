"""Spellings that need no node of their own: variances, matrix algebra, and restrictions on indices."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import TypeAlias

from hjsym.errors import InputError, LimitError, Span
from hjsym.syntax import tree
from hjsym.syntax.indices import fresh_indices, with_index
from hjsym.syntax.tree import Add, Bracket, Call, Component, Inverse, Mean, Mul, Neg, Node, Norm, Pow, number

Condition: TypeAlias = tuple[str, str, str]
"""Two indices or sites with one of COMPARISONS between them."""

MAX_RANGE = 20
COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")


def indicator(left: str, relation: str, right: str) -> Node:
    """1 where the condition holds and 0 elsewhere."""
    if relation in (">", ">="):
        return indicator(right, relation.replace(">", "<"), left)
    less, equal = tree.Indicator(left, "<", right), tree.Indicator(left, "=", right)
    return {"<": less, "=": equal, "<=": Add((less, equal)), "!=": Add((number(1), Neg(equal)))}[relation]


def condition_of(node: Node) -> Condition | None:
    """The inverse of `indicator`."""
    last = node.terms[-1] if isinstance(node, Add) else node
    last = last.body if isinstance(last, Neg) else last
    if isinstance(last, tree.Indicator):
        for relation in ("<", "=", "<=", "!="):
            if node == indicator(last.left, relation, last.right):
                return last.left, relation, last.right
    return None


def restricted(body: Node, conditions: Iterable[Condition]) -> Node:
    """`body` where all conditions hold, and 0 elsewhere. That an index is at least 1 goes without saying."""
    needed = (condition for condition in conditions if condition[:2] != ("1", "<="))
    return tree.product([*(indicator(*condition) for condition in needed), body])


def summed_range(body: Node, label: str, start: str, end: tuple[str, int], span: Span | None = None) -> Node:
    """The sum over `label` from `start` to a name or number plus an offset. Terms at known places are written out."""
    last, offset = end
    if last.isdigit():
        stop = int(last) + offset
        first = int(start) if start.isdigit() else 1
        if stop - first >= MAX_RANGE:
            raise LimitError(f"a sum is written out to at most {MAX_RANGE} terms; give its end a name", span)
        body = body if start.isdigit() else restricted(body, [(start, "<=", label)])
        return tree.total([with_index(body, label, str(k)) for k in range(first, stop + 1)])
    if offset > MAX_RANGE or (offset and start not in ("1", "2")):
        raise InputError(f"a sum past {last} starts at 1 or 2 and has few more terms; split it at {last}", span)
    conditions = [(str(int(start) - 1), "<", label) if start.isdigit() else (start, "<=", label)]
    inner = tree.ReplicaSum(body if start == "1" else restricted(body, conditions), label, last, span=span)
    return tree.total([inner, *(with_index(body, label, last, k) for k in range(1, offset + 1))])


def transpose(matrix: Node) -> Node:
    names = fresh_indices(matrix)
    i, j = next(names), next(names)
    return tree.Tensor(Component(matrix, (j, i)), (i, j))


def trace(matrix: Node) -> Node:
    i = next(fresh_indices(matrix))
    return tree.Sum(Component(matrix, (i, i)), (i,))


def matmul(*matrices: Node) -> Node:
    def times(first: Node, second: Node) -> Node:
        names = fresh_indices(first, second)
        i, j, k = next(names), next(names), next(names)
        return tree.Tensor(tree.Sum(Mul((_entry(first, i, k), _entry(second, k, j))), (k,)), (i, j))

    return reduce(times, matrices)


def _entry(matrix: Node, row: str, column: str) -> Node:
    """The entry of a transpose is written as one of the matrix itself, which reads better."""
    match matrix:
        case tree.Tensor(Component(inner)) if matrix == transpose(inner):
            return Component(inner, (column, row), span=matrix.span)
    return Component(matrix, (row, column), span=matrix.span)


def _total(body: Node) -> Node:
    return Mean(Bracket(body))


def _variance(average: Callable[[Node], Node], body: Node) -> Node:
    return Add((average(Pow(Norm(body), number(2))), Neg(Pow(Norm(average(body)), number(2)))))


def _covariance(average: Callable[[Node], Node], first: Node, second: Node) -> Node:
    return Add((average(Mul((first, second))), Neg(Mul((average(first), average(second))))))


def _ratio(top: str, bottom: str) -> Callable[[Node], Node]:
    return lambda body: Mul((Call(top, (body,)), Inverse(Call(bottom, (body,)))))


SHORTHANDS: dict[str, tuple[int, Callable[..., Node]]] = {
    "var": (1, lambda body: _variance(Bracket, body)),
    "cov": (2, lambda first, second: _covariance(Bracket, first, second)),
    "Var": (1, lambda body: _variance(_total, body)),
    "Cov": (2, lambda first, second: _covariance(_total, first, second)),
    "mmse": (1, lambda body: Mean(_variance(Bracket, body))),
}
"""Each statistic's number of arguments and its expansion. Lower case is under ⟨·⟩ and upper case under E⟨·⟩."""

OPERATIONS: dict[str, Callable[[Node], Node]] = {
    "abs": Norm,
    "transpose": transpose,
    "tr": trace,
    "tan": _ratio("sin", "cos"),
    "coth": _ratio("cosh", "sinh"),
    "sech": lambda body: Inverse(Call("cosh", (body,))),
    "O": tree.BigO,
}
"""Words of one argument, with their expansions."""
