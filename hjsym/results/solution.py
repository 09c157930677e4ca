"""The value of the Hopf formula at one point, as users get it, print it and store it."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, Self

from flint import arb

from hjsym.equation.cone import shown_entries
from hjsym.equation.equation import Weight
from hjsym.errors import InputError, shown
from hjsym.numeric.balls import ball, bits_for, precision
from hjsym.numeric.enclosure import Digits, Enclosure
from hjsym.numeric.exact import significant_digits, spell
from hjsym.numeric.reals import Real
from hjsym.support.files import PathLike, read_text
from hjsym.support.float_errors import default_errstate
from hjsym.support.layout import Layout, Math
from hjsym.support.records import Displayed, header
from hjsym.syntax.constants import real

VERSION = 2
_MOST_SIDES = 32  # of a box of maximisers that is printed
_HEADER = header("solution", VERSION)
_MEASURED = ("grad", "mmse", "term_mmse", "signal_mmse", "mutual_information")

Box = tuple[tuple[Digits, Digits], ...]


class Details(NamedTuple):
    """All that needs the maximiser to every digit. `is_complete` says that the first three have every digit."""

    grad: tuple[Any, ...] | None  # an enclosure for each axis, or a matrix of them
    mmse: Enclosure | None
    mutual_information: Enclosure | None
    maximisers: tuple[Box, ...]
    notes: tuple[str, ...]
    is_complete: bool
    term_mmse: dict[str, Enclosure] | None = None
    signal_mmse: tuple[Enclosure, ...] | None = None


@default_errstate
@dataclass(frozen=True, repr=False, eq=False)
class Solution(Displayed):
    """f(t, h) lies within `radius` of `f`. If `certified`, that is proved, and `f` has all its `digits` digits.

    The gradient and what follows from it are computed when first read; `details` has their radii.
    """

    t: Real
    h: tuple[Any, ...]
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
    def grad(self) -> Any:
        """∇ₕf, in the form of h: a number or a matrix for each axis. None where the maximiser is not unique."""
        return _each(self.details.grad, attrgetter("value"), tuple)

    @property
    def mmse(self) -> Digits | None:
        """(H(ρ) − H(∇f))/H(w), an error per entry; None without priors, or where separate maximisers tie."""
        return _value(self.details.mmse)

    @property
    def term_mmse(self) -> dict[str, Digits] | None:
        """The error per entry of each term of H, by its text, such as "p1*p2"."""
        errors = self.details.term_mmse
        return None if errors is None else {name: error.value for name, error in errors.items()}

    @property
    def signal_mmse(self) -> tuple[Digits, ...] | None:
        """The error per entry of each signal. At h = 0 it is the limit of a vanishing side channel."""
        errors = self.details.signal_mmse
        return None if errors is None else tuple(error.value for error in errors)

    @property
    def mutual_information(self) -> Digits | None:
        """t H(ρ) + h·ρ − f, in nats per N and side channels included; None without priors."""
        return _value(self.details.mutual_information)

    @property
    def maximisers(self) -> tuple[Box, ...]:
        """Boxes that hold the maximisers z, each with a pair (lower, upper) for every axis, or entry of a matrix."""
        return self.details.maximisers

    @property
    def notes(self) -> tuple[str, ...]:
        return self.details.notes

    def record(self) -> dict[str, Any]:
        """What `hjsym hopf --json` prints. `Solution.load` reads it back."""
        details = self.details
        document = _HEADER | {"f": self.enclosure.value_text, "radius": self.enclosure.radius_text}
        document |= {"lower": str(self.lower), "upper": str(self.upper), "certified": self.certified}
        for key in _MEASURED:
            document[key] = _each(getattr(details, key), attrgetter("value_text"))
            document[f"{key}_radius"] = _each(getattr(details, key), attrgetter("radius_text"))
        document["maximisers"] = [[list(map(str, side)) for side in box] for box in details.maximisers]
        document |= {"complete": details.is_complete, "problem": self.problem}
        document |= {"t": spell(self.t), "h": _each(self.h, spell), "conventions": self.conventions}
        return document | {"digits": self.digits, "method": self.method, "notes": list(details.notes)}

    @classmethod
    def load(cls, source: Mapping[str, Any] | PathLike) -> Self:
        """The solution in a `record`, or in a file that holds the output of `hjsym hopf --json`."""
        record = _parsed(source) if isinstance(source, str | os.PathLike) else source
        if not isinstance(record, Mapping) or record.get("format") not in (1, _HEADER["format"]):
            rule = "is no record of a solution; give the output of hjsym hopf --json, parsed or as a file"
            raise InputError(f"{shown(record)} {rule}")
        if record["format"] != 1 and record.get("version") != VERSION:
            raise InputError(f"this solution has version {shown(record.get('version'))}, not {VERSION}; upgrade hjsym")
        try:
            enclosure = _read(record["f"], record["radius"], record["digits"], record["certified"])
            details = _first_format(record) if record["format"] == 1 else _read_details(record)
            t, h = real(record["t"], name="t"), _each(list(record["h"]), partial(real, name="h"), tuple)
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

    def layout(self) -> Layout:
        details = self.details
        numbers: list[tuple[Any, Enclosure | None]] = [(Math("f", "f"), self.enclosure)]
        for axis, entry in enumerate(details.grad or (), 1):
            for place, number in shown_entries(entry).items():
                numbers.append((Math(f"df/dh{axis}{place}", rf"\partial f/\partial h_{{{axis}}}{place}"), number))
        numbers.append(("mmse", details.mmse))
        if len(terms := details.term_mmse or {}) > 1:
            numbers += [(f"mmse of {name}", error) for name, error in terms.items()]
        numbers += [(f"mmse of signal {number}", error) for number, error in enumerate(details.signal_mmse or (), 1)]
        numbers.append(("mutual information", details.mutual_information))
        rows = [(name, _brief(entry)) for name, entry in numbers if entry]
        if details.grad is None:
            boxes = (" × ".join(f"[{low}, {high}]" for low, high in box[:_MOST_SIDES]) for box in details.maximisers)
            rows[1:1] = [("maximiser in", box) for box in boxes]
        rows.append(("certified", f"yes, to {self.digits} digit{'s' * (self.digits > 1)}" if self.certified else "no"))
        return Layout(rows, notes=[f"note: {note}" for note in details.notes])


def _each(entries: Any, function: Callable[[Any], Any], kind: Callable[[Any], Any] = list) -> Any:
    """Apply `function` to a number, or to each in nested sequences or a dict. None stays."""
    if isinstance(entries, dict):
        return {name: function(entry) for name, entry in entries.items()}
    if isinstance(entries, tuple | list):
        return kind(_each(entry, function, kind) for entry in entries)
    return None if entries is None else function(entries)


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
    def read(value: Any, radius: Any) -> Any:
        if isinstance(value, dict):
            return {name: read(value[name], radius[name]) for name in value}
        if isinstance(value, list):
            return tuple(read(*pair) for pair in zip(value, radius, strict=True))
        return value and _read(value, radius, record["digits"], record["certified"] and record["complete"])

    measured = {key: read(record[key], record[f"{key}_radius"]) for key in _MEASURED}
    boxes = tuple(tuple((Digits(low, -1), Digits(high, +1)) for low, high in box) for box in record["maximisers"])
    return Details(maximisers=boxes, notes=tuple(record["notes"]), is_complete=record["complete"], **measured)


def _first_format(record: Mapping[str, Any]) -> Details:
    """Release 0.1.0 stored H(ρ) − H(∇f) as the MMSE, without dividing it by H(w), and no other error."""
    from hjsym.equation.read_hamiltonian import read_hamiltonian
    from hjsym.syntax.parser import parse_expression

    absent = dict.fromkeys(("term_mmse", "term_mmse_radius", "signal_mmse", "signal_mmse_radius"))
    details, problem = _read_details(absent | dict(record)), record["problem"]
    if (old := details.mmse) is None:
        return details
    weights = [Weight.read(text, name="weight") for text in problem.get("weights", ["1"] * len(record["h"]))]
    hamiltonian = read_hamiltonian(parse_expression(problem["hamiltonian"]), len(weights))
    with precision(2 * bits_for(old.digits) + 64):
        size = hamiltonian([weight.ball() for weight in weights], ball)
        if size.contains(1) or size.is_zero():
            return details
        if old.radius_text == "inf":
            value = Enclosure.of(arb(old.value_text) / size, old.digits).value_text
            return details._replace(mmse=replace(old, value_text=value))
        new = Enclosure.of(old.ball() / size, old.digits)
    return details._replace(mmse=replace(new, certified=new.certified and old.certified))
