"""Tables as CSV, JSON or LaTeX, written whole or not at all. Text in a cell stays text in each format."""

import csv
import json
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from hjsym import __version__
from hjsym.support.files import PathLike, replacing, writable

Columns: TypeAlias = Mapping[str, Any]
"""Names, and lists or flat arrays of one length. A cell is a number, text, a bool, or None or nan for a gap."""

FORMAT = "hjsym table"
VERSION = 1
SUFFIXES = (".csv", ".json", ".tex")

_ROWS_AT_ONCE = 20_000
_LATEX_DIGITS = 12
_DECIMAL = re.compile(r"(-?\d+(?:\.\d*)?)(?:[eE]([+-]?\d+))?")
_FRACTION = re.compile(r"-?\d+/\d+")
_FORMULA_STARTS = ("=", "+", "-", "@")
_LATEX_TEXT = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
    # After a row's end, LaTeX would read these two as part of the \\ command.
    | {"[": "{[}", "*": "{*}"}
)


def table_path(path: PathLike) -> Path:
    """Refuse, before any work starts, a path that `write_table` could not write."""
    return writable(path, SUFFIXES)


def write_table(
    path: PathLike,
    columns: Columns,
    *,
    about: Mapping[str, Any] | None = None,
    headings: Mapping[str, str] | None = None,
) -> None:
    """Write `columns` in the format of the path's suffix.

    `about` joins the JSON document's keys. `headings` maps names to LaTeX of our own, which is not escaped.
    """
    suffix = table_path(path).suffix.lower()
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        if suffix == ".csv":
            _write_csv(file, columns)
        elif suffix == ".json":
            _write_json(file, columns, about or {})
        else:
            _write_latex(file, columns, headings or {})


def json_cells(column: Any) -> list[Any]:
    """A column as strict JSON takes it: gaps are null, and infinities and high-precision numbers are text."""
    if getattr(column, "dtype", None) == "float64" and (abs(column) < math.inf).all():
        return list(column.tolist())
    return [_plain(cell) for cell in column]


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return cell if cell is None or isinstance(cell, bool | int | float | str) else str(cell)


def _rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    for start in range(0, max(map(len, columns.values()), default=0), _ROWS_AT_ONCE):
        yield from zip(*(json_cells(cells[start : start + _ROWS_AT_ONCE]) for cells in columns.values()), strict=True)


def _write_csv(file: TextIO, columns: Columns) -> None:
    writer = csv.writer(file)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in _rows(columns))


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) and not _DECIMAL.fullmatch(text) else text


def _write_json(file: TextIO, columns: Columns, about: Mapping[str, Any]) -> None:
    header = {"format": FORMAT, "version": VERSION, "hjsym": __version__, **about}
    file.write(json.dumps({key: header[key] for key in header if key not in columns}, allow_nan=False)[:-1])
    for name, cells in columns.items():
        file.write(f",\n {json.dumps(name)}: {json.dumps(json_cells(cells))}")
    file.write("}\n")


def _write_latex(file: TextIO, columns: Columns, headings: Mapping[str, str]) -> None:
    names = [headings.get(name) or name.translate(_LATEX_TEXT) for name in columns]
    file.write(f"\\begin{{tabular}}{{{'l' * len(names)}}}\n\\hline\n{' & '.join(names)} \\\\\n\\hline\n")
    for row in _rows(columns):
        file.write(" & ".join(map(_latex_cell, row)) + " \\\\\n")
    file.write("\\hline\n\\end{tabular}\n")


def _latex_cell(cell: Any) -> str:
    if cell is None or isinstance(cell, bool):
        return {None: "--", True: "yes", False: "no"}[cell]
    text = f"{cell:.{_LATEX_DIGITS}g}" if isinstance(cell, float) else str(cell)
    if number := _DECIMAL.fullmatch(text):
        return f"${number[1]} \\times 10^{{{int(number[2])}}}$" if number[2] else f"${text}$"
    return f"${text}$" if _FRACTION.fullmatch(text) else text.translate(_LATEX_TEXT)
