"""A typed formula in a model's symbols: plain text, or LaTeX if it has a backslash."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from hjsym.errors import Span
from hjsym.model.model import Model
from hjsym.model.shapes import resolve, shape
from hjsym.syntax import parser
from hjsym.syntax.tree import Claim, Name, Node

if TYPE_CHECKING:
    from hjsym.syntax.latex.vocabulary import Vocabulary


def read_claims(source: str | Span, model: Model, real: Collection[str] = ()) -> list[Claim]:
    if not _is_latex(source):
        return parser.parse_claims(source, functions=model.functions)
    from hjsym.syntax.latex.formulas import parse_claims

    return parse_claims(source, _with_notation(model, real))


def read_expression(source: str | Span, model: Model, real: Collection[str] = ()) -> Node:
    if not _is_latex(source):
        return parser.parse_expression(source, functions=model.functions)
    from hjsym.syntax.latex.formulas import parse_expression

    return parse_expression(source, _with_notation(model, real))


def vocabulary_of(model: Model, real: Collection[str] = ()) -> "Vocabulary":
    """The model's own symbols, without its [notation]. A tensor with one entry counts as a scalar."""
    from hjsym.syntax.latex.vocabulary import Vocabulary

    def slots(node: Node) -> tuple[str, ...]:
        return shape(resolve(node, model, real, free_indices=True), model, real, free_indices=True)

    ranks = {name: len(slots(Name(name))) for name in model.roles}
    return Vocabulary({**model.roles, **dict.fromkeys(real, "real")}, ranks, slots, model.functions)


def _is_latex(source: object) -> bool:
    text = source.text[source.start : source.end] if isinstance(source, Span) else source
    return isinstance(text, str) and "\\" in text


def _with_notation(model: Model, real: Collection[str]) -> "Vocabulary":
    from hjsym.syntax.latex.macros import Expander

    meanings = {key: parser.parse_expression(text, functions=model.functions) for key, text in model.notation.items()}
    return vocabulary_of(model, real).with_notation(meanings, Expander([]).expand)
