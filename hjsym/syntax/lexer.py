"""Plain text to tokens. Pasted Unicode reads like its ASCII form and keeps its position."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hjsym.errors import InputError, Span

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SIGNS = {
    "<": "⟨〈〈‹",
    ">": "⟩〉〉›",
    ".": "·⋅∙•",
    "-": "−–‐‑",
    "*": "×∗⊗",
    "/": "⁄∕",
    "|": "‖∥∣",
    "^": ["**"],
    "<=": "≤⩽≦",
    ">=": "≥⩾≧",
    "=": ["=="],
    "!=": "≠",
    "..": ["...", "…"],
}
_ASCII = {pasted: sign for sign, spellings in _SIGNS.items() for pasted in spellings}
_PRIMES = {"'": 1, "′": 1, "’": 1, "‘": 1, "″": 2, "‴": 3, "⁗": 4}
_TOKEN = re.compile(
    rf"""(?P<space>[\s\u200b\u2060\ufeff]+)
    |(?P<number>(?:[0-9]+(?:_[0-9]+)*(?:\.(?:[0-9]+(?:_[0-9]+)*|(?![^\W\d]|[(<.])))?|(?<![\w')\]>|}}])\.[0-9]+)
        (?:[eE][+-]?[0-9]+)?)
    |(?P<superscript>⁻?[{_SUPERSCRIPTS}]+)
    |(?P<name>𝔼|[^\W\d_](?:(?![{_SUPERSCRIPTS}𝔼])[\w\u0304\u0305])*)
    |(?P<primes>[{"".join(_PRIMES)}]+)
    |(?P<sign><=|\*\*|==|!=|\.\.\.?|[-+*/^.,:@()\[\]<>|=∂√_{{}}{"".join(key for key in _ASCII if len(key) == 1)}])""",
    re.VERBOSE,
)


class Lexeme(NamedTuple):
    kind: Literal["number", "name", "primes", "sign", "end"]
    text: str
    span: Span


def tokens(source: Span) -> Iterator[Lexeme]:
    """The tokens of the text under `source`, closed by one of kind "end"."""
    position = source.start
    while position < source.end:
        match = _TOKEN.match(source.text, position, source.end)
        span = Span(source.text, position, match.end() if match else position + 1, source.file)
        if not match:
            hint = "; LaTeX goes in a .tex file" if source.text[position] == "\\" else "; remove it"
            raise InputError(f"the character {source.text[position]!r} has no meaning in a formula{hint}", span)
        text, position = match.group(), match.end()
        match match.lastgroup:
            case "number":
                yield Lexeme("number", text, span)
            case "superscript":
                yield Lexeme("sign", "^", span)
                yield Lexeme("number", unicodedata.normalize("NFKC", text), span)
            case "name":
                yield Lexeme("name", plain_name(text), span)
            case "primes":
                yield Lexeme("primes", "'" * sum(_PRIMES[mark] for mark in text), span)
            case "sign":
                yield Lexeme("sign", _ASCII.get(text, text), span)
    yield Lexeme("end", "", Span(source.text, source.end, source.end, source.file))


def plain_name(name: str) -> str:
    """h₁ is h1, F̄ is Fbar and β is beta."""
    if name.isascii():
        return name
    return "".join(map(_plain_letter, unicodedata.normalize("NFKD", name)))


def _plain_letter(letter: str) -> str:
    match unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split():
        case ["COMBINING", "MACRON" | "OVERLINE"]:
            return "bar"
        case ["GREEK", case, "LETTER", word]:
            return word.lower() if case == "SMALL" else word.capitalize()
    return letter
