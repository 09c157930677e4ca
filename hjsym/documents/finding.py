"""A verdict with its place in a file."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

from hjsym.claims import Verdict
from hjsym.errors import Span

INTERNAL_ERROR = "internal error"


@dataclass(frozen=True, repr=False)
class Finding(Verdict):
    """`expected` is "refuted" for a claim recorded as false. `fault` is where reading stopped, if it did."""

    file: str | None = None
    expected: str = "proved"
    fault: Span | None = field(default=None, compare=False)

    @classmethod
    def at(cls, verdict: Verdict, place: Span, label: str, fault: Span | None = None) -> "Finding":
        line = line_of(place)
        known = {part.name: getattr(verdict, part.name) for part in fields(Verdict) if part.init}
        label = label or f"{place.file or 'claim'}:{line}"
        known.update(label=label, line=line, file=place.file)
        return cls(**known, fault=fault)

    @property
    def outcome(self) -> str:
        """The verdict as it counts for the exit status: a refutation that was expected is as good as a proof."""
        if self.expected == "refuted":
            return {"refuted": "proved", "proved": "refuted"}.get(self.verdict, self.verdict)
        return self.verdict

    def record(self) -> dict[str, Any]:
        record = super().record() | {"file": self.file}
        if self.fault:
            record["position"] = {"file": self.fault.file, "line": line_of(self.fault), "column": self.fault.column}
        return record | ({"expected": self.expected} if self.expected != "proved" else {})


def expecting_refutation(chain: list[Finding]) -> list[Finding]:
    """A chain that should be refuted may have true links, as long as one link is not."""
    is_open = [finding.verdict in ("refuted", "undecided") for finding in chain]
    return [
        replace(finding, expected="refuted") if wanted or not any(is_open) else finding
        for finding, wanted in zip(chain, is_open, strict=True)
    ]


def line_of(span: Span) -> int:
    """`span.line` without a pass over the file each time."""
    return bisect_left(_line_ends(span.text), span.start) + 1


@lru_cache(maxsize=4)
def _line_ends(text: str) -> list[int]:
    return [match.start() for match in re.finditer("\n", text)]
