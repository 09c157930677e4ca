"""The value of the Hopf formula at one point, as users get it, print it and store it."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, Self

from hjsym import __version__
from hjsym.errors import InputError, shown
from hjsym.numeric.enclosure import Digits, Enclosure
from hjsym.numeric.exact import exact, significant_digits, spell
from hjsym.support.files import PathLike, read_text

FORMAT = 1

Box = tuple[tuple[Digits, Digits], ...]


class Details(NamedTuple):
    """All that needs the maximiser to every digit. `is_complete` says that each number has the digits asked for."""

    grad: tuple[Enclosure, ...] | None
    mmse: Enclosure | None
    mutual_information: Enclosure | None
    maximisers: tuple[Box, ...]
    notes: tuple[str, ...]
    is_complete: bool


@dataclass(frozen=True, repr=False, eq=False)
class Solution:
    """f(t, h) lies within `radius` of `f`. If `certified`, that is proved, and `f` has all its `digits` digits.

    The gradient and what follows from it are computed when first read; `details` has their radii.
    """

    t: Fraction
    h: tuple[Fraction, ...]
    method: str
    enclosure: Enclosure
    _describe: Callable[[], tuple[dict[str, Any], dict[str, Any]]]
    _find_details: Callable[[], Details]

    @property
    def problem(self) -> dict[str, Any]:
        """The arguments of `Problem.of`."""
        return self._describe()[0]

    @property
    def conventions(self) -> dict[str, Any]:
        """The same point in other papers' terms."""
        return self._describe()[1]

    @property
    def f(self) -> Digits:
        return self.enclosure.value

    @property
    def radius(self) -> Digits:
        return self.enclosure.radius

    @property
    def lower(self) -> Digits:
        return self.enclosure.lower

    @property
    def upper(self) -> Digits:
        return self.enclosure.upper

    @property
    def digits(self) -> int:
        return self.enclosure.digits

    @property
    def certified(self) -> bool:
        return self.enclosure.certified

    @property
    def details(self) -> Details:
        return self._find_details()

    @property
    def grad(self) -> tuple[Digits, ...] | None:
        """∇ₕf, or None where the maximiser is not unique."""
        return None if self.details.grad is None else tuple(entry.value for entry in self.details.grad)

    @property
    def mmse(self) -> Digits | None:
        """H(ρ) − H(∇f); None without priors, or where separate maximisers tie."""
        return _value(self.details.mmse)

    @property
    def mutual_information(self) -> Digits | None:
        """t H(ρ) + h·ρ − f, in nats per N and side channels included; None without priors."""
        return _value(self.details.mutual_information)

    @property
    def maximisers(self) -> tuple[Box, ...]:
        """Boxes that hold the maximisers z, each with a pair (lower, upper) for every axis."""
        return self.details.maximisers

    @property
    def notes(self) -> tuple[str, ...]:
        return self.details.notes

    def record(self) -> dict[str, Any]:
        """What `hjsym hopf --json` prints. `Solution.load` reads it back."""
        grad, mmse, information, boxes, notes, is_complete = self.details
        document: dict[str, Any] = {"f": self.enclosure.value_text, "radius": self.enclosure.radius_text}
        document |= {"lower": str(self.lower), "upper": str(self.upper), "certified": self.certified}
        document["grad"] = grad and [entry.value_text for entry in grad]
        document["grad_radius"] = grad and [entry.radius_text for entry in grad]
        for key, entry in (("mmse", mmse), ("mutual_information", information)):
            document |= {key: entry and entry.value_text, f"{key}_radius": entry and entry.radius_text}
        document |= {"maximisers": [[list(map(str, side)) for side in box] for box in boxes], "complete": is_complete}
        document |= {"problem": self.problem, "t": spell(self.t), "h": list(map(spell, self.h))}
        document |= {"conventions": self.conventions, "digits": self.digits, "method": self.method}
        return document | {"notes": list(notes), "version": __version__, "format": FORMAT}

    @classmethod
    def load(cls, source: Mapping[str, Any] | PathLike) -> Self:
        """The solution in a `record`, or in a file that holds the output of `hjsym hopf --json`."""
        record = _parsed(source) if isinstance(source, str | os.PathLike) else source
        if not isinstance(record, Mapping) or record.get("format") != FORMAT:
            rule = f"is no record of format {FORMAT}; give the output of hjsym hopf --json, parsed or as a file"
            raise InputError(f"{shown(record)} {rule}")
        try:
            enclosure = _read(record["f"], record["radius"], record["digits"], record["certified"])
            details = _read_details(record)
            t, h = exact(record["t"], name="t"), tuple(exact(entry, name="h") for entry in record["h"])
            description = record["problem"], record["conventions"]
            return cls(t, h, record["method"], enclosure, lambda: description, lambda: details)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"the record is damaged ({error!r:.80}); make it again with hjsym hopf --json") from None

    def __eq__(self, other: object) -> bool:
        def key(solution: Solution) -> tuple[Any, ...]:
            return solution.t, solution.h, solution.method, solution.enclosure, solution.problem

        return isinstance(other, Solution) and key(self) == key(other)

    def __hash__(self) -> int:
        return hash((self.t, self.h, self.method, self.enclosure))

    def __reduce__(self) -> tuple[Any, ...]:
        return Solution.load, (self.record(),)

    def __float__(self) -> float:
        return float(self.enclosure)

    def __repr__(self) -> str:
        return f"Solution(f={self.enclosure}, certified={self.certified})"

    def __str__(self) -> str:
        grad, mmse, information, boxes, notes, _ = self.details
        rows = [("f", _brief(self.enclosure))]
        rows += [(f"df/dh{axis}", _brief(entry)) for axis, entry in enumerate(grad or (), 1)]
        if grad is None:
            rows += [("maximiser in", " × ".join(f"[{low}, {high}]" for low, high in box)) for box in boxes]
        rows += [
            (name, _brief(entry)) for name, entry in (("mmse", mmse), ("mutual information", information)) if entry
        ]
        rows.append(("certified", f"yes, to {self.digits} digit{'s' * (self.digits > 1)}" if self.certified else "no"))
        rows += [("note", note) for note in notes]
        return "\n".join(f"{name:20}{text}" for name, text in rows)


def _value(entry: Enclosure | None) -> Digits | None:
    return None if entry is None else entry.value


def _brief(entry: Enclosure) -> str:
    return entry.value_text if entry.radius_text == "inf" else str(entry)


def _parsed(path: PathLike) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}); make it again with hjsym hopf --json") from None


def _read(value: str, radius: str, digits: int, certified: bool) -> Enclosure:
    if not (isinstance(value, str) and Digits(radius) >= 0 and isinstance(certified, bool)):
        raise ValueError("a value and its radius must be numbers written as text")
    return Enclosure(str(Digits(value)), radius, significant_digits(digits), certified)


def _read_details(record: Mapping[str, Any]) -> Details:
    def read(value: str, radius: str) -> Enclosure:
        return _read(value, radius, record["digits"], record["certified"] and record["complete"])

    grad = record["grad"] and tuple(read(*pair) for pair in zip(record["grad"], record["grad_radius"], strict=True))
    mmse, information = (record[key] and read(record[key], record[f"{key}_radius"]) for key in Details._fields[1:3])
    boxes = tuple(tuple((Digits(low, -1), Digits(high, +1)) for low, high in box) for box in record["maximisers"])
    return Details(grad, mmse, information, boxes, tuple(record["notes"]), record["complete"])
