"""What a `% hjsym:` comment asks for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hjsym.errors import InputError, Span

_COMMAND = re.compile(
    r"(?i)\s*(?:(?P<declare>model|real|assume)\b\s*[:=]?\s*(?=\S)|(?P<skip>skip|ignore)\b"
    r"|(?P<expect>expect(?:ed)?[\s:=-]+(?:refuted|false))\s*$)"
)
_KEYWORD = re.compile(r"(?i)\s*(?:(?:let|notation|define|def|alias|map)\b:?\s+(?![:=]))?")
_SIGN = r":?=>?|->|→|≔|\\(?:coloneqq|mapsto|to|equiv)(?![A-Za-z])|\s(?:is|means)\s|:"
_QUOTED = r"""\s*(?:(?P<quote>["'$`])(?P<text>.+?)(?P=quote)|(?P<bare>\S.*?))\s*"""
_KEY, _MEANING = re.compile(_QUOTED + f"(?:{_SIGN})"), re.compile(_QUOTED + "$")
_ADVICE = r"this hjsym comment is none of: model NAME, real a b, assume |x|^2 = m, skip, expect refuted, \sigma = x"


class Request(NamedTuple):
    """`kind` is model, real, assume, skip or expect, or else "notation", which gives `key` the meaning `rest`."""

    kind: str
    rest: Span
    key: str = ""


def requests(comment: Span) -> Iterator[Request]:
    text = comment.text
    end = comment.start + len(re.split(r"(?<!\\)%|\s#", text[comment.start : comment.end])[0].rstrip(" \t.;,"))
    if command := _COMMAND.match(text, comment.start, end):
        kind = (command["declare"] or "").lower() or ("skip" if command["skip"] else "expect")
        yield Request(kind, comment._replace(start=command.end(), end=end))
        return
    for start, stop in _pieces(text, comment.start, end):
        keyword = _KEYWORD.match(text, start, stop)
        key = _KEY.match(text, keyword.end() if keyword else start, stop)
        if not (key and (meaning := _MEANING.match(text, key.end(), stop))):
            raise InputError(_ADVICE, comment)
        first, last = meaning.span("text" if meaning["text"] else "bare")
        yield Request("notation", comment._replace(start=first, end=last), key["text"] or key["bare"])


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut at commas and semicolons outside brackets."""
    depth = 0
    for mark in re.compile(r"\\.|[(){}\[\],;]").finditer(text, start, end):
        depth += (mark[0] in "({[") - (mark[0] in ")}]")
        if mark[0] in ",;" and not depth:
            yield start, mark.start()
            start = mark.end()
    yield start, end
