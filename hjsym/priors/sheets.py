"""Atoms from a CSV file: rows of value and weight, of value and count, or of one observed value."""

import csv
import re
from fractions import Fraction

from hjsym.errors import InputError, LimitError, shown
from hjsym.exact import exact
from hjsym.files import PathLike, read_text
from hjsym.priors.law import ONE, ZERO, Piece
from hjsym.priors.spec import check_total

MAX_ROWS = 200_000

# Spreadsheets round 1/3 and the like. Weights this close to a sum of 1 are divided by their sum.
_ROUNDING = Fraction(1, 10**8)
_COUNTS = re.compile(r"count|freq|multiplicity|occurrence|^n$")
_WEIGHTS = re.compile(rf"weight|prob|mass|^[pw]\b|{_COUNTS.pattern}")
_NUMERIC = re.compile(r"[-+−–(]?[.,]?\d|[-+]?(?:nan|inf)$|#[A-Z/0]+[!?]?$")

Row = tuple[int, list[str]]


def read_atoms(path: PathLike) -> list[Piece]:
    rows, has_decimal_comma = _rows(path)
    start = next((i for i, (_, cells) in enumerate(rows) if all(map(_NUMERIC.match, cells))), None)
    if start is None or any(
        len(cells) > 1 and any(map(_is_number, cells)) for _, cells in rows[max(start - 1, 0) : start]
    ):
        place = (
            f"{path}:{rows[start - 1][0]}: this row is not all numbers" if start else f"{path} has no row of numbers"
        )
        raise InputError(f"{place}; give two columns, value and weight")
    width = len(rows[start][1])
    header = [cell.casefold() for cell in rows[start - 1][1]] if start and len(rows[start - 1][1]) == width else []
    is_swapped = len(header) == 2 and bool(_WEIGHTS.search(header[0])) and not _WEIGHTS.search(header[1])
    pieces = []
    for line, cells in rows[start:]:
        if len(cells) != width or width > 2:
            raise InputError(f"{path}:{line}: {shown(cells)} is not a value and a weight; give two numbers on each row")
        value, *weight = (
            _number(cell, has_decimal_comma, f"{path}:{line}") for cell in cells[:: -1 if is_swapped else 1]
        )
        if weight and weight[0] < 0:
            raise InputError(f"{path}:{line}: the weight is negative; a weight must be 0 or more")
        pieces.append(Piece(value, weight=weight[0] if weight else ONE))
    total = sum((piece.weight for piece in pieces), ZERO)
    if not total or not (width == 1 or any(map(_COUNTS.search, header)) or abs(total - 1) <= _ROUNDING):
        check_total([total], f"correct {path}, or head the column 'count' to have it divided by its sum")
    return [piece._replace(weight=piece.weight / total) for piece in pieces]


def _rows(path: PathLike) -> tuple[list[Row], bool]:
    """The cells that are not blank, by line, and whether a comma in a cell is a decimal mark."""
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
        if (filled := [text for cell in cells if (text := cell.strip())]) and not _is_comment(line):
            rows.append((number, filled))
    return rows, delimiter != ","


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not re.match(r"\s*#[A-Z/0]+[!?,;]", line)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−–]?[\d.,/]*\d(?:[eE][-+]?\d+)?%?", cell))


def _number(cell: str, has_decimal_comma: bool, place: str) -> Fraction:
    text = cell.removesuffix("%")
    if re.fullmatch(r"[-+−–]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{place}: {cell} has two readings; write {cell.replace(',', '.')} or {cell.replace(',', '')}")
    if has_decimal_comma or re.fullmatch(r"[-+−–]?\d+,\d+", text):
        text = text.replace(",", ".")
    return exact(text, name=f"{place}: number") / (100 if cell.endswith("%") else 1)
