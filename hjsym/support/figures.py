"""Figures fit for a paper. Nothing here touches pyplot or matplotlib's global settings."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hjsym.errors import InputError, shown
from hjsym.support.files import PathLike, replacing, writable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".pdf", ".svg")

# The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
GREY = "#6E6E6E"

_DOTS_PER_INCH = 200
_TITLE_CHARACTERS = 70
# Without dates, the same figure gives the same PDF.
_METADATA: dict[str, dict[str, Any]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}


def figure_path(path: PathLike) -> Path:
    """Refuse, before any work starts, a path that `save_figure` could not write."""
    return writable(path, SUFFIXES)


def new_axes(rows: int = 1, columns: int = 1, *, size: tuple[float, float] | None = None) -> "list[Axes]":
    """The panels of a new figure, row by row. Panels in one column share their x axis; `size` is in inches."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size or (1.2 + 4.2 * columns, 1.8 + 2.0 * rows), layout="constrained")
    panels: list[Axes] = list(figure.subplots(rows, columns, sharex="col", squeeze=False).flat)
    for panel in panels:
        panel.set_prop_cycle(color=COLOURS)
        panel.tick_params(which="both", direction="in", top=True, right=True, labelsize=9)
    return panels


def axes_or_new(ax: "Axes | None") -> "Axes":
    """The caller's axes, or those of a new figure."""
    from matplotlib.axes import Axes

    if not (ax is None or isinstance(ax, Axes)):
        raise InputError(f"ax={shown(ax)} is not a matplotlib Axes; give one, or leave it out for a new figure")
    return new_axes()[0] if ax is None else ax


def literal(text: str) -> str:
    """Users' text for a label: never read as mathtext, and never longer than a line."""
    return textwrap.shorten(text, _TITLE_CHARACTERS, placeholder=" …").replace("$", r"\$")


def label(ax: "Axes", x: str = "", y: str = "", title: str = "") -> None:
    """Name the axes in mathtext of our own, put users' text in the title, and add a legend if curves have names."""
    ax.set_xlabel(x, math_fontfamily="cm", fontsize=11)
    ax.set_ylabel(y, math_fontfamily="cm", fontsize=11)
    if title:
        ax.set_title(literal(title), fontsize=9)
    handles, names = ax.get_legend_handles_labels()
    if named := dict(zip(names, handles, strict=True)):
        ax.legend(named.values(), named.keys(), fontsize=8, framealpha=0.85, edgecolor="none")


def save_figure(drawing: "Axes | Figure", path: PathLike) -> None:
    """Write the figure that holds `drawing` as PNG, PDF or SVG, whole or not at all."""
    suffix = figure_path(path).suffix.lower()
    figure: Any = drawing.figure
    with replacing(path) as draft:
        figure.figure.savefig(draft, format=suffix[1:], dpi=_DOTS_PER_INCH, metadata=_METADATA[suffix])
