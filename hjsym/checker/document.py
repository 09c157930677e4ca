"""Reading a certificate file: JSON within limits, with no key twice and no field of the wrong kind."""

import json
import re
from fractions import Fraction
from typing import Any

PROOF_FORMAT = "hjsym certificates"
VALUE_FORMAT = "hjsym value"
MAX_BYTES = 50_000_000

_NUMBER = re.compile(r"-?[0-9]{1,1000}(/[1-9][0-9]{0,999}|(\.[0-9]{1,1000})?(e[-+]?[0-9]{1,3})?)")


class Rejected(Exception):
    """The certificate does not establish its claim. That does not make the claim false."""


def load(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Rejected(f"it cannot be read: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise Rejected(f"it is larger than {MAX_BYTES:,} bytes")
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise Rejected(f"it is not valid JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") not in (PROOF_FORMAT, VALUE_FORMAT):
        raise Rejected(f'it is not a certificate file, whose "format" is "{PROOF_FORMAT}" or "{VALUE_FORMAT}"')
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, a reader could see one claim and the checker another."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise Rejected(f"the key {key!r:.40} stands twice")
        table[key] = value
    return table


def fields(table: Any, *keys: str) -> list[Any]:
    """The values of a table that has these keys and no other, so that nothing in it goes unchecked."""
    if not isinstance(table, dict) or set(table) != set(keys):
        found = list(table) if isinstance(table, dict) else table
        raise Rejected(f"expected a table with the keys {', '.join(keys)}, and found {found!r:.120}")
    return [table[key] for key in keys]


def listed(value: Any, name: str, least: int, most: int) -> list[Any]:
    if not isinstance(value, list) or not least <= len(value) <= most:
        raise Rejected(f"{name} must be a list of {least} to {most:,} entries")
    return value


def rational(text: Any, name: str, *, signed: bool = False) -> Fraction:
    if not isinstance(text, str) or not _NUMBER.fullmatch(text):
        raise Rejected(f'{name} is {text!r:.40}, and must be text such as "2", "0.25" or "1/4"')
    if Fraction(text) < 0 and not signed:
        raise Rejected(f"{name} is {text:.40}, and must not be negative")
    return Fraction(text)
