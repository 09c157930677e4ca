"""The words of the language, and the trees for those whose arguments are plain expressions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from hjsym.errors import InputError, LimitError, Span
from hjsym.numeric.exact import whole
from hjsym.syntax import tree
from hjsym.syntax.shorthands import OPERATIONS, SHORTHANDS, indicator, matmul
from hjsym.syntax.tree import Node

MAX_ORDER = 12
MAX_SHORTHAND_NODES = 10_000  # each shorthand doubles its argument

FUNCTIONS = frozenset({"sqrt", "exp", "log", "log1p", "sinh", "cosh", "tanh", "sin", "cos", "max", "min"})
SYNONYMS = {"ln": "log", "MMSE": "mmse", "Abs": "abs", "Derivative": "diff", "Max": "max", "Min": "min"}
KEYWORDS = FUNCTIONS | {"E", "abs", "diff", "sum", *SHORTHANDS, *SYNONYMS}
SOFT_WORDS = frozenset({"integral", "mean", "tensor", "ind", "delta", "matmul", *OPERATIONS}) - KEYWORDS
"""Words only where a parenthesis follows and the model has no such symbol, so that delta can name a parameter."""

_VARIADIC = ("diff", "mean", "tensor", "matmul", "max", "min")
_ARGUMENTS = {"integral": 4, "delta": 2} | {word: count for word, (count, _) in SHORTHANDS.items()}


def applied(word: str, arguments: Sequence[Node], span: Span) -> Node:
    """The tree for `word(arguments)`."""
    if word in _VARIADIC:
        if len(arguments) < 2:
            raise InputError(f"{word} takes two or more arguments, as in {word}(A, b)", span)
    elif len(arguments) != (count := _ARGUMENTS.get(word, 1)):
        raise InputError(f"{word} takes {count} argument{'s' * (count > 1)}, not {len(arguments)}", span)
    return replace(_node(word, arguments, span), span=span)


def _node(word: str, arguments: Sequence[Node], span: Span) -> Node:
    body, *rest = arguments
    match word:
        case "diff":
            return _derivative(body, rest, span)
        case "integral":
            return tree.Integral(body, _bare_name(rest[0]), rest[1], rest[2])
        case "mean":
            return tree.PartialMean(body, tuple(map(_bare_name, rest)))
        case "tensor":
            return tree.Tensor(body, tuple(map(_bare_name, rest)))
        case "delta":
            left, right = (str(part.value) if isinstance(part, tree.Number) else _bare_name(part) for part in arguments)
            return indicator(left, "=", right)
        case "matmul":
            return matmul(*arguments)
        case "abs":
            return tree.Norm(body)
    if word in FUNCTIONS:
        return tree.Call(word, tuple(arguments))
    node = OPERATIONS[word](body) if word in OPERATIONS else SHORTHANDS[word][1](*arguments)
    check_size(node, word, span)
    return node


def check_size(node: Node, word: str, span: Span | None) -> None:
    if any(islice(tree.walk(node), MAX_SHORTHAND_NODES, None)):
        raise LimitError(f"{word} expands to more than {MAX_SHORTHAND_NODES} symbols; nest it less", span)


def _derivative(body: Node, arguments: Sequence[Node], span: Span) -> Node:
    """`h1, 3` stands for `h1, h1, h1`. Derivatives commute, so those in entries of the noise are taken first."""
    variables: list[Node] = []
    for previous, argument in zip([None, *arguments], arguments, strict=False):
        if isinstance(argument, tree.Number) and isinstance(previous, tree.Name | tree.Component):
            variables += [previous] * (whole(argument.value, name="order", most=MAX_ORDER) - 1)
        else:
            variables.append(argument)
        if len(variables) > MAX_ORDER:
            raise LimitError(f"a derivative's order is at most {MAX_ORDER}; take fewer", argument.span)
    names = []
    for variable in variables:
        if isinstance(variable, tree.Component):
            body = tree.NoiseDiff(body, _bare_name(variable.body), variable.indices, span=span)
        else:
            names.append(_bare_name(variable))
    return tree.Diff(body, tuple(names)) if names else body


def _bare_name(node: Node) -> str:
    if not isinstance(node, tree.Name) or node.primes:
        raise InputError("expected the name of a variable or an index here, as in diff(F, t) or x[i]", node.span)
    return node.name
