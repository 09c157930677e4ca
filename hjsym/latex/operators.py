"""How far 𝔼, ∂, Σ and / reach along a product. Where the field has two habits, both readings are kept."""

from collections.abc import Callable
from itertools import takewhile
from typing import Literal, NamedTuple

from hjsym.errors import InputError, LimitError, Span
from hjsym.latex.symbols import Reading, has_free_replica, is_coefficient, is_random
from hjsym.latex.tensors import Algebra, Factor, Value, multiplied
from hjsym.syntax import tree
from hjsym.syntax.parser import MAX_NESTING


class Prefix(NamedTuple):
    """An operator that waits for its operand. A "closed mean" is E[…], or stands inside another mean."""

    joiner: str
    kind: Literal["mean", "closed mean", "derivative", "sum", "function"]
    apply: Callable[[Value], Value]
    span: Span


def resolved(items: list[Factor | Prefix], reading: Reading, algebra: Algebra) -> Value:
    """Operators take their operands from the right, so each sees only finished factors."""
    if sum(isinstance(item, Prefix) for item in items) > MAX_NESTING:
        raise LimitError(f"one product has more than {MAX_NESTING} operators; simplify it", items[0].span)
    backwards: list[Factor] = []
    for item in reversed(items):
        if isinstance(item, Factor):
            backwards.append(item)
            continue
        if not backwards or backwards[-1].joiner:
            raise InputError("this operator stands before nothing", item.span)
        reach = _reach(item, backwards[::-1], reading)
        operand = _product(backwards[: -reach - 1 : -1], reading, algebra)
        backwards[-reach:] = [Factor(item.joiner, item.apply(operand), item.span)]
    return _product(backwards[::-1], reading, algebra)


def _reach(prefix: Prefix, factors: list[Factor], reading: Reading) -> int:
    if prefix.kind == "sum" or len(factors) == 1:
        return len(factors)
    if prefix.kind == "function":
        if not factors[1].joiner and is_coefficient(factors[1].value.node, reading.vocabulary):
            raise InputError("the argument of this function has two readings; put it in parentheses", prefix.span)
        return 1
    if prefix.kind == "derivative":
        return _derivative_reach(prefix, factors, reading)
    reach = 1
    for place, factor in enumerate(factors[1:], 2):
        node = factor.value.node
        if isinstance(node, tree.Mean) or has_free_replica(node, reading.vocabulary):
            break
        reach = place if is_random(node, reading.vocabulary) else reach
    if is_coefficient(factors[0].value.node, reading.vocabulary) or prefix.kind == "mean" or reach == 1:
        return reach
    return reach if reading.is_unusual("𝔼 may end at its bracket or reach over the product", prefix.span) else 1


def _derivative_reach(prefix: Prefix, factors: list[Factor], reading: Reading) -> int:
    """∂F ∂F and ∂H x·x' are products. A coefficient or a vector is only the start of the operand."""
    vocabulary, first = reading.vocabulary, factors[0].value
    start = 1 + sum(1 for _ in takewhile(lambda f: is_coefficient(f.value.node, vocabulary), factors))
    later = (place for place, f in enumerate(factors[start:], start) if isinstance(f.value.node, tree.Diff))
    reach = next(later, len(factors))
    inner = first.node
    while isinstance(inner, tree.Diff):
        inner = inner.body
    if isinstance(inner, tree.Name) and not first.rank and not is_coefficient(inner, vocabulary):
        return 1
    if is_coefficient(first.node, vocabulary):
        return reach
    names = (node for factor in factors[1:reach] for node in tree.walk(factor.value.node))
    if all(not isinstance(node, tree.Name) or vocabulary.roles.get(node.name) in ("size", "real") for node in names):
        return 1
    usually_all = bool(first.rank) and not isinstance(first.node, tree.Diff)
    unusual = reading.is_unusual("∂ may act on the next factor or on the whole product", prefix.span)
    return reach if usually_all != unusual else 1


def _product(factors: list[Factor], reading: Reading, algebra: Algebra) -> Value:
    """In 1/2N the divisor is 2N, and in 1/N 𝔼⟨A⟩ it is N."""
    result: list[Factor] = []
    place = 0
    while place < len(factors):
        factor, end = factors[place], place + 1
        if factor.joiner == "/":
            kind = is_coefficient(factor.value.node, reading.vocabulary)
            while end < len(factors) and _extends_divisor(factors[end], kind, reading):
                end += 1
            if end > place + 1 and reading.is_unusual("a/bc is a/(bc) or (a/b)c", factor.span):
                end = place + 1
            if factor.value.rank:
                raise InputError("only a scalar can divide", factor.span)
            divisor = multiplied([other.value.node for other in factors[place:end]], factor.span)
            factor = Factor("", Value(tree.Inverse(divisor, span=factor.span)), factor.span)
        result.append(factor)
        place = end
    return result[0].value if len(result) == 1 else algebra.product([result[0]._replace(joiner=""), *result[1:]])


def _extends_divisor(factor: Factor, is_plain: bool, reading: Reading) -> bool:
    value = factor.value
    return not factor.joiner and not value.rank and is_coefficient(value.node, reading.vocabulary) == is_plain
