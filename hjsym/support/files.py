"""Reading users' files, and writing ours whole or not at all."""

import math
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from hjsym.errors import InputError, LimitError, shown

PathLike: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 50_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_LONGEST_PATH = 4096


def as_path(path: PathLike) -> Path:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not (isinstance(name, str) and name.strip() and len(name) <= _LONGEST_PATH) or "\0" in name:
        raise InputError(f"{shown(name)} is not the name of a file; give a path as text, or a pathlib.Path")
    return Path(name)


def read_text(path: PathLike) -> str:
    """The text of a file, without its byte-order mark and with \\n for every line end."""
    from charset_normalizer import from_bytes

    try:
        with as_path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}; give the path of a readable file") from None
    if len(data) > MAX_BYTES:
        raise LimitError(f"{path} has more than {MAX_BYTES} bytes; split it")
    # Formulas look like noise to the library, so no reading is rejected for that.
    reading = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False).best()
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
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path with the same suffix, which takes the place of `path` only if the block succeeds."""
    target = writable(path).resolve()
    with _draft(target) as draft:
        yield draft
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
        raise InputError(f"cannot write {target}: {error.strerror}; choose a folder that exists and is yours") from None
