"""The package's errors, and the places in a user's text that they point at."""

import re
import reprlib
from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT = 50  # characters shown on each side of the place


class Span(NamedTuple):
    """The characters `start` to `end` of `text`, which came from `file` if it has one."""

    text: str
    start: int
    end: int
    file: str | None = None

    @property
    def line(self) -> int:
        return self.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.text.rfind("\n", 0, self.start)

    def to(self, last: "Span") -> "Span":
        """The span from the start of this one to the end of `last`."""
        return Span(self.text, self.start, last.end, self.file)

    def pointer(self) -> str:
        """The place, then its line with carets underneath."""
        place = f"{self.file}:{self.line}:{self.column}" if self.file else f"column {self.column}"
        before = self.text[max(self.start - self.column + 1, self.start - _EXCERPT) : self.start]
        after = self.text[self.start : self.start + _EXCERPT].partition("\n")[0]
        carets = "^" * max(1, min(self.end - self.start, len(after)))
        return f"  at {place}\n    {(before + after).expandtabs(1)}\n    {' ' * len(before)}{carets}"


class HjsymError(Exception):
    """The root of every error that hjsym raises on purpose."""


class InputError(HjsymError, ValueError):
    """Bad input. The message names the value, the rule and the remedy."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message, span)
        self.message, self.span = message, span

    def __str__(self) -> str:
        return f"{self.message}\n{self.span.pointer()}" if self.span else self.message


class LimitError(InputError):
    """Input past one of the limits in docs/limits.md."""


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        """Python refuses to print a very long integer."""
        return f"an integer of {x.bit_length()} bits" if x.bit_length() > 200 else super().repr_int(x, level)


def shown(value: object) -> str:
    """`value` as an error message quotes it: never more than a line."""
    printer = _Brief()
    printer.maxstring = printer.maxother = 60
    printer.maxlevel = 2
    return re.sub(r"\s*\n\s*", " ", printer.repr(value))


def unknown(kind: str, name: object, known: Iterable[str], span: Span | None = None) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    from difflib import get_close_matches

    choices = sorted(known)
    spellings = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name[:100].casefold(), spellings, n=1) if isinstance(name, str) else []
    guess = f" did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    return InputError(f"unknown {kind} {shown(name)};{guess} choose from {', '.join(choices)}", span)
