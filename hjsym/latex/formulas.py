"""One LaTeX formula on its own, as typed at a prompt. Here a formula with two readings is refused."""

from collections.abc import Collection, Mapping

from hjsym.errors import InputError, Span
from hjsym.latex.meaning.alternatives import Formula, readings_in
from hjsym.latex.meaning.context import Declared, TextContext, Usage
from hjsym.latex.meaning.declarations import declare
from hjsym.latex.meaning.frame import TextFrame
from hjsym.latex.meaning.names import unknown_symbol
from hjsym.latex.source.macros import Expander
from hjsym.latex.source.pieces import Display
from hjsym.latex.source.tokens import FAULT, Token, tokenize
from hjsym.latex.statements import Link, links_of
from hjsym.model.model import Model
from hjsym.model.shapes import resolve
from hjsym.syntax.tree import Claim, Node


def parse_claims(
    source: str | Span, model: Model, real: Collection[str] = (), declared: Mapping[str, Declared] | None = None
) -> list[Claim]:
    """One claim for each link of a chain or a list. `declared` are abbreviations beyond the model's notation."""
    return [_claim(link, model, real, declared or {}) for link in _links(source, [])]


def parse_expression(
    source: str | Span, model: Model, real: Collection[str] = (), declared: Mapping[str, Declared] | None = None
) -> Node:
    first, *others = _links(source, ["=", "0"])
    if others:
        raise InputError("this is a claim or a list, not one expression", first.sign.span if first.sign else first.row)
    return _claim(first, model, real, declared or {}).left


def _links(source: str | Span, ending: list[str]) -> list[Link]:
    span = Span(source, 0, len(source)) if isinstance(source, str) else source
    delimiters = ("$", r"\[", r"\]", r"\(", r"\)", r"\par")
    tokens = [token for token in Expander(tokenize(span)) if token.text not in delimiters]
    for text, place in tokens:
        if text.startswith(FAULT):
            raise InputError(text.removeprefix(FAULT), place)
    end = span._replace(start=span.end)
    if not (
        links := links_of(Display(Token("$", span), [*tokens, *(Token(text, end) for text in ending)], Token("$", end)))
    ):
        raise InputError("a formula is missing here", span)
    return links


def _claim(link: Link, model: Model, real: Collection[str], declared: Mapping[str, Declared]) -> Claim:
    if link.fault or not link.sign:
        raise link.fault or InputError("it states no relation", link.row)
    if link.conditions:
        raise InputError(
            "a side condition is not part of a typed claim; put it in the model's assume", link.conditions[0][0].span
        )
    frame = TextFrame.of_model(model, tuple(real))
    context = TextContext(Usage(has_mean=True))
    for key, text in model.notation.items():
        declare(context, key, Span(text, 0, len(text)), Expander([]).expand, model.roles)
    context.declared |= {name.replace("_", ""): meaning for name, meaning in declared.items()}
    formula = Formula(link.left, link.relation, link.right, link.sign.span)
    first, *others = readings_in(frame, formula, context, lambda claim, model: False)
    if others and (fork := others[0].fork):
        raise InputError(f"this has two readings: {fork.message}", fork.span)
    for symbol in first.state.unknown.values():
        if symbol.stem not in first.state.arbitrary:
            error = unknown_symbol(symbol)
            raise InputError(error.message.partition(", and")[0], error.span)
    return resolve(first.claim, model, real, free_indices=True)
