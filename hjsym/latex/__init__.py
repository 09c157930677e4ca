"""LaTeX to the expression tree, and back.

A manuscript passes through `tokens`, `macros`, `displays`, `atoms`, `rows`, `statements` and `claims`, in that order.
"""

from hjsym.latex.printer import escape, to_latex

__all__ = ["escape", "to_latex"]
