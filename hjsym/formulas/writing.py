"""sympy expressions as text that sympy reads back, and as cells for people."""

import keyword
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from hjsym.support.layout import Math

_MOST_SORTED = 60  # terms of a sum; sympy takes seconds to sort a thousand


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
