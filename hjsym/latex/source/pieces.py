"""What a manuscript is made of, whether it was written in LaTeX, in Markdown or in a notebook."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from hjsym.errors import InputError, Span
from hjsym.latex.source.tokens import Stream, Token

_ENVIRONMENTS = """equation align alignat xalignat flalign gather multline eqnarray displaymath dmath IEEEeqnarray
    empheq"""
DISPLAY_CLOSERS = {r"\[": r"\]", "$$": "$$"} | {
    rf"\begin{{{name}{star}}}": rf"\end{{{name}{star}}}" for name in _ENVIRONMENTS.split() for star in ("", "*")
}


@dataclass
class Display:
    """`opener` is the token that began it. A `fault` keeps it from being read at all.

    A `doubt` says why TeX may never reach it; such a display must not be refuted.
    """

    opener: Token
    tokens: list[Token] = field(default_factory=list)
    closer: Token | None = None
    fault: InputError | None = None
    doubt: str = ""


@dataclass
class Inline:
    """A formula in running text. With its dollar signs it is `text[start:end]` of its `Prose`."""

    text: str
    start: int
    end: int
    span: Span
    runs: list[Token] = field(repr=False)

    @cached_property
    def tokens(self) -> list[Token]:
        return list(Stream(self.runs))


class Prose(NamedTuple):
    """Running text without its markup, up to the next blank line or other piece. References stand as \\ref{key}."""

    text: str
    formulas: tuple[Inline, ...]
    span: Span
    opens_paragraph: bool
    doubt: str = ""


class Boundary(NamedTuple):
    """The start or end of the environment `name`, a heading of `level` 1 for a section, or an item of a list."""

    kind: Literal["begin", "end", "section", "item"]
    name: str
    title: str
    span: Span
    level: int = 0
    label: str = ""


class Directive(NamedTuple):
    """What follows `hjsym:` in a comment. One inside a display comes before that display."""

    span: Span


class Gap(NamedTuple):
    """A place that was not read as TeX would read it. If it `is_lost`, displays may have been missed there."""

    message: str
    span: Span
    is_lost: bool
    doubt: str = ""
    """That of the displays which follow, if the gap is a condition that cannot be evaluated."""


Piece: TypeAlias = Prose | Display | Boundary | Directive | Gap
