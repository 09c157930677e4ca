"""The cells of a table as pandas, R, numpy and spreadsheets write it, and the numbers in them."""

import csv
import re
from fractions import Fraction
from typing import NamedTuple

from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.exact import exact
from hjsym.support.files import PathLike, read_text

MAX_ROWS = 200_000

_SIGN = "[-+−–]?"
_GROUPING = "[ '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_NUMERIC = re.compile(rf"(?i)\(?{_SIGN}(?:[\d.,/]|{_GROUPING})*\d\.?(?:e[-+]?\d+)?\s*%?\)?")
_MISSING = re.compile(rf"(?i:{_SIGN}(?:nan?|inf))|#[A-Z/0]+[!?]?")
_ONE_GROUP = re.compile(rf"{_SIGN}[1-9]\d{{0,2}}(?P<mark>[.,])\d{{3}}")
"""Such as 1.200, where the mark may be a decimal one or may set off thousands."""
_GROUPED = re.compile(rf"{_SIGN}[1-9]\d{{0,2}}(?P<mark>[.,]|{_GROUPING})\d{{3}}(?:(?P=mark)\d{{3}})*")
_SAVETXT = re.compile(r"-?\d\.\d{18}e[-+]\d+")


class Record(NamedTuple):
    """A line of the file that is not blank. numpy writes its header as a comment."""

    line: int
    cells: list[str]
    is_comment: bool
    is_quoted: bool


class Spreadsheet:
    def __init__(self, path: PathLike) -> None:
        self.path = path
        lines = read_text(path).split("\n")
        if len(lines) > MAX_ROWS:
            raise LimitError(f"{path} has more than {MAX_ROWS} lines; bin the values and give their counts")
        self.delimiter = _delimiter(lines)
        records = (self._record(number, line) for number, line in enumerate(lines, 1))
        self.records = [record for record in records if any(record.cells) and not record.cells[0].startswith("```")]
        cells = (cell for record in self.records if not record.is_comment for cell in record.cells)
        self.decimal_marks = {_decimal_mark(cell) for cell in cells if is_number(cell)} - {""}
        """Those that some cell shows beyond doubt."""

    def _record(self, number: int, line: str) -> Record:
        if _is_comment(line):
            return Record(number, re.findall(r"[^\s,;#]+", line), is_comment=True, is_quoted=False)
        text = line.strip() if self.delimiter == " " else line
        try:
            cells = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise self.error(number, f"{error}; save the file as CSV") from None
        return Record(number, [cell.strip() for cell in cells], is_comment=False, is_quoted=text.startswith('"'))

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}:{line}: {message}")

    def number(self, cell: str, line: int, *, is_count: bool = False) -> Fraction:
        text = cell.removesuffix("%").rstrip()
        if _SAVETXT.fullmatch(text):  # the float 0.1, printed past its precision, is still a tenth
            text = repr(float(text))
        elif _ONE_GROUP.fullmatch(text):
            text = self._without_doubt(text, line, is_count)
        elif grouped := _GROUPED.match(text):
            text = grouped[0].replace(grouped["mark"], "") + text[grouped.end() :] if _is_grouped(text) else text
        if text.startswith("("):
            raise self.error(line, f"{shown(cell)} may be negative or not; write it with a minus sign, or without")
        number = exact(text.replace(",", ".") if is_number(text) else text, name=f"{self.path}:{line}: number")
        return number / 100 if cell.endswith("%") else number

    def _without_doubt(self, text: str, line: int, is_count: bool) -> str:
        """The other cells tell what the mark in 1.200 means. Where they do not, it is decimal only in a plain file."""
        mark = text[-4]
        is_plain = mark == "." and self.delimiter != ";" and not is_count
        if self.decimal_marks == {mark} or (is_plain and not self.decimal_marks):
            return text
        whole = text.replace(mark, "")
        if len(self.decimal_marks) == 1:
            return whole
        raise self.error(line, f"{text} has two readings; write {text.replace(mark, '.')}0 or {whole}")


def is_number(cell: str) -> bool:
    """Whether it is written as one. A gap such as NaN or #N/A counts, since it heads no column."""
    return bool(_NUMERIC.fullmatch(cell) or _MISSING.fullmatch(cell))


def _is_grouped(text: str) -> bool:
    """Whether its first mark sets off thousands, as in 1,200.5 or 1 200, and is not that of 1.2005."""
    grouped = _GROUPED.match(text)
    if not grouped or _ONE_GROUP.fullmatch(text):
        return False
    rest = text[grouped.end() :]
    return not rest or (bool(re.fullmatch(r"[.,]\d+", rest)) and rest[0] != grouped["mark"])


def _decimal_mark(cell: str) -> str:
    text = cell.removesuffix("%").rstrip()
    marks = re.findall("[.,]", text)
    if not marks or _ONE_GROUP.fullmatch(text) or _GROUPED.fullmatch(text):
        return ""
    return str(marks[-1])


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not re.match(r"\s*#(?:[A-Z/0]+[!?,;]|[,;\t])", line)


def _delimiter(lines: list[str]) -> str:
    """The one that most lines with digits have. A title or a footer may hold any."""
    rows = [line.strip(" ") for line in lines if re.search(r"\d", line) and not _is_comment(line)]
    rows = [row for row in rows if not re.search(r"[^\W\d]{2} [^\W\d]{2}", row)] or rows
    for mark in (";", "\t", "|", ",", r"[\d\"] +[-+−\d.]"):
        if 2 * sum(bool(re.search(mark, row) if mark[1:] else mark in row) for row in rows) >= max(1, len(rows)):
            return " " if mark[1:] else mark
    return ","
