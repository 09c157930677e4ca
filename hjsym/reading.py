"""A typed formula in a model's symbols: plain text, or LaTeX if it has a backslash."""

from collections.abc import Collection

from hjsym.errors import Span
from hjsym.model.elaboration import elaborate
from hjsym.model.model import Model
from hjsym.syntax import parser
from hjsym.syntax.tree import Claim, Node


def read_claims(source: str | Span, model: Model, real: Collection[str] = ()) -> list[Claim]:
    if not is_latex(source):
        claims = parser.parse_claims(source, functions=model.functions, roles=roles_of(model, real))
        return [elaborate(claim, model, real) for claim in claims]
    from hjsym.latex.formulas import parse_claims

    return parse_claims(source, model, real)


def read_expression(source: str | Span, model: Model, real: Collection[str] = ()) -> Node:
    if not is_latex(source):
        node = parser.parse_expression(source, functions=model.functions, roles=roles_of(model, real))
        return elaborate(node, model, real)
    from hjsym.latex.formulas import parse_expression

    return parse_expression(source, model, real)


def roles_of(model: Model, real: Collection[str]) -> dict[str, str]:
    return {**model.roles, **dict.fromkeys(real, "real")}


def is_latex(source: object) -> bool:
    text = source.text[source.start : source.end] if isinstance(source, Span) else source
    return isinstance(text, str) and "\\" in text
