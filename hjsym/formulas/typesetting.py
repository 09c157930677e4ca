"""sympy expressions as text that sympy reads back, and as cells for people."""

import keyword
from collections.abc import Sequence
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from hjsym.support.layout import Math, latex_text
from hjsym.support.records import Displayed

_MOST_SORTED = 60  # terms of a sum; sympy takes seconds to sort a thousand


class DisplayedFormulas(Displayed):
    """A result whose rows are a name and a formula. In LaTeX and in notebooks they are displayed equations."""

    def latex(self) -> str:
        """An `align*`, with the notes under it. It needs amsmath alone."""
        notes = map(latex_text, self.layout().notes)
        return "\n\n".join([f"\\begin{{align*}}\n{_aligned(self.layout().rows)}\n\\end{{align*}}", *notes])

    def _repr_latex_(self) -> str:
        rows, _, notes = self.layout()
        lines = [*rows, *(("", Math(note, rf"\text{{{note}}}")) for note in notes)]
        return f"$$\\begin{{aligned}}\n{_aligned(lines)}\n\\end{{aligned}}$$"

    def _repr_html_(self) -> None:
        """A notebook would prefer it to the LaTeX."""


def _aligned(rows: Sequence[Sequence[Any]]) -> str:
    names = (name.latex if isinstance(name, Math) else rf"\text{{{name}}}" for name, _ in rows)
    return " \\\\\n".join(rf"&{name} && {formula.latex}" for name, (_, formula) in zip(names, rows, strict=True))


class _ReadablePrinter(StrPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: Any) -> str:
        """sympify would take beta, gamma or N for objects of its own."""
        name = str(symbol.name)
        return f"Symbol({name!r})" if hasattr(sympy, name) or keyword.iskeyword(name) else name


def _order(expression: Any) -> str | None:
    sums = (factor.as_base_exp()[0] for factor in sympy.Mul.make_args(expression) if isinstance(factor, sympy.Expr))
    return "none" if any(len(each.args) > _MOST_SORTED for each in sums) else None


def readable(expression: Any) -> str:
    """Text that `sympy.sympify` reads."""
    return str(_ReadablePrinter({"order": _order(expression)}).doprint(expression))


def cell(expression: Any) -> Math:
    order = _order(expression)
    text = sympy.sstr(expression, order=order).replace("**", "^").replace("lamda", "lambda").replace("varepsilon", "ε")
    return Math(text, sympy.latex(expression, order=order))


def joined(*parts: Math | str) -> Math:
    """Cells side by side. Plain text must read the same in LaTeX, as " = " does."""
    return Math("".join(map(str, parts)), "".join(part.latex if isinstance(part, Math) else part for part in parts))
