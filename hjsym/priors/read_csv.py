"""Atoms from a CSV file: rows of value and weight, of value and count, or of one observed value."""

import csv
import re
from fractions import Fraction
from itertools import pairwise

from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.exact import exact
from hjsym.priors.law import ONE, ZERO, Piece
from hjsym.priors.spelling import check_total
from hjsym.support.files import PathLike, read_text

MAX_ROWS = 200_000

# Spreadsheets round 1/3 and the like. Weights this close to a sum of 1 are divided by their sum.
_ROUNDING = Fraction(1, 10**8)
_COUNTS = re.compile(r"count|freq|multiplicity|occurrence|^n$")
_WEIGHTS = re.compile(rf"weight|prob|mass|^[pw]\b|{_COUNTS.pattern}")
_VALUES = re.compile(r"value|atom|point|location|support|^x\b")
_NUMERIC = re.compile(r"[-+−–(]?[.,]?\d|[-+]?(?:nan|inf)$|#[A-Z/0]+[!?]?$")

Row = tuple[int, list[str]]


def read_atoms(path: PathLike) -> list[Piece]:
    rows, has_decimal_comma = _rows(path)
    rows, are_counts = _by_name(rows) or _by_position(rows, path)
    pieces = []
    for line, cells in rows:
        value, *weight = (_number(cell, has_decimal_comma, f"{path}:{line}") for cell in cells)
        if weight and weight[0] < 0:
            raise InputError(f"{path}:{line}: the weight is negative; a weight must be 0 or more")
        pieces.append(Piece(value, weight=weight[0] if weight else ONE))
    total = sum((piece.weight for piece in pieces), ZERO)
    if not total or not (are_counts or abs(total - 1) <= _ROUNDING):
        check_total([total], f"correct {path}, or head the column 'count' to have it divided by its sum")
    return [piece._replace(weight=piece.weight / total) for piece in pieces]


def _by_name(rows: list[Row]) -> tuple[list[Row], bool] | None:
    """The value and the weight on each row under a header that names them, and whether the weights are counts."""
    for start, ((_, header), (_, below)) in enumerate(pairwise(rows), 1):
        names = {place: cell.casefold() for place, cell in enumerate(header) if cell}
        weights = [place for place, name in names.items() if _WEIGHTS.search(name)]
        others = [place for place in names if place not in weights]
        values = others if len(others) == 1 else [place for place in others if _VALUES.search(names[place])]
        if len(weights) == len(values) == 1 and any(map(_is_number, below)) and not any(map(_is_number, header)):
            # A row with more cells than the header has lost its columns, as with decimal commas between commas.
            if any(any(cells[len(header) :]) for _, cells in rows[start:]):
                return None
            padded = ((line, cells + [""] * len(header)) for line, cells in rows[start:])
            pairs = [(line, [cells[values[0]], cells[weights[0]]]) for line, cells in padded]
            return pairs, bool(_COUNTS.search(names[weights[0]]))
    return None


def _by_position(rows: list[Row], path: PathLike) -> tuple[list[Row], bool]:
    """The rows from the first that is all numbers: value and weight, or observed values, which count once each."""
    rows = [(line, list(filter(None, cells))) for line, cells in rows]
    remedy = "give two columns, value and weight"
    start = next((i for i, (_, cells) in enumerate(rows) if all(map(_NUMERIC.match, cells))), len(rows))
    for line, cells in rows[:start][-1:]:
        if len(cells) > 1 and any(map(_is_number, cells)):
            raise InputError(f"{path}:{line}: this row is not all numbers; {remedy}")
    if start == len(rows):
        raise InputError(f"{path} has no row of numbers; {remedy}")
    width = len(rows[start][1])
    if width == 1 and start and _WEIGHTS.fullmatch(rows[start - 1][1][-1].casefold().removesuffix("s")):
        raise InputError(f"{path}:{rows[start - 1][0]}: there are weights but no values; {remedy}")
    for line, cells in rows[start:]:
        if len(cells) != width or width > 2:
            raise InputError(f"{path}:{line}: {shown(cells)} is not a value and a weight; {remedy}")
    return rows[start:], width == 1


def _rows(path: PathLike) -> tuple[list[Row], bool]:
    """The rows that are not blank, with their lines, and whether a comma in a cell is a decimal mark."""
    lines = read_text(path).split("\n")
    if len(lines) > MAX_ROWS:
        raise LimitError(f"{path} has more than {MAX_ROWS} lines; bin the values and give their counts")
    last = next((line for line in reversed(lines) if re.search(r"\d", line) and not _is_comment(line)), "")
    delimiter = next((mark for mark in ";\t|," if mark in last), " " if re.search(r"\d +[\d.]", last) else ",")
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise InputError(f"{path}:{number}: {error}; save the file as CSV") from None
        if any(trimmed := [cell.strip() for cell in cells]) and not _is_comment(line):
            rows.append((number, trimmed))
    return rows, delimiter != ","


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not re.match(r"\s*#[A-Z/0]+[!?,;]", line)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−–]?[\d.,/]*\d(?:[eE][-+]?\d+)?%?", cell))


def _number(cell: str, has_decimal_comma: bool, place: str) -> Fraction:
    if not cell:
        raise InputError(f"{place}: a cell is empty; give a value and a weight on each row")
    text = cell.removesuffix("%")
    if re.fullmatch(r"[-+−–]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{place}: {cell} has two readings; write {cell.replace(',', '.')} or {cell.replace(',', '')}")
    if has_decimal_comma or re.fullmatch(r"[-+−–]?\d+,\d+", text):
        text = text.replace(",", ".")
    return exact(text, name=f"{place}: number") / (100 if cell.endswith("%") else 1)
