"""Reading users' files, and writing ours whole or not at all."""

import math
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from hjsym.errors import InputError, LimitError, shown

PathLike: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 50_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_LONGEST_PATH = 4096
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@dataclass
class CommandFiles:
    """The files that one command has read and means to write, and what it has to say of how it read them."""

    inputs: set[Path] = field(default_factory=set)
    outputs: set[Path] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


_command: ContextVar[CommandFiles | None] = ContextVar("command", default=None)


@contextmanager
def one_command() -> Iterator[CommandFiles]:
    """Inside the block no file may be both read and written."""
    token = _command.set(files := CommandFiles())
    try:
        yield files
    finally:
        _command.reset(token)


def tell(note: str) -> None:
    """Have the command's output say how a file was read. A caller in Python can look at the result instead."""
    if (files := _command.get()) and note not in files.notes:
        files.notes.append(note)


def _register(path: Path, *, is_output: bool) -> None:
    if files := _command.get():
        own, others = (files.outputs, files.inputs) if is_output else (files.inputs, files.outputs)
        own.add(path)
        if os.path.exists(path) and any(os.path.exists(other) and path.samefile(other) for other in others):
            raise InputError(f"{path} is an input of this command and would be overwritten; write to another file")


def as_path(path: PathLike) -> Path:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not (isinstance(name, str) and name.strip() and len(name) <= _LONGEST_PATH) or "\0" in name:
        raise InputError(f"{shown(name)} is not the name of a file; give a path as text, or a pathlib.Path")
    return Path(name)


def read_text(path: PathLike) -> str:
    """The text of a file, without its byte-order mark and with \\n for every line end."""
    from charset_normalizer import from_bytes

    _register(as_path(path), is_output=False)
    try:
        with as_path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}; give the path of a readable file") from None
    if len(data) > MAX_BYTES:
        raise LimitError(f"{path} has more than {MAX_BYTES} bytes; split it")
    # Formulas look like noise to the library, so no reading is rejected or ranked by that: the order above decides.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    reading = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if reading is None or "\0" in str(reading):
        raise InputError(f"{path} is not text; save it as plain text with the encoding UTF-8")
    return str(reading).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def writable(path: PathLike, suffixes: Collection[str] = ()) -> Path:
    """Refuse, before any work starts, an output path that could not be written or has none of `suffixes`."""
    target = as_path(path)
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"cannot tell the format of {shown(str(path))}; end its name in {', '.join(suffixes)}")
    with _draft(target):
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {target}: it is not a regular file; give a file's name")
        # The mode is looked at too, since the superuser has access to everything.
        if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & _WRITE_BITS):
            raise InputError(f"cannot write {target}: it is read-only; name another file, or make it writable")
    _register(target, is_output=True)
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path with the same suffix, which takes the place of `path` only if the block succeeds."""
    target = writable(path).resolve()
    with _draft(target) as draft:
        yield draft
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    from tempfile import TemporaryDirectory

    try:
        with TemporaryDirectory(prefix=".hjsym-", dir=target.parent) as folder:
            yield Path(folder, target.name)
    except OSError as error:
        remedy = "choose a folder that exists, is yours and has room"
        raise InputError(f"cannot write {target}: {error.strerror}; {remedy}") from None
