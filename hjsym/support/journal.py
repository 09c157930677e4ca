"""The journal of a long run: a header that names the job, then one line of JSON for each finished task."""

import base64
import codecs
import dataclasses
import hashlib
import io
import json
import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hjsym import __version__
from hjsym.errors import InputError
from hjsym.support.files import writable

FORMAT = "hjsym journal"
VERSION = 1


def fingerprint(*job: object) -> str:
    """A name for a job that is the same in every process, and differs if any input or hjsym's version does."""
    return hashlib.sha256(json.dumps([__version__, job], default=_spelling).encode()).hexdigest()


def _spelling(value: Any) -> object:
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, np.ndarray):
        return value.tolist()
    if hasattr(value, "__qualname__"):
        return [value.__module__, value.__qualname__]
    if dataclasses.is_dataclass(value):
        return [type(value), [getattr(value, field.name) for field in dataclasses.fields(value)]]
    return str(value)


class Journal:
    """Lines are only ever added, so a kill can tear the last one and no other."""

    def __init__(self, path: Path, job: str) -> None:
        self.path = path
        self._header = _line({"format": FORMAT, "version": VERSION, "job": job})

    def resume(self) -> dict[int, Any]:
        """The saved results by task number. Any file but this job's journal is refused and left as it is."""
        writable(self.path)
        try:
            with self.path.open("a+b") as file:
                file.seek(0)
                first = file.readline(2 * len(self._header))
                is_prefix = self._header.startswith(first)
                if not is_prefix and _unedited(first) != self._header:
                    raise InputError(f"{self.path} {_what_it_is(first)}; name another file, or delete it to start anew")
                saved = dict(filter(None, map(_entry, file)))
                # The line end closes a torn last line, which would otherwise swallow the next result.
                file.write(is_prefix * self._header[len(first) :] or b"\n")
        except OSError as error:
            raise self._failure(error) from None
        return saved

    def save(self, results: dict[int, Any]) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(b"".join(_line([number, result]) for number, result in results.items()))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise self._failure(error) from None

    def _failure(self, error: OSError) -> InputError:
        return InputError(f"cannot write the journal {self.path}: {error.strerror}; name a file that you can write")


def _unedited(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).strip() + b"\n"


def _what_it_is(line: bytes) -> str:
    start = _unedited(line)
    if not start.startswith(_line({"format": FORMAT})[:-2]):
        return "is not a journal of hjsym"
    if not start.startswith(_line({"format": FORMAT, "version": VERSION})[:-2] + b","):
        return f"is a journal in a format other than version {VERSION}"
    return "is the journal of another job (its inputs or its version of hjsym differ)"


def _line(content: object) -> bytes:
    return json.dumps(content, default=_packed).encode() + b"\n"


def _entry(line: bytes) -> tuple[int, Any] | None:
    """None for a torn line, whose task is simply run again."""
    try:
        number, result = json.loads(line, object_hook=_unpacked)
        return int(number), result
    except (ValueError, TypeError, OverflowError, EOFError):
        return None


def _packed(array: Any) -> object:
    if isinstance(array, np.generic):
        return array.item()
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return {"__npy__": base64.b64encode(buffer.getvalue()).decode()}


def _unpacked(content: dict[str, Any]) -> Any:
    return np.load(io.BytesIO(base64.b64decode(content["__npy__"]))) if "__npy__" in content else content
