"""Variance, covariance and MMSE, spelled out in brackets and means."""

from collections.abc import Callable
from fractions import Fraction

from hjsym.syntax.tree import Add, Bracket, Mean, Mul, Neg, Node, Norm, Number, Pow


def _total(body: Node) -> Node:
    return Mean(Bracket(body))


def _variance(average: Callable[[Node], Node], body: Node) -> Node:
    two = Number(Fraction(2))
    return Add((average(Pow(Norm(body), two)), Neg(Pow(Norm(average(body)), two))))


def _covariance(average: Callable[[Node], Node], first: Node, second: Node) -> Node:
    return Add((average(Mul((first, second))), Neg(Mul((average(first), average(second))))))


SHORTHANDS: dict[str, tuple[int, Callable[..., Node]]] = {
    "var": (1, lambda body: _variance(Bracket, body)),
    "cov": (2, lambda first, second: _covariance(Bracket, first, second)),
    "Var": (1, lambda body: _variance(_total, body)),
    "Cov": (2, lambda first, second: _covariance(_total, first, second)),
    "mmse": (1, lambda body: Mean(_variance(Bracket, body))),
}
"""Each name's number of arguments and its expansion. Lower case is under ⟨·⟩ and upper case under E⟨·⟩."""
