"""The keys of the TOML format: from a table as it was typed to one with text for every name and formula."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence, Sized
from numbers import Number
from typing import Any, TypeVar

from hjsym.errors import InputError, shown, unknown
from hjsym.numeric.exact import exact, spell, whole
from hjsym.syntax.lexer import plain_name

MAX_DIMENSION = 10**9
MAX_SLOTS = 12
NAME = r"[^\W\d_]\w*"
CONVEX = re.compile(rf"\s*convex\s*\(\s*({NAME})\s*\)\s*")
"""The one assumption that is no claim."""

_KEYS = (
    *("signals", "channels", "scale", "sizes", "planted", "assume", "functions", "notation"),
    *("hamiltonian", "noise", "processes", "define", "prior", "real", "parameters"),
)
_CHANNEL_KEYS = ("observes", "snr", "noise")
_CHANNEL_EXAMPLE = '{ observes = "x", snr = "2*h", noise = "U" }'

Value = TypeVar("Value")


def tidy(given: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the table. It has every key that a model of channels has, and the others only if they were given."""
    table = _keyed(given, "key", _KEYS)
    if _is_empty(table.get("signals")):
        raise InputError('a model needs signals; add signals = { x = "N" }')
    if _is_empty(table.get("channels")) and "hamiltonian" not in table:
        raise InputError(f"a model needs channels or a hamiltonian; add channels = [{_CHANNEL_EXAMPLE}]")
    if not isinstance(planted := table.get("planted", True), bool):
        raise InputError(f"planted={shown(planted)} is not true or false; write one of the two, without quotes")
    readers: dict[str, Callable[[Any, str], Any]] = {
        "noise": lambda value, place: _named(value, place, _shape),
        "processes": lambda value, place: _named(value, place, _formula),
        "define": _formulas,
        "hamiltonian": _formula,
        "prior": lambda value, place: _named(value, place, _texts),
        "real": _names,
        "parameters": _names,
    }
    return {
        "signals": _named(table["signals"], "signals", _signal_shape),
        "channels": [_channel(row, number) for number, row in enumerate(_list(table.get("channels", [])), 1)],
        "scale": _formula(table.get("scale", 1), "scale"),
        "sizes": _named(table.get("sizes", {}), "sizes", _formula),
        "planted": planted,
        "assume": _texts(table.get("assume", []), "assume"),
        "functions": _names(table.get("functions", []), "functions"),
        "notation": _formulas(table.get("notation", {}), "notation"),
        **{key: read(table[key], key) for key, read in readers.items() if key in table},
    }


def convex_functions(table: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(plain_name(match[1]) for text in table["assume"] if (match := CONVEX.fullmatch(text)))


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, Sized) and not len(value))


def _names(value: object, place: str) -> list[str]:
    return [_name(name, place) for name in _list(value)]


def _texts(value: object, place: str) -> list[str]:
    return [_formula(text, place) for text in _list(value)]


def _formulas(value: object, place: str) -> dict[str, str]:
    return {str(key): _formula(text, f"{place} {shown(key)}") for key, text in _table(value, place).items()}


def _shape(value: object, place: str) -> list[str]:
    """An empty list stands for one entry."""
    if len(sizes := _list(value)) > MAX_SLOTS:
        raise InputError(f"{place} has {len(sizes)} slots; give at most {MAX_SLOTS}")
    return [_dimension(size, place) for size in sizes] or ["1"]


def _signal_shape(value: object, place: str) -> str | list[str]:
    return sizes[0] if len(sizes := _shape(value, place)) == 1 else sizes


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


def _named(given: object, place: str, read: Callable[[Any, str], Value]) -> dict[str, Value]:
    table: dict[str, Value] = {}
    for key, value in _table(given, place).items():
        if key in _KEYS and key not in ("noise", "real", "prior"):  # these three could name a symbol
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
    if not (isinstance(value, str) and re.fullmatch(NAME, name := plain_name(value.strip()))):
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
