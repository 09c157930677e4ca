"""A typed formula in a model's symbols: plain text, or LaTeX if it has a backslash."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from hjsym.errors import Span
from hjsym.model.elaboration import elaborate
from hjsym.model.model import Model
from hjsym.model.shapes import resolve, shape
from hjsym.syntax import parser
from hjsym.syntax.tree import Claim, Name, Node

if TYPE_CHECKING:
    from hjsym.latex.vocabulary import Vocabulary


def read_claims(source: str | Span, model: Model, real: Collection[str] = ()) -> list[Claim]:
    if not is_latex(source):
        claims = parser.parse_claims(source, functions=model.functions, roles=_roles(model, real))
        return [elaborate(claim, model, real) for claim in claims]
    from hjsym.latex.formulas import parse_claims

    return parse_claims(source, with_notation(model, real))


def read_expression(source: str | Span, model: Model, real: Collection[str] = ()) -> Node:
    if not is_latex(source):
        node = parser.parse_expression(source, functions=model.functions, roles=_roles(model, real))
        return elaborate(node, model, real)
    from hjsym.latex.formulas import parse_expression

    return parse_expression(source, with_notation(model, real))


def _roles(model: Model, real: Collection[str]) -> dict[str, str]:
    return {**model.roles, **dict.fromkeys(real, "real")}


def vocabulary_of(model: Model, real: Collection[str] = ()) -> "Vocabulary":
    """The model's own symbols, without its [notation]. A tensor with one entry counts as a scalar."""
    from hjsym.latex.vocabulary import Vocabulary

    def slots(node: Node) -> tuple[str, ...]:
        return shape(resolve(node, model, real, free_indices=True), model, real, free_indices=True)

    takes_arguments = {name for name, (formals, _) in model.abbreviations.items() if formals}
    ranks = {name: 0 if name in takes_arguments else len(slots(Name(name))) for name in model.roles}
    return Vocabulary(_roles(model, real), ranks, slots, model.functions)


def is_latex(source: object) -> bool:
    text = source.text[source.start : source.end] if isinstance(source, Span) else source
    return isinstance(text, str) and "\\" in text


def is_reversed(key: str, meaning: str, model: Model) -> bool:
    """Whether a line of notation names the model's symbol first, as x = '\\sigma' does."""
    from hjsym.latex.printer import GREEK

    names = re.findall(r"\\([A-Za-z]+)", meaning)
    return key in model.roles and any(name in GREEK and name not in model.roles for name in names)


def with_notation(model: Model, real: Collection[str]) -> "Vocabulary":
    """The model's symbols and its [notation], for LaTeX that has no macros."""
    from hjsym.latex.formulas import parse_expression
    from hjsym.latex.source.macros import Expander

    vocabulary, expand = vocabulary_of(model, real), Expander([]).expand
    for key, text in model.notation.items():
        if is_reversed(key, text, model):
            meanings: dict[str, Node] = {text: Name(key)}
        elif is_latex(text):
            meanings = {key: parse_expression(text, vocabulary)}
        else:
            meanings = {key: parser.parse_expression(text, functions=model.functions)}
        vocabulary = vocabulary.with_notation(meanings, expand)
    return vocabulary
