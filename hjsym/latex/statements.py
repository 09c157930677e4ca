"""A display as links: two sides and the relation between them, with the label and the row of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, product
from typing import NamedTuple

from hjsym.errors import InputError, LimitError, Span, shown
from hjsym.latex.atoms import BROKEN, GAP, Atom, Atoms, commands, every, spelled, with_values
from hjsym.latex.conditions import kind_of, ranges_in, restricts
from hjsym.latex.fences import SIGNS, fenced, is_relation, step
from hjsym.latex.prose import Hypothesis, Reach, ranges_around
from hjsym.latex.rows import FOR, Row, chains, joined, rows_of, source_between
from hjsym.latex.source.displays import Display
from hjsym.latex.source.tokens import Token, source_of
from hjsym.latex.vocabulary import Vocabulary
from hjsym.syntax.tree import Relation

MAX_DISPLAY_TOKENS = 100_000
MAX_ROWS = 500  # of one display
MAX_INSTANCES = 100  # of one statement, over the values of its indices

_LONGEST_INLINE = 500
_CHECKED: dict[str, Relation] = {"=": "=", r"\leq": "<=", r"\geq": ">="}
DEFINITIONS = commands("coloneqq coloneq eqqcolon triangleq doteq equiv")
_BINDERS = commands("sum prod max min sup inf")
_ARROWS = commands("Rightarrow Longrightarrow implies Leftrightarrow Longleftrightarrow iff therefore")
_REFERENCE = re.compile(r"\((?:[\d.]+|[a-c]|[ivx]+|\*+|\\(?:star|dagger)|[A-Z]\.?\d*)\)")


@dataclass(frozen=True)
class Link:
    """With a `fault` it cannot be checked. With a `doubt` it may be proved, but a counterexample shows nothing."""

    label: str
    row: Span
    source: str
    left: Atoms = ()
    sign: Atom | None = None
    right: Atoms = ()
    relation: Relation = "="
    is_first: bool = False
    doubt: str = ""
    hypothesis: Hypothesis = field(default_factory=Hypothesis)
    fault: InputError | None = None


class _Piece(NamedTuple):
    """A stretch of a line, and the strongest separator before it: FOR, a comma or a gap."""

    separator: str
    atoms: Atoms


def links_of(display: Display, vocabulary: Vocabulary) -> list[Link]:
    """A display that cannot be cut into rows gives one link, with its fault."""
    try:
        if display.fault:
            raise display.fault
        if len(display.tokens) > MAX_DISPLAY_TOKENS:
            raise LimitError(f"this display has more than {MAX_DISPLAY_TOKENS} tokens; split it", display.opener.span)
        if len(rows := rows_of(display, vocabulary)) > MAX_ROWS:
            raise LimitError(f"this display has more than {MAX_ROWS} rows; split it", display.opener.span)
    except InputError as fault:
        return [_unread(display, fault)]
    reader = _Chains(rows, vocabulary, display.opener.text, ranges_around(display.prose, vocabulary))
    groups = list(chains(rows, vocabulary, display.opener.text))  # a later row may cast doubt on an earlier one
    return [link for group in groups for link in reader.links(group)]


def inline_links(tokens: list[Token], vocabulary: Vocabulary) -> list[Link]:
    """The links of a formula in running text."""
    return links_of(Display(tokens[0], tokens), vocabulary) if 0 < len(tokens) <= _LONGEST_INLINE else []


def _unread(display: Display, fault: InputError) -> Link:
    marks: dict[str, str] = {}
    for place, token in enumerate(display.tokens):
        if token.text in (r"\label", r"\tag") and token.text not in marks:
            rest = source_of(display.tokens[place + 1 : place + 100])
            marks[token.text] = rest.lstrip("*{").partition("}")[0]
    start = next((token.span for token in display.tokens if token.text != " "), display.opener.span)
    source = source_between(start, (display.closer or display.opener).span) if display.tokens else ""
    label = marks.get(r"\label") or marks.get(r"\tag", "")
    return Link(label, fault.span or start, source, fault=fault)


class _Chains:
    def __init__(self, rows: list[Row], vocabulary: Vocabulary, environment: str, ranges: dict[str, str]) -> None:
        self.rows, self.vocabulary, self.ranges = rows, vocabulary, ranges
        labels = [row.label for row in rows if row.label]
        self.only_label = labels[0] if len(labels) == 1 else ""
        self.has_one_number = not re.search("align|gather|array", environment)
        self.only_tag = next((row.tag for row in rows if row.tag and self.has_one_number), "")

    def label(self, number: int, group: list[Row]) -> str:
        """The row's own label, else the next in its chain, else the last, else the display's; then tags."""
        row = self.rows[number]
        if row.label or (row.tag and not self.has_one_number):
            return row.label or row.tag
        place = next((place for place, other in enumerate(group) if other is row), 0)
        nearest = [*group[place:], *reversed(group[:place])]
        labels = [*(other.label for other in nearest), self.only_label, *(other.tag for other in nearest)]
        return next(filter(None, labels), self.only_tag)

    def links(self, group: list[Row]) -> Iterator[Link]:
        atoms = joined(group)
        doubt = next((row.doubt for row in group if row.doubt), "")
        if any(row.condition for row in group):
            doubt = doubt or "another row of its chain has a side condition"
        fault = next((row.fault for row in group if row.fault), None)
        if atoms[0].text in _ARROWS:
            atoms, doubt = atoms[1:], "it is drawn from what precedes it"
        try:
            if fault:
                raise fault
            statements = list(_statements(_pieces(atoms), self.vocabulary, self.ranges))
        except InputError as error:
            row = group[0]
            yield Link(self.label(row.atoms[-1].row, group), row.span, row.source, fault=error)
            return
        for statement, own_doubt in statements or [(tuple(atoms), "")]:
            yield from self.chain(statement, group, doubt or own_doubt)

    def chain(self, atoms: Atoms, group: list[Row], doubt: str) -> Iterator[Link]:
        places = [place for place, atom in enumerate(atoms) if is_relation(atom)]
        if not places:
            row = group[0]
            broken = next((atom for atom in every(atoms) if atom.text == BROKEN), None)
            fault = InputError(broken.words, broken.span) if broken else InputError("it states no relation", row.span)
            yield Link(self.label(row.atoms[-1].row, group), row.span, row.source, atoms, fault=fault)
        bounds = [-1, *places, len(atoms)]
        for before, place, after in zip(bounds, places, bounds[2:], strict=False):
            sign, row = atoms[place], self.rows[atoms[place].row]
            sides = atoms[before + 1 : place], sign, atoms[place + 1 : after]
            link = Link(self.label(sign.row, group), row.span, row.source, *sides, is_first=before < 0, doubt=doubt)
            link = _with_relation(link, sign)
            doubt = link.doubt
            yield _qualified(link, self.rows[sign.row : max(sign.row, atoms[after - 1].row) + 1])


def _qualified(link: Link, rows: list[Row]) -> Link:
    """With what the text says beside and before the rows from its sign to its end."""
    hypothesis = rows[-1].hypothesis
    if hypothesis.reach == Reach.ALL:
        link = replace(link, doubt=link.doubt or f"the sentence around it says {hypothesis.words}")
    fault = link.fault or next((row.condition for row in rows if row.condition), None)
    return replace(link, hypothesis=hypothesis, fault=fault)


def _with_relation(link: Link, sign: Atom) -> Link:
    note = ""
    while sign.text in (r"\overset", r"\underset") and len(sign.arguments[1]) == 1:
        note, sign = note + spelled(sign.arguments[0]), sign.arguments[1][0]
    note += spelled(sign.sub + sign.sup)
    reason = ""
    if sign.text in DEFINITIONS or re.fullmatch(r"(?i)\W*(def\w*|delta|triangle)\W*", note):
        text = r"\eqqcolon" if sign.text == r"\eqqcolon" else r"\coloneqq"
        link, reason = replace(link, sign=replace(sign, text=text)), "it is a definition"
    elif sign.text not in _CHECKED:
        reason = f"the relation {sign.text} is not one of =, ≤ and ≥"
    elif note and not _REFERENCE.fullmatch(note) and (kind_of(note) != "remark" or re.search(r"[=<>]", note)):
        link = replace(link, doubt=f"a relation of its chain is marked {note}")
        if not re.fullmatch(r"[A-CE-Z][A-Z.-]*|\*|\\star", note):
            reason = f"the mark {shown(note)} on the relation may be a side condition"
    return replace(link, fault=InputError(reason, sign.span)) if reason else replace(link, relation=_CHECKED[sign.text])


def _pieces(atoms: list[Atom]) -> list[_Piece]:
    """Cut at separators outside brackets. A gap separates only where no sign or relation stands beside it."""
    pieces: list[tuple[str, list[Atom]]] = [(",", [])]
    depth, last_relation = 0, max((place for place, atom in enumerate(atoms) if is_relation(atom)), default=-1)
    for place, atom in enumerate(atoms):
        following = next((atoms[k] for k in range(place + 1, min(place + 9, len(atoms))) if atoms[k].text != GAP), atom)
        current = pieces[-1][1]
        separator = {";": ",", ":": GAP}.get(atom.text, atom.text)
        if atom.text == "." and atoms[place + 1 : place + 2] and atoms[place + 1].text == GAP:
            separator = ","
        starts_column = atom.words == "&" and following.text == "-" and place < last_relation
        if atom.text == GAP and current and not starts_column and _glues(current, following, place < last_relation):
            continue
        if atom.text in _ARROWS:
            raise InputError("an implication is not part of the language", atom.span)
        if depth or separator not in (",", GAP, FOR):
            current.append(atom)
            depth = max(0, depth + step(atom))
        elif current:
            pieces.append((separator, []))
        elif separator != GAP and pieces[-1][0] != FOR:
            pieces[-1] = (separator, [])
    return [_Piece(separator, tuple(piece)) for separator, piece in pieces if piece]


def _glues(before: list[Atom], following: Atom, relation_follows: bool) -> bool:
    if before[-1].text in SIGNS or is_relation(before[-1]):
        return True
    if following.text == "-" and relation_follows and any(map(is_relation, before)):
        raise InputError("cannot tell if a new statement starts here; put a comma before it", following.span)
    return following.text in SIGNS or is_relation(following)


def _statements(pieces: list[_Piece], vocabulary: Vocabulary, around: dict[str, str]) -> Iterator[tuple[Atoms, str]]:
    """Each statement of a line, fenced, for every value of its indices, and any doubt.

    `A, B ≥ 0` is two statements."""
    claims, ranges = _without_qualifiers(pieces, vocabulary)
    entries = "".join(axis[1:] for axis in vocabulary.axes if len(axis) == 2)
    waiting: list[Atoms] = []
    for separator, atoms in claims:
        if waiting and separator != ",":
            raise InputError("cannot tell if this gap is a product or starts a new statement", atoms[0].span)
        paired = fenced(atoms)
        first = next((place for place, atom in enumerate(paired) if is_relation(atom)), None)
        if first is None:
            waiting.append(paired)
            continue
        for statement in [*(member + paired[first:] for member in waiting), paired]:
            free = _axis_indices(statement) - set(ranges) if entries else set()
            doubt = "".join(f"the index {index} is free" for index in sorted(free - set(around))[:1])
            values = {index: around.get(index, entries) for index in sorted(free)} | ranges
            yield from ((instance, doubt) for instance in _instances(statement, values))
        waiting = []
    if waiting and len(waiting) < len(claims):
        raise InputError(f"{shown(spelled(waiting[0]))} after the claim may be a side condition", waiting[0][0].span)
    yield from ((atoms, "") for atoms in waiting[:1])


def _without_qualifiers(pieces: list[_Piece], vocabulary: Vocabulary) -> tuple[list[_Piece], dict[str, str]]:
    """Set apart ranges of indices and conditions that always hold; refuse any other condition."""
    claims: list[_Piece] = []
    ranges: dict[str, str] = {}
    if len(pieces) == 1 and pieces[0].separator != FOR:
        return pieces, ranges
    if len(pieces) > MAX_INSTANCES:
        raise LimitError(f"this line lists more than {MAX_INSTANCES} formulas; split it", pieces[0].atoms[0].span)
    pieces = [piece for piece in pieces if not _REFERENCE.fullmatch(spelled(piece.atoms))]
    for averages, group in groupby(pieces, lambda piece: vocabulary.averages(piece.atoms)):
        run = list(group)
        while run and not averages:
            listed = tuple(atom for piece in run for atom in (Atom(",", piece.atoms[0].span), *piece.atoms))[1:]
            found = ranges_in(listed, vocabulary) if len(run) < 20 else None
            if found is not None and (run[0].separator == FOR or any(map(is_relation, listed))):
                ranges, run = ranges | found, []
            elif run[0].separator == FOR or restricts(_unwrapped(run[0].atoms), vocabulary):
                raise _side_condition(run[0].atoms)
            else:
                claims.append(run.pop(0))
        for piece in run:
            if piece.separator == FOR:
                raise _side_condition(piece.atoms)
            claims.append(piece)
    return claims, ranges


def _unwrapped(atoms: Atoms) -> Atoms:
    return atoms[1:-1] if atoms[0].text == "(" and atoms[-1].text == ")" else atoms


def _side_condition(atoms: Atoms) -> InputError:
    return InputError(f"the side condition {spelled(atoms)[:60]} is not part of the language", atoms[0].span)


def _axis_indices(atoms: Atoms) -> set[str]:
    """The i of each h_i that no sum or maximum binds."""
    inside = every(atoms)
    indices = {index for atom in inside if atom.text == "h" and (index := spelled(atom.sub)) in tuple("ijkl")}
    return indices - {mark.text for atom in inside if atom.text in _BINDERS for mark in atom.sub}


def _instances(atoms: Atoms, ranges: dict[str, str]) -> Iterator[Atoms]:
    used = {atom.text for atom in every(atoms)} if ranges else set()
    indices = [index for index in ranges if index in used]
    for count, values in enumerate(product(*(ranges[index] for index in indices))):
        if count == MAX_INSTANCES:
            raise LimitError(f"its indices take more than {MAX_INSTANCES} values; write fewer", atoms[0].span)
        yield with_values(atoms, dict(zip(indices, values, strict=True))) if indices else atoms
