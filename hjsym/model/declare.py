"""From a TOML file or a Python table to a validated model."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from hjsym.errors import InputError, unknown
from hjsym.files import PathLike, read_text
from hjsym.model.model import Channel, Model
from hjsym.syntax.parser import parse_claims, parse_expression

_BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}


def load(source: PathLike) -> Model:
    if (name := str(source).lower()) in _BUILT_IN:
        return _built_in(name)
    if not Path(source).suffix and not Path(source).exists():
        raise unknown("model", str(source), _BUILT_IN)
    return _from_file(source, str(source))


@cache
def _built_in(name: str) -> Model:
    return _from_file(_BUILT_IN[name], name)


def _from_file(path: PathLike, name: str) -> Model:
    try:
        return declare(tomllib.loads(read_text(path)), name)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def declare(table: Mapping[str, Any], name: str) -> Model:
    channels = tuple(
        Channel(parse_expression(row["observes"]), parse_expression(str(row["snr"])), row["noise"])
        for row in table["channels"]
    )
    return Model(
        name=name,
        signals={signal: str(size) for signal, size in table["signals"].items()},
        channels=channels,
        scale=parse_expression(str(table.get("scale", 1))),
        sizes={size: parse_expression(str(formula)) for size, formula in table.get("sizes", {}).items()},
        planted=table.get("planted", True),
        assume=tuple(claim for text in table.get("assume", ()) for claim in parse_claims(text)),
        notation=table.get("notation", {}),
        declaration=table,
    )
