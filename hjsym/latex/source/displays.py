"""The displayed formulas of a manuscript, each with the sentence that it stands in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from hjsym.errors import InputError, Span
from hjsym.latex.source.tokens import DIRECTIVE, FAULT, Stream, Token, Unclosed, source_of

_ENVIRONMENTS = "equation align alignat flalign gather multline eqnarray displaymath dmath IEEEeqnarray empheq"
_CLOSERS = {r"\[": r"\]", "$$": "$$"} | {
    rf"\begin{{{name}{star}}}": rf"\end{{{name}{star}}}" for name in _ENVIRONMENTS.split() for star in ("", "*")
}
_PROSE_KEPT = 1_500  # tokens on each side of a display in which its sentence is sought
_CARRIES_ON = re.compile(r"(?i)(then|in (this|that) (case|setting|regime)|for such|there,|this (gives|yields))\b")
_STATEMENT = re.compile(r"(?i)\\(begin|end)\{(?:lem|the?o?r?e?m|prop|cor|claim|def|assum|hyp|cond|conj)")
_FULL_STOP = re.compile(r"(?<!right)\.(?:\s|\\[\\,;]|\\(?:label|tag\*?|end)\{[^{}]*\}|\\(?:nonumber|notag|qedhere))*$")
_ABBREVIATION = re.compile(r"(?i)\b(i\.e|e\.g|i\.i\.d|w\.r\.t|a\.s|resp|cf|eqs?|sec|i|e|i\.i|w|w\.r|a)$")


@dataclass
class Display:
    """`opener` is the token that began it. A `fault` keeps it from being read at all.

    `prose` is the sentence around it, and `text` all that was written since the last display.
    """

    opener: Token
    tokens: list[Token] = field(default_factory=list)
    closer: Token | None = None
    fault: InputError | None = None
    prose: list[Token] = field(default_factory=list)
    text: list[Token] = field(default_factory=list)


def displays(tokens: Iterable[Token]) -> Iterator[Display | Span]:
    """Every display, and the text of every `% hjsym:` comment, in order. A comment in a display precedes it."""
    stream = Stream(_paired_dollars(tokens))
    prose: list[Token] = []
    text: list[Token] = []
    lemma: list[Token] = []  # the text so far of a lemma or the like, whose hypotheses hold to its end
    while token := stream.take():
        if token.text == DIRECTIVE:
            yield token.span
        elif token.text.startswith(FAULT):
            yield Display(token, fault=InputError(token.text.removeprefix(FAULT), token.span))
        elif token.text in _CLOSERS:
            display, text = Display(token, text=text), []
            yield from _fill(display, stream)
            ends_sentence = bool(_FULL_STOP.search(source_of(display.tokens[-100:])))
            before = lemma[:_PROSE_KEPT] or _last_sentence(prose[-_PROSE_KEPT:])
            after = [] if ends_sentence else _rest_of_sentence(stream)
            display.prose = [*before, token._replace(text="%display"), *after]
            yield display
            mark = token._replace(text="%earlier")
            prose = [] if ends_sentence or not after else [*before, mark]
            lemma += [mark] * bool(lemma)
        elif token.text == r"\par":
            prose = prose if stream.peek() in _CLOSERS else []
            text.append(token)
        else:
            text.append(token)
            prose.append(token)
            if edge := _STATEMENT.match(token.text):
                lemma = [token] * (edge[1] == "begin")
            elif lemma:
                lemma.append(token)


def _paired_dollars(tokens: Iterable[Token]) -> Iterator[Token]:
    """`$$` as one token, except where it is the end of one inline formula and the start of the next."""
    stream, inline = Stream(tokens), False
    while token := stream.take():
        if token.text == "$" and not inline and (following := stream.take()):
            if following.text == "$":
                yield token._replace(text="$$")
                continue
            stream.put_back([following])
        inline = inline != (token.text == "$") and token.text != r"\par" and token.text not in _CLOSERS
        yield token


def _fill(display: Display, stream: Stream) -> Iterator[Span]:
    """Read to the closer. An unclosed display ends where its paragraph does, or where the next one begins."""
    opener, closer = display.opener, _CLOSERS[display.opener.text]
    if re.search("alignat|IEEE|empheq", opener.text):
        _drop_layout(stream)
    while (token := stream.take()) and token.text != closer:
        if token.text in _CLOSERS or (token.text == r"\par" and _ends_display(stream, closer)):
            stream.put_back([token])
            break
        if token.text == DIRECTIVE:
            yield token.span
        elif token.text.startswith(FAULT):
            display.fault = display.fault or InputError(token.text.removeprefix(FAULT), token.span)
        elif token.text != r"\par":
            display.tokens.append(token)
    if token and token.text == closer:
        display.closer = token
    else:
        display.fault = display.fault or InputError(f"this display is never closed; add {closer}", opener.span)


def _drop_layout(stream: Stream) -> None:
    """The options and the columns of an environment, as in [box=\\fbox]{align} or {rCl}."""
    try:
        stream.optional()
        stream.argument()
    except Unclosed as unclosed:
        stream.put_back(unclosed.tokens)


def _ends_display(stream: Stream, closer: str) -> bool:
    """Only a named environment shows for certain where it ends, so only there may a blank line pass."""
    return not closer.startswith(r"\end") and stream.peek() != closer


def _sentence_starts(tokens: list[Token]) -> list[int]:
    starts = [0]
    for place, token in enumerate(tokens[1:], 1):
        stops = token.text == " " and tokens[place - 1].text in ".?!"
        if (
            stops and not _ABBREVIATION.search(source_of(tokens[max(0, place - 8) : place - 1]))
        ) or token.text.startswith((r"\section", r"\subsection", r"\begin{doc", r"\end{", r"\item")):
            starts.append(place + 1)
    return starts


def _last_sentence(tokens: list[Token]) -> list[Token]:
    """With the sentence before it, if it only draws a conclusion from that one."""
    *earlier, start = _sentence_starts(tokens)
    opening = source_of(tokens[start : start + 30])
    return tokens[earlier[-1] if earlier and (not opening or _CARRIES_ON.match(opening)) else start :]


def _rest_of_sentence(stream: Stream) -> list[Token]:
    """The words after a display, unless they start a new sentence. They stay in the stream."""
    ahead: list[Token] = []
    if stream.peek()[:1].islower():
        while len(ahead) < _PROSE_KEPT and (token := stream.take()):
            ahead.append(token)
            if token.text in _CLOSERS or token.text == r"\par":
                break
        stream.put_back(ahead)
    starts = _sentence_starts(ahead)
    if len(starts) == 1 and ahead and ahead[-1].text in _CLOSERS:  # these words lead into the next display
        return ahead[: next((place for place, token in enumerate(ahead) if token.text in (",", ";")), -1)]
    return ahead[: starts[1]] if len(starts) > 1 else ahead
