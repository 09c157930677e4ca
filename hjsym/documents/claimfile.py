"""`.hj` files: `label: claim` on a line, with `model`, `real`, `assume` and `let` lines and `#` comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hjsym.claims import decide
from hjsym.documents.finding import Finding, expecting_refutation, line_of
from hjsym.documents.scope import Scope
from hjsym.errors import InputError, Span
from hjsym.support.files import read_text

# A keyword opens a declaration unless a colon makes it part of a label; that of := or of C:\ does not.
_DECLARATION = re.compile(r"(?i:(model|real|assume|let))(?:\s+|\Z)(?:(?![^:]*:)|(?=[^:]*:=)|(?=\W?[A-Za-z]:[\\/]))")
_EXPECTATION = re.compile(r"(?i)(?:\A|:)\s*expect(?:ed)?\s+(\w+)\s*\Z")
_OPEN_ENDED = tuple("=+-*/(,[:≤≥−·×")
_OPENS_CHAIN = ("=", "<=", ">=", "≤", "≥")


@dataclass(frozen=True)
class Entry:
    """One claim of a file, not yet parsed, so that a mistake in it fails it alone."""

    label: str
    formula: Span
    scope: Scope
    expected: str

    @property
    def line(self) -> int:
        return line_of(self.formula)

    def check(self) -> list[Finding]:
        """A finding for each link."""
        scope = self.scope
        findings = []
        for claim in scope.claims(self.formula):
            try:
                verdict = decide(claim, scope.model, scope.real)
            except InputError as error:
                raise type(error)(error.message, error.span if error.span and error.span.file else claim.span) from None
            findings.append(Finding.at(verdict, claim.span or self.formula, self.label))
        return expecting_refutation(findings) if self.expected == "refuted" else findings


def entries(path: Path, scope: Scope) -> list[Entry]:
    """The claims of a file, each with the declarations that precede it."""
    text = re.sub(r"#.*", lambda comment: " " * len(comment[0]), read_text(path))
    found = []
    for start, end in _statements(text):
        span = Span(text, start, end, str(path))
        if match := _DECLARATION.match(text, start, end):
            scope = scope.declare(match[1].lower(), span._replace(start=match.end()))
            continue
        colon = text.rfind(":", start, end)
        label, expected = text[start:colon].strip() if colon >= 0 else "", "proved"
        if match := _EXPECTATION.search(label):
            label, expected = label[: match.start()].strip(), match[1].lower()
        if expected not in ("proved", "refuted"):
            raise InputError(f"cannot expect {expected!r}; write label: expect refuted: claim", span)
        found.append(Entry(label, span._replace(start=max(start, colon + 1)), scope, expected))
    return found


def _statements(text: str) -> Iterator[tuple[int, int]]:
    """A line goes on after a final sign, and into a line that starts with a relation or an indented sign."""
    start = end = indent = 0
    for line in re.finditer(r"(?m)^([^\S\n]*)(\S(?:.*\S)?)", text):
        content = line[2]
        hangs = len(line[1]) > indent and content[0] in "+-−*/)]"
        is_joined = hangs or content.startswith(_OPENS_CHAIN) or text.endswith(_OPEN_ENDED, 0, end)
        if not end or ":" in content or not is_joined:
            if end:
                yield start, end
            start, indent = line.start(2), len(line[1])
        end = line.end()
    if end:
        yield start, end
