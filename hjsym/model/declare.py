"""From a TOML file or a Python table to a validated model."""

import os
import re
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence, Sized
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar

from hjsym.errors import InputError, shown, unknown
from hjsym.model.model import Channel, Model
from hjsym.model.validate import validate
from hjsym.numeric.exact import exact, spell, whole
from hjsym.support.files import PathLike, read_text
from hjsym.syntax import tree
from hjsym.syntax.lexer import plain_name
from hjsym.syntax.parser import KEYWORDS, parse_claims, parse_expression

MAX_DIMENSION = 10**9

_BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
_KEYS = ("signals", "channels", "scale", "sizes", "planted", "assume", "functions", "notation")
_CHANNEL_KEYS = ("observes", "snr", "noise")
_CHANNEL_EXAMPLE = '{ observes = "x", snr = "2*h", noise = "U" }'
_NAME = r"[^\W\d_]\w*"
_APPLIED = re.compile(rf"({_NAME})(?:['′’]*\(\s*{_NAME}\s*(?:,\s*{_NAME}\s*)*\)|['′’]+\()")

Parsed = TypeVar("Parsed")


def load(source: PathLike | Mapping[str, Any]) -> Model:
    if isinstance(source, Mapping):
        return declare(source, "declared")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"model={shown(source)} is not a model; give a built-in name, a TOML file or a Model")
    if (name := str(source).strip().lower()) in _BUILT_IN:
        return _built_in(name)
    if not Path(source).suffix and not os.path.isfile(source):
        raise unknown("model", str(source), _BUILT_IN)
    return _from_file(source, str(source))


@cache
def _built_in(name: str) -> Model:
    return _from_file(_BUILT_IN[name], name)


def _from_file(path: PathLike, name: str) -> Model:
    text = read_text(path)
    try:
        return declare(tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " ")), name)
    except InputError as error:
        raise type(error)(f"{path}: {error.message}", error.span) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}; put names and formulas in straight quotes") from None


def declare(given: Mapping[str, Any], name: str) -> Model:
    table = _tidy(given)
    functions = {*table["functions"], *_applied([row["snr"] for row in table["channels"]])}

    def read(place: str, text: str, parse: Callable[..., Parsed]) -> Parsed:
        try:
            return parse(text, functions=functions)
        except InputError as error:
            raise type(error)(f"{place}: {error.message}", error.span) from None

    def channel(number: int, row: Mapping[str, str]) -> Channel:
        observes = read(f"observes of channel {number}", row["observes"], parse_expression)
        return Channel(observes, read(f"snr of channel {number}", row["snr"], _scalar), row["noise"])

    model = Model(
        name=name,
        signals=table["signals"],
        channels=tuple(channel(number, row) for number, row in enumerate(table["channels"], 1)),
        scale=read("scale", table["scale"], _scalar),
        sizes={size: read(f"size {size}", text, _scalar) for size, text in table["sizes"].items()},
        planted=table["planted"],
        assume=tuple(claim for text in table["assume"] for claim in read("assume", text, parse_claims)),
        notation=table["notation"],
        declaration=table,
    )
    validate(model)
    return model


def _scalar(text: str, functions: Collection[str]) -> tree.Node:
    """A formula in scalars, where the dot of 2·t is a product."""

    def undotted(node: tree.Node) -> tree.Node:
        node = tree.map_children(node, undotted)
        return tree.Mul(node.operands, span=node.span) if isinstance(node, tree.Dot) else node

    return undotted(parse_expression(text, functions=functions))


def _applied(formulas: Sequence[str]) -> set[str]:
    """The names that stand as r does in r(t) or r'(…)."""
    return {plain_name(name) for text in formulas for name in _APPLIED.findall(text)} - KEYWORDS


def _tidy(given: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the table with every key present, and text for every name and formula."""
    table = _keyed(given, "key", _KEYS)
    for key, example in (("signals", '{ x = "N" }'), ("channels", f"[{_CHANNEL_EXAMPLE}]")):
        if (value := table.get(key)) is None or (isinstance(value, Sized) and not len(value)):
            raise InputError(f"a model needs {key}; add {key} = {example}")
    if not isinstance(planted := table.get("planted", True), bool):
        raise InputError(f"planted={shown(planted)} is not true or false; write one of the two, without quotes")
    notation = _table(table.get("notation", {}), "notation")
    return {
        "signals": _named(table["signals"], "signals", _dimension),
        "channels": [_channel(row, number) for number, row in enumerate(_list(table["channels"]), 1)],
        "scale": _formula(table.get("scale", 1), "scale"),
        "sizes": _named(table.get("sizes", {}), "sizes", _formula),
        "planted": planted,
        "assume": [_formula(text, "assume") for text in _list(table.get("assume", []))],
        "functions": [_name(function, "functions") for function in _list(table.get("functions", []))],
        "notation": {str(key): _formula(text, f"notation {shown(key)}") for key, text in notation.items()},
    }


def _channel(given: object, number: int) -> dict[str, str]:
    row = _keyed(_table(given, f"channel {number}"), f"key of channel {number}", _CHANNEL_KEYS)
    for key in _CHANNEL_KEYS:
        if key not in row:
            raise InputError(f"channel {number} has no {key}; write it as {_CHANNEL_EXAMPLE}")
    readers = zip(_CHANNEL_KEYS, (_formula, _formula, _name), strict=True)
    return {key: read(row[key], f"{key} of channel {number}") for key, read in readers}


def _keyed(given: Mapping[Any, Any], kind: str, known: Collection[str]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in given.items():
        if (plain := str(key).lower()) not in known:
            if plain in _KEYS:
                raise InputError(f"{key} stands inside a channel; move it above the first [[channels]]")
            raise unknown(kind, str(key), known)
        if plain in table:
            raise InputError(f"the key {plain} is given twice; remove one")
        table[plain] = value
    return table


def _named(given: object, place: str, read: Callable[[Any, str], str]) -> dict[str, str]:
    table: dict[str, str] = {}
    for key, value in _table(given, place).items():
        if key in _KEYS:
            raise InputError(f"{key} stands inside [{place}]; move it above the first table")
        if (name := _name(key, place)) in table:
            raise InputError(f"{name} stands twice in {place}; rename one")
        table[name] = read(value, f"{name} in {place}")
    return table


def _table(value: object, place: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f'{place} is {shown(value)}, not a table; write it as {{ name = "value" }}')
    return value


def _list(value: object) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _name(value: object, place: str) -> str:
    if not (isinstance(value, str) and re.fullmatch(_NAME, name := plain_name(value.strip()))):
        raise InputError(f"{place}: {shown(value)} is not a name; use a letter, then letters or digits")
    return name


def _dimension(value: Any, place: str) -> str:
    if isinstance(value, Number) or (isinstance(value, str) and value.strip().isdigit()):
        return str(whole(value, name=f"the dimension of {place}", most=MAX_DIMENSION))  # type: ignore[arg-type]
    try:
        return _name(value, place)
    except InputError:
        advice = "give a whole number or a name, and put a formula for that name under sizes"
        raise InputError(f"{place}: {shown(value)} is not a dimension; {advice}") from None


def _formula(value: object, place: str) -> str:
    if isinstance(value, Number) and not isinstance(value, bool):
        return spell(exact(value, name=place))  # type: ignore[arg-type]
    if not (isinstance(value, str) or hasattr(value, "free_symbols")):
        raise InputError(f"{place} is {shown(value)}, not a formula; give it as text in quotes")
    return str(value)
