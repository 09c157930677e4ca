"""Matrices with no negative entry: whether their spectral radius is below 1."""

from collections.abc import Sequence
from typing import Any


def contracts(matrix: Sequence[Sequence[Any]]) -> Any:
    """True if it surely is, for balls; for entries that are arrays of floats, an array that says where it is.

    The radius is below 1 just if each leading principal minor of I − M is positive, and so each pivot of elimination.
    """
    rows = [[int(i == j) - entry for j, entry in enumerate(row)] for i, row in enumerate(matrix)]
    is_below: Any = True
    while rows:
        (pivot, *first), *rest = rows
        is_below = is_below & (pivot > 0)
        rows = [[entry - row[0] / pivot * above for entry, above in zip(row[1:], first, strict=True)] for row in rest]
    return is_below
