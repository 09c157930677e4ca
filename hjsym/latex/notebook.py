"""Rows of text and formulas for a notebook, whose MathJax or KaTeX knows mathematics but few commands of text."""

import re
from collections.abc import Iterable

_SIGNS = {sign: "\\" + sign for sign in "#$%&_{}"} | {
    "\\": r"\backslash",
    "^": r"\wedge",
    "~": r"\sim",
    "<": r"\lt",
    ">": r"\gt",
}


def as_text(text: str) -> str:
    """Mathematics that shows `text`. Characters that could start a command, or HTML, stand outside \\text."""
    runs = re.findall(r"[#$%&_{}\\^~<>]|[^#$%&_{}\\^~<>]+", " ".join(text.split()))
    return "".join(f"{{{_SIGNS[run]}}}" if run in _SIGNS else rf"\text{{{run}}}" for run in runs)


def table(rows: Iterable[tuple[str, str]]) -> str:
    """Each row is a heading in plain text, and mathematics."""
    lines = (rf"{as_text(heading)} & \displaystyle {body}" for heading, body in rows)
    return r"$\begin{array}{ll}" + r" \\ ".join(lines) + r"\end{array}$"
