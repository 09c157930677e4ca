"""The journal of a long run: a header that names the job, then one line of JSON for each finished task."""

import base64
import codecs
import io
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hjsym.errors import InputError
from hjsym.support.files import writable
from hjsym.support.journal_names import former_name_of, name_of

FORMAT = "hjsym journal"
VERSION = 2
"""Version 1 differs only in how it names the job."""

_NAME_LENGTH = 32  # digits of the job's name in that of an automatic journal


class Journal:
    """Lines are only ever added, so a kill can tear the last one and no other.

    Without a `path` it is kept in the user's cache folder, under the name of the job.
    """

    def __init__(self, path: Path | None, *job: object) -> None:
        self._job, self._name = job, name_of(*job)
        self._header = _header(VERSION, self._name)
        self.path = path or self._in_cache()

    @cached_property
    def _former_name(self) -> str:
        return former_name_of(*self._job) or self._name

    def _in_cache(self) -> Path:
        from platformdirs import user_cache_path

        folder = user_cache_path("hjsym")
        if any(folder.glob("?" * _NAME_LENGTH + ".jsonl")):  # release 0.1.0 has left some here
            former = folder / f"{self._former_name[:_NAME_LENGTH]}.jsonl"
            if former.is_file():
                return former
        return folder / f"job-{self._name[:_NAME_LENGTH]}.jsonl"

    def resume(self) -> dict[int, Any]:
        """The saved results by task number. Any file but this job's journal is refused and left as it is."""
        writable(self.path)
        try:
            with self.path.open("a+b") as file:
                file.seek(0)
                first = file.readline(2 * len(self._header))
                is_prefix = self._header.startswith(first)
                if not is_prefix and not self._is_mine(_unedited(first)):
                    raise InputError(f"{self.path} {_what_it_is(first)}; name another file, or delete it to start anew")
                saved = dict(filter(None, map(_entry, file)))
                # The line end closes a torn last line, which would otherwise swallow the next result.
                file.write(is_prefix * self._header[len(first) :] or b"\n")
        except OSError as error:
            raise self._failure(error) from None
        return saved

    def _is_mine(self, header: bytes) -> bool:
        return header == self._header or header == _header(1, self._former_name)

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


def _header(version: int, name: str) -> bytes:
    return _line({"format": FORMAT, "version": version, "job": name})


def _what_it_is(line: bytes) -> str:
    start = _unedited(line)
    if not start.startswith(_line({"format": FORMAT})[:-2]):
        return "is not a journal of hjsym"
    if not any(start.startswith(_header(version, "")[:-3]) for version in range(1, VERSION + 1)):
        return f"is a journal in a format later than version {VERSION}"
    return "is the journal of another job, whose inputs differ"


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
