"""One LaTeX formula on its own, as typed at a prompt. Here a formula with two readings is refused."""

from hjsym.errors import InputError, Span
from hjsym.latex.claims import Read, read
from hjsym.latex.source.displays import Display
from hjsym.latex.source.macros import Expander
from hjsym.latex.source.tokens import FAULT, Token, tokenize
from hjsym.latex.statements import Link, links_of
from hjsym.latex.vocabulary import Vocabulary
from hjsym.syntax.tree import Claim, Node


def parse_claims(source: str | Span, vocabulary: Vocabulary) -> list[Claim]:
    """One claim for each link of a chain or a list."""
    return [_certain(read(link, vocabulary)) for link in _links(*_expanded(source), vocabulary, [])]


def parse_expression(source: str | Span, vocabulary: Vocabulary) -> Node:
    return expression_of(*_expanded(source), vocabulary)


def expression_of(tokens: list[Token], span: Span, vocabulary: Vocabulary) -> Node:
    """`tokens` have had their macros expanded."""
    first, *others = _links(tokens, span, vocabulary, ["=", "0"])
    if others:
        raise InputError("this is a claim or a list, not one expression", first.sign.span if first.sign else first.row)
    return _certain(read(first, vocabulary)).left


def _expanded(source: str | Span) -> tuple[list[Token], Span]:
    span = Span(source, 0, len(source)) if isinstance(source, str) else source
    tokens = [
        token for token in Expander(tokenize(span)) if token.text not in ("$", r"\[", r"\]", r"\(", r"\)", r"\par")
    ]
    return tokens, span


def _links(tokens: list[Token], span: Span, vocabulary: Vocabulary, ending: list[str]) -> list[Link]:
    end = span._replace(start=span.end)
    for text, place in tokens:
        if text.startswith(FAULT):
            raise InputError(text.removeprefix(FAULT), place)
    display = Display(Token("$", span), [*tokens, *(Token(text, end) for text in ending)], Token("$", end))
    if not (links := links_of(display, vocabulary)):
        raise InputError("a formula is missing here", span)
    return links


def _certain(reading: Read) -> Claim:
    if reading.forks:
        raise InputError(f"this has two readings: {reading.forks[0].message}", reading.forks[0].span)
    return reading.claim
