"""What a command hands back, and how it is laid out for people."""

import os
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import IO, Any, NamedTuple

from hjsym.errors import InputError


class Status(IntEnum):
    OK = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    INTERNAL_ERROR = 70
    INTERRUPTED = 130


class Output(NamedTuple):
    """`content` is the JSON document under --json, and otherwise the text for people.

    A document that may be too large to hold is an iterator over the pieces of its text.
    """

    content: Any
    status: Status = Status.OK


def write(stream: IO[str] | None, text: str | Iterator[str]) -> None:
    """Print a line. A stream that fails is silenced, or Python would fail on it again at exit and change the status."""
    if stream is None:
        raise InputError("cannot write the output: its stream is closed; send it to a file")
    try:
        stream.writelines([text] if isinstance(text, str) else text)
        print(file=stream, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"cannot write the output: {error.strerror}; send it somewhere else") from None


def status_of(verdicts: Iterable[str]) -> Status:
    """The exit status for a list of verdicts; checking nothing counts as undecided."""
    seen = set(verdicts) - {"skipped"}
    if "refuted" in seen:
        return Status.REFUTED
    return Status.UNDECIDED if not seen or "undecided" in seen else Status.OK
