"""A prior as text: `sparse_rademacher(1/20)`, `mixture(0:0.9, gaussian(1, 1/4):0.1)`, `atoms.csv`."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from hjsym.errors import InputError, LimitError, Span, shown, unknown
from hjsym.numeric.exact import exact, spell
from hjsym.priors.law import ONE, ZERO, Law, Piece

MAX_PIECES = 20_000
MAX_CONTINUOUS_PIECES = 200
MAX_NESTING = 20

_MOST_CHARACTERS = 500 * MAX_PIECES
_MARKS = re.compile(r"[(\[{（)\]}）,，;:：]")
_CALL = re.compile(r"([^\W\d][\w\s\-−–‐]*?)\s*(?:[(\[{（](.*)[)\]}）])?", re.DOTALL)
_BLANK = " \t\r\n\u00a0\u2009\u202f\u200b\u2060\ufeff"
_FILE = re.compile(r"(?:csv\s*\(\s*['\"]?(.+?)['\"]?\s*\)|(.+\.(?:csv|tsv|txt)))", re.IGNORECASE)


class Reading(NamedTuple):
    """A law, the short way to write it if it has one, and whether it stands for the uniform law on a sphere."""

    law: Law
    label: str | None = None
    is_spherical: bool = False


class _Family(NamedTuple):
    parameters: tuple[str, ...]
    example: str
    pieces: Callable[..., list[Piece]]


def _signs(p: Fraction) -> list[Piece]:
    return [Piece(-ONE, weight=p / 2), Piece(ZERO, weight=1 - p), Piece(ONE, weight=p / 2)]


_FAMILIES = {
    "spherical": _Family((), "", lambda: [Piece(ZERO, ONE)]),
    "gaussian": _Family(("mean", "variance"), "(0, 1)", lambda mean=ZERO, variance=ONE: [Piece(mean, variance)]),
    "rademacher": _Family((), "", lambda: _signs(ONE)),
    "bernoulli": _Family(("p",), "(1/10)", lambda p: [Piece(ZERO, weight=1 - p), Piece(ONE, weight=p)]),
    "sparse_rademacher": _Family(("p",), "(1/10)", _signs),
    "gauss_bernoulli": _Family(("p",), "(1/10)", lambda p: [Piece(ZERO, weight=1 - p), Piece(ZERO, ONE, weight=p)]),
    "uniform": _Family(("a", "b"), "(-1, 1)", lambda a, b: [Piece((a + b) / 2, radius=(b - a) / 2)]),
}
_NAMES = (*_FAMILIES, "discrete", "mixture", "scale", "shift", "csv")


def split(span: Span, marks: str = ",，") -> list[Span]:
    """The parts of `span` between the `marks` that stand outside all brackets, trimmed."""
    parts, start, opened = [], span.start, []
    for match in _MARKS.finditer(span.text, span.start, span.end):
        mark, place = match.group(), span._replace(start=match.start(), end=match.end())
        if mark in "([{（":
            opened.append(place)
            if len(opened) > MAX_NESTING:
                raise LimitError(f"nested more than {MAX_NESTING} deep; simplify the prior", place)
        elif mark in ")]}）":
            if not opened:
                raise InputError(f"this {mark!r} closes nothing; remove it or open it", place)
            opened.pop()
        elif mark in marks and not opened:
            parts.append(_trimmed(span._replace(start=start, end=match.start())))
            start = match.end()
    if opened:
        raise InputError("this bracket is never closed; close it", opened[-1])
    return [*parts, _trimmed(span._replace(start=start))]


def weighted(span: Span) -> list[tuple[Span, Fraction]]:
    """The entries of `a:1/4, b:3/4`, with weights that are nonnegative and sum to 1."""
    entries, items = [], split(span, ",，;")
    if len(items) > MAX_PIECES:
        raise LimitError(f"this list has {len(items)} entries; give at most {MAX_PIECES}", span)
    for item in items[:-1] if len(items) > 1 and not _text(items[-1]) else items:
        parts = split(item, ":：")
        if len(parts) != 2:
            raise InputError(f"expected value:weight but found {shown(_text(item))}; write it as -1:1/4", item)
        weight = number(parts[1], "weight")
        if weight < 0:
            raise InputError(f"weight={spell(weight)} is negative; a weight must be 0 or more", parts[1])
        entries.append((parts[0], weight))
    check_total([weight for _, weight in entries], "write thirds and the like as fractions, such as 1/3", span)
    return entries


def check_total(weights: Sequence[Fraction], remedy: str, span: Span | None = None) -> None:
    if (total := sum(weights, ZERO)) != 1:
        text = spell(total)
        raise InputError(f"the weights sum to {text[:40]}{'…' * (len(text) > 40)}; they must sum to 1: {remedy}", span)


def number(span: Span, name: str) -> Fraction:
    """A typed number, or a formula in them such as 1 - 2^-10."""
    if not re.search(r"[\^*×·(\[√²³⁰-⁹]|\d\s*[-+−]", _text(span)):
        return exact(_text(span), name=name, span=span)
    from hjsym.syntax.parser import parse_expression
    from hjsym.syntax.scalars import rational

    if (value := rational(parse_expression(span))) is None:
        raise InputError(
            f"{name}={shown(_text(span))} is not a rational number; round it, or take the factor c out of the "
            "prior: c·X has ψ(c²h)",
            span,
        )
    return exact(value, name=name, span=span)


def read(text: str) -> Reading:
    if len(text) > _MOST_CHARACTERS:
        raise LimitError(f"the prior has {len(text)} characters; give at most {_MOST_CHARACTERS}, or a CSV file")
    return _prior(_trimmed(Span(text, 0, len(text))))


def checked(pieces: Sequence[Piece], span: Span | None = None) -> Law:
    law = Law.of(pieces)
    if len(law.pieces) > MAX_PIECES:
        raise LimitError(f"the prior has {len(law.pieces)} atoms; bin them into at most {MAX_PIECES}", span)
    if sum(not piece.is_atom for piece in law.pieces) > MAX_CONTINUOUS_PIECES:
        raise LimitError(f"a mixture has at most {MAX_CONTINUOUS_PIECES} continuous pieces; merge some", span)
    return law


def mapped(reading: Reading, factor: Fraction, offset: Fraction, span: Span | None = None) -> Reading:
    """The prior of factor·X + offset."""
    if reading.is_spherical and offset:
        raise InputError("a shifted sphere is no prior here; shift gaussian, which has the same ψ as spherical", span)
    law = reading.law.mapped(factor, offset)
    for value in (*law.hull, law.widest):
        exact(value, name="the scaled prior", span=span)
    if not (reading.is_spherical and factor):
        return Reading(law)
    return Reading(law, f"scale({reading.label}, {spell(factor)})", True)


def _prior(span: Span) -> Reading:
    if file := _FILE.fullmatch(_text(span)):
        from hjsym.priors.read_csv import read_atoms

        return Reading(checked(read_atoms(file[1] or file[2])))
    split(span)
    if not (call := _CALL.fullmatch(span.text, span.start, span.end)):
        raise InputError(
            f"expected a prior but found {shown(_text(span))}; write a name, as in rademacher or bernoulli(1/3), "
            "or build one with scale(P, c), shift(P, c) and mixture(P:1/2, Q:1/2)",
            span,
        )
    name = re.sub(r"[\s\-−–‐]+", "_", unicodedata.normalize("NFKC", call[1]).casefold())
    start, end = call.span(2) if call[2] is not None else (span.end, span.end)
    inside = _trimmed(span._replace(start=start, end=end))
    if name == "joint":
        raise InputError("joint(…) is a law of pairs, not a scalar prior; give it as a problem's only prior", span)
    if name in _FAMILIES:
        return _named(name, inside, span)
    if name in ("discrete", "mixture"):
        pieces = [piece._replace(weight=piece.weight * w) for part, w in weighted(inside) for piece in _part(part)]
        return Reading(checked(pieces, span))
    if name in ("scale", "shift"):
        if len(parts := split(inside)) != 2:
            raise InputError(f"{name} takes a prior and a number, as in {name}(rademacher, 1/2)", span)
        amount = number(parts[1], name)
        return mapped(_prior(parts[0]), *((amount, ZERO) if name == "scale" else (ONE, amount)), span)
    raise unknown("prior", call[1], _NAMES, span._replace(end=call.end(1)))


def _part(span: Span) -> Sequence[Piece]:
    """One entry of a mixture: a prior, or a number for an atom."""
    text = _text(span)
    if not _FILE.fullmatch(text) and (not text[:1].isalpha() or text.casefold().startswith(("sqrt", "nan", "inf"))):
        return [Piece(number(span, "value"))]
    reading = _prior(span)
    if reading.is_spherical:
        raise InputError("spherical has dependent entries and cannot be mixed entry by entry; use gaussian", span)
    return reading.law.pieces


def _named(name: str, inside: Span, span: Span) -> Reading:
    family, items = _FAMILIES[name], split(inside) if _text(inside) else []
    if len(items) != len(family.parameters) and (items or name != "gaussian"):
        wanted = " and ".join(family.parameters) or "no parameter"
        raise InputError(f"{name} takes {wanted}; write it as {name}{family.example}", span)
    values = dict(_argument(item, key, family.parameters) for item, key in zip(items, family.parameters, strict=False))
    if len(values) != len(items):
        raise InputError(f"a parameter is given twice; give {' and '.join(family.parameters)} once each", inside)
    if not 0 <= values.get("p", ZERO) <= 1:
        raise InputError(f"p={spell(values['p'])} is not a probability; p must lie from 0 to 1", inside)
    if values.get("variance", ZERO) < 0:
        raise InputError(f"variance={spell(values['variance'])} is negative; it must be 0 or more", inside)
    if values.get("a", ZERO) > values.get("b", ZERO):
        raise InputError("the ends are in the wrong order; uniform(a, b) needs a ≤ b", inside)
    label = f"{name}({', '.join(spell(values[key]) for key in family.parameters)})" if values else name
    return Reading(Law.of(family.pieces(**values)), label, name == "spherical")


def _argument(item: Span, key: str, keys: Sequence[str]) -> tuple[str, Fraction]:
    """A parameter by position, or by name as in p=0.1."""
    given, equals, _ = _text(item).partition("=")
    if equals:
        if (key := given.strip().casefold()) not in keys:
            raise unknown("parameter", given.strip(), keys, item)
        item = _trimmed(item._replace(start=item.start + len(given) + 1))
    return key, number(item, key)


def _text(span: Span) -> str:
    return span.text[span.start : span.end]


def _trimmed(span: Span) -> Span:
    text = _text(span).lstrip(_BLANK)
    start = span.end - len(text)
    return span._replace(start=start, end=start + len(text.rstrip(_BLANK)))
