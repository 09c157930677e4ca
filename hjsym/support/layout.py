"""One layout of rows and notes for every result, as text, LaTeX or HTML. Text in a cell stays text in each."""

import html
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

ROWS_SHOWN = 40

_FLOAT_DIGITS = 10
_DECIMAL = r"(-?\d+(?:\.\d*)?)(?:[eE]([+-]?\d+))?"
_NUMBERS = re.compile(rf"{_DECIMAL}(?:(?: ± |/){_DECIMAL})?")
_ESCAPES = (
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "\n": " ", "\r": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "…": r"\ldots{}"}
    # After a row's end, LaTeX would read these two as part of the \\ command.
    | {"[": "{[}", "*": "{*}"}
)
_SIGNS = (
    {"±": r"\pm", "×": r"\times", "·": r"\cdot", "−": "-", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx"}
    | {"∇": r"\nabla", "∂": r"\partial", "√": r"\surd", "∞": r"\infty", "→": r"\to", "∈": r"\in", "⋯": r"\cdots"}
    | {"⟨": r"\langle", "⟩": r"\rangle", "′": "'", "″": "''", "‖": r"\|", "F̄": r"\bar F", "λ": r"\lambda"}
    | {"Λ": r"\Lambda"}  # Unicode spells these two "lamda"
)
_GREEK = "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
_GREEK_NAME = re.compile("alpha|beta|gamma|Delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|omega")


class Math(NamedTuple):
    """A cell that has a formula of our own making for LaTeX and notebooks, and `text` for a terminal."""

    text: str
    latex: str

    def __str__(self) -> str:
        return self.text


class Layout(NamedTuple):
    """Rows of equal length, under `headings` if there are any, and then lines of `notes`.

    A cell is text, a `Math`, a number, a bool, None or nan for a gap, or anything else that prints itself.
    """

    rows: Sequence[Sequence[Any]]
    headings: Sequence[Any] = ()
    notes: Sequence[str] = ()

    @classmethod
    def of_columns(cls, columns: Mapping[Any, Any], notes: Sequence[str] = (), *, most: int = ROWS_SHOWN) -> Self:
        """Every row of columns by their headings, or about `most` evenly spaced ones."""
        count = len(next(iter(columns.values())))
        kept = [*range(0, count - 1, max(1, math.ceil((count - 1) / most))), count - 1][:count]
        if len(kept) < count:
            notes = [f"{len(kept)} of {count:,} rows; a saved table (--out) or --json has them all", *notes]
        return cls([[column[row] for column in columns.values()] for row in kept], list(columns), notes)

    def text(self) -> str:
        table = aligned(map(text_cell, row) for row in (self.headings, *self.rows) if row)
        return "\n".join(filter(None, (table, *self.notes)))

    def latex(self) -> str:
        """A `tabular`, and a paragraph for each note."""
        table = "".join(latex_lines(self.headings, self.rows, len(self.rows[0]))).rstrip() if self.rows else ""
        return "\n\n".join(filter(None, (table, *map(latex_text, self.notes))))

    def html(self) -> str:
        def line(tag: str, row: Sequence[Any]) -> str:
            cells = "".join(f'<{tag} style="text-align: left">{_html_cell(cell)}</{tag}>' for cell in row)
            return f"<tr>{cells}</tr>\n" if row else ""

        table = line("th", self.headings) + "".join(line("td", row) for row in self.rows)
        return f"<table>\n{table}</table>" + "".join(f"\n<p>{_html_cell(note)}</p>" for note in self.notes)


def symbol(name: str) -> str:
    """The name of a variable or a column as a formula, which both LaTeX and matplotlib can set."""
    if entry := re.fullmatch(r"((?:h|grad)\d+)_(?:(\d+)_(\d+)|trace)", name):  # of a matrix
        whole = symbol(entry[1])
        return rf"({whole})_{{{entry[2]},{entry[3]}}}" if entry[2] else rf"\mathrm{{tr}}\ {whole}"
    word, number = re.findall(r"(.*?)_?(\d*)$", name, re.DOTALL)[0]
    if word == "grad":
        return rf"\partial f/\partial h_{{{number}}}"
    if _GREEK_NAME.fullmatch(word := "Delta" if word == "delta" else word):  # ours is the noise variance Δ
        letter = f"\\{word}"
    else:
        plain = re.sub("[^A-Za-z0-9]+", r"\\ ", word).replace("mmse", "MMSE").replace("pca", "PCA")
        letter = plain if len(plain) == 1 else rf"\mathrm{{{plain}}}"
    return f"{letter}_{{{number}}}" if number else letter


def aligned(rows: Iterable[Iterable[object]]) -> str:
    """Rows of equal length as columns, flush left."""
    table = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def text_cell(cell: Any, digits: int = _FLOAT_DIGITS) -> str:
    """A cell as people read it; a float is rounded to `digits`."""
    cell = cell.item() if hasattr(cell, "item") else cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "-"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return f"{cell:.{digits}g}" if isinstance(cell, float) else str(cell)


def latex_lines(
    headings: Sequence[Any], rows: Iterable[Sequence[Any]], width: int, digits: int = _FLOAT_DIGITS
) -> Iterable[str]:
    """The lines of a `tabular` of `width` columns, one at a time."""

    def line(row: Sequence[Any]) -> str:
        return " & ".join(_latex_cell(cell, digits) for cell in row) + " \\\\\n"

    yield f"\\begin{{tabular}}{{{'l' * width}}}\n\\hline\n"
    if headings:
        yield line(headings) + "\\hline\n"
    yield from map(line, rows)
    yield "\\hline\n\\end{tabular}\n"


def _latex_cell(cell: Any, digits: int) -> str:
    if isinstance(cell, Math):
        return f"${cell.latex}$"
    text = text_cell(cell, digits)
    if not _NUMBERS.fullmatch(text):
        return {"-": "--", "inf": r"$\infty$"}.get(text) or latex_text(text)
    return f"${latex_number(text)}$"


def latex_number(text: str) -> str:
    """Decimals such as 2e-20 or 0.5 ± 1e-3 as a formula."""

    def number(match: re.Match[str]) -> str:
        return f"{match[1]} \\times 10^{{{int(match[2])}}}" if match[2] else match[1]

    return re.sub(_DECIMAL, number, text).replace("±", r"\pm")


def latex_text(text: str) -> str:
    """Text that pdflatex sets as it stands. A character that it cannot set is given by its code, as in U+4E2D."""
    return "".join(map(_latex_character, re.findall("F̄|.", text, re.DOTALL)))


def _latex_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character in _SIGNS:
        return f"${_SIGNS[character]}$"
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].lower()
        return f"$\\{name.title() if character.isupper() else name}$"
    if script := re.match("<(sub|super)>", unicodedata.decomposition(character)):
        return f"\\text{script[1]}script{{{latex_text(unicodedata.normalize('NFKC', character))}}}"
    is_accented = character < "\u0100" and len(unicodedata.normalize("NFD", character)) == 2
    return character if is_accented or " " <= character <= "~" else f"U+{ord(character):04X}"


def _html_cell(cell: Any) -> str:
    """A notebook typesets whatever stands between dollars, so a dollar in text gets an element of its own."""
    if isinstance(cell, Math):
        return f"${html.escape(cell.latex)}$"
    return html.escape(text_cell(cell)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
