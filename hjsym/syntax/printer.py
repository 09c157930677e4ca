"""A tree as plain text that reads back with the same meaning."""

from hjsym.numeric.exact import spell
from hjsym.syntax import tree
from hjsym.syntax.tree import Node

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def to_text(node: Node) -> str:
    return _write(node)[0]


def _bound(node: Node, level: int) -> str:
    text, binding = _write(node)
    return text if binding >= level else f"({text})"


def _write(node: Node) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    match node:
        case tree.Number(value):
            text = spell(value)
            return text, _SUM if value < 0 else _PRODUCT if "/" in text else _ATOM
        case tree.Name(name, primes):
            return name + "'" * primes, _ATOM
        case tree.Add((first, *others)):
            head = to_text(first) if isinstance(first, tree.Neg) else _bound(first, _PRODUCT)
            return head + "".join(map(_signed_term, others)), _SUM
        case tree.Neg(body):
            return f"-{_bound(body, _PRODUCT)}", _SUM
        case tree.Mul(factors):
            text = "".join(map(_signed_factor, factors))
            return text[1:] if text[0] == "*" else f"1{text}", _PRODUCT
        case tree.Inverse():
            return f"1{_signed_factor(node)}", _PRODUCT
        case tree.Pow(base, exponent):
            head = f"({to_text(base)})" if isinstance(base, tree.Mean) else _bound(base, _ATOM)
            return f"{head}^{_bound(exponent, _ATOM)}", _POWER
        case tree.Dot(operands):
            plain = (tree.Name, tree.Bracket, tree.Mean)  # 2.5 would be a number
            return ".".join(to_text(o) if isinstance(o, plain) else f"({to_text(o)})" for o in operands), _PRODUCT
        case tree.Norm(body):
            text = to_text(body)
            return f"abs({text})" if "|" in text else f"|{text}|", _ATOM
        case tree.Bracket(body):
            return f"<{to_text(body)}>", _ATOM
        case tree.Mean(body):
            return f"E{to_text(body)}" if isinstance(body, tree.Bracket) else f"E[{to_text(body)}]", _ATOM
        case tree.Diff(body, names) | tree.Sum(body, names):
            return f"{'diff' if isinstance(node, tree.Diff) else 'sum'}({to_text(body)}, {', '.join(names)})", _ATOM
        case tree.Call(function, arguments, primes):
            return function + "'" * primes + f"({', '.join(map(to_text, arguments))})", _ATOM
        case tree.Component(body, indices):
            return f"{_bound(body, _ATOM)}[{', '.join(indices)}]", _ATOM
        case tree.Claim(left, relation, right):
            return f"{to_text(left)} {relation} {to_text(right)}", _SUM
    raise TypeError(node)


def _signed_term(term: Node) -> str:
    return f" - {_bound(term.body, _PRODUCT)}" if isinstance(term, tree.Neg) else f" + {_bound(term, _PRODUCT)}"


def _signed_factor(factor: Node) -> str:
    return f"/{_bound(factor.body, _POWER)}" if isinstance(factor, tree.Inverse) else f"*{_bound(factor, _POWER)}"
