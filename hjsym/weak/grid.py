"""A candidate given by its values on a grid, from arrays or from a CSV file."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from math import isfinite, prod
from typing import Any, Self

import numpy as np

from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.arrays import Floats
from hjsym.results.grids import variable_names
from hjsym.support.files import PathLike, read_text
from hjsym.support.float_errors import default_errstate
from hjsym.weak.functions import place

MAX_NODES = 2_000_000


@default_errstate
class Grid:
    """`f[k, i, j, …]` is the value at `t[k]`, `h[0][i]`, `h[1][j]`, …. Each axis increases; it need not be even."""

    def __init__(self, t: Any, h: Sequence[Any], f: Any, *, source: str | None = None) -> None:
        try:
            self.axes = tuple(np.atleast_1d(np.asarray(axis, dtype=float)) for axis in (t, *h))
            self.f, self.source = np.asarray(f).astype(float, casting="same_kind"), source
        except (TypeError, ValueError, OverflowError, MemoryError) as error:
            raise InputError(f"a grid is made of arrays of real numbers: {error}") from None
        self.is_single = np.asarray(f).dtype == np.float32
        self.names = variable_names(len(self.axes) - 1)
        for name, axis in zip(self.names, self.axes, strict=True):
            if not (axis.ndim == 1 and axis.size and 0 <= axis[0] <= axis[-1] < np.inf and (np.diff(axis) > 0).all()):
                raise InputError(f"{name}={shown(axis.tolist())} is no axis; give increasing numbers from 0 up")
        shape = tuple(map(len, self.axes))
        if self.f.shape != shape:
            raise InputError(f"f has shape {self.f.shape}, but the axes {', '.join(self.names)} need {shape}")
        if self.f.size > MAX_NODES:
            raise LimitError(f"the grid has {self.f.size} nodes; thin it to at most {MAX_NODES}")
        for index in np.argwhere(~np.isfinite(self.f))[:1]:
            point = place(self.names, self.nodes(index))
            raise InputError(f"the grid has f={self.f[tuple(index)]} at {point}; give a finite value at every node")

    def nodes(self, indices: Any) -> Floats:
        return np.array([axis[index] for axis, index in zip(self.axes, indices, strict=True)])

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """A CSV file with the columns t, h1, h2, … and f, one row for each node in any order; others are ignored."""
        table = np.array(list(_rows(path)))
        if not table.size:
            raise InputError(f"{path} has no rows under its header; give one for each node")
        axes, indices = zip(*(np.unique(column, return_inverse=True) for column in table.T[:-1]), strict=True)
        shape = tuple(map(len, axes))
        if len(table) != prod(shape) or len(np.unique(np.ravel_multi_index(indices, shape))) != len(table):
            nodes = " × ".join(map(str, shape))
            raise InputError(f"{path} has {len(table)} rows for a {nodes} grid; give each node exactly once")
        f = np.empty(shape)
        f[indices] = table[:, -1]
        return cls(axes[0], axes[1:], f, source=str(path))


def _rows(path: PathLike) -> Iterator[list[float]]:
    lines = read_text(path).split("\n")
    start, delimiter, columns = _header(lines, path)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    width = len(next(csv.reader([lines[start]], delimiter=delimiter, skipinitialspace=True)))
    spelling = str.maketrans({"−": "-"} | ({} if delimiter == "," else {",": "."}))
    try:
        for cells in reader:
            if not "".join(cells).strip() or cells[0].startswith("# "):
                continue
            if "".join(cells[width:]).strip():
                raise ValueError
            row = [float(cells[column].translate(spelling)) for column in columns]
            if not isfinite(sum(row)):
                raise ValueError
            yield row
    except (ValueError, IndexError, csv.Error):
        number = start + 1 + reader.line_num
        rule = "each row has one finite number, such as 0.25, under each of t, h1, … and f"
        raise InputError(f"{path}:{number}: cannot read {shown(lines[number - 1])}; {rule}") from None


def _header(lines: list[str], path: PathLike) -> tuple[int, str, list[int]]:
    """The header's line, its delimiter, and the positions of t, h1, … and f."""
    for number, line in enumerate(lines[:100]):
        delimiter = next((mark for mark in ",;\t|" if mark in line), " ")
        cells = next(csv.reader([line.lstrip("# ")[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
        names = [re.sub(r"^h$", "h1", re.sub(r"[\s_]", "", cell.casefold())) for cell in cells]
        if {"t", "h1", "f"} <= set(names):
            wanted = ["t", *takewhile(names.__contains__, (f"h{axis}" for axis in count(1))), "f"]
            for name in wanted:
                if names.count(name) > 1:
                    raise InputError(f"{path}:{number + 1}: two columns are called {name}; keep one")
            return number, delimiter, [names.index(name) for name in wanted]
    raise InputError(f"{path} has no header; start it with a line such as t,h1,h2,f")
