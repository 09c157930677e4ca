"""What a command hands back, and how it is laid out for people."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple


class Status(IntEnum):
    OK = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    INTERNAL_ERROR = 70
    INTERRUPTED = 130


class Output(NamedTuple):
    """`content` is the JSON document under --json, and otherwise the text for people."""

    content: Any
    status: Status = Status.OK


def status_of(verdicts: Iterable[str]) -> Status:
    """The exit status for a list of verdicts; checking nothing counts as undecided."""
    seen = set(verdicts) - {"skipped"}
    if "refuted" in seen:
        return Status.REFUTED
    return Status.UNDECIDED if not seen or "undecided" in seen else Status.OK


def aligned(rows: Iterable[Sequence[object]]) -> str:
    """Rows of equal length as columns, flush left."""
    table = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
