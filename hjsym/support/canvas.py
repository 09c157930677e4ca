"""matplotlib's figure and axes as we hand them out: they show themselves in a notebook, and draw without a TeX."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

_NOTEBOOK_DOTS_PER_INCH = 110


@contextmanager
def without_tex(figure: Figure) -> Iterator[None]:
    """Set the figure's text with mathtext, whatever `text.usetex` was when it was written."""
    with matplotlib.rc_context({"text.usetex": False}):
        for text in figure.findobj(Text):
            text.set_usetex(False)
        yield


class Picture(Figure):
    """A figure that follows `text.usetex` only where the programs that it needs are installed."""

    def draw(self, renderer: Any) -> None:
        has_tex = shutil.which("latex") and shutil.which("dvipng")
        with without_tex(self) if matplotlib.rcParams["text.usetex"] and not has_tex else nullcontext():
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        """pyplot does not know the figure, so a notebook would not draw it otherwise."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=_NOTEBOOK_DOTS_PER_INCH)
        return image.getvalue()


class PictureAxes(Axes):
    """Axes of a `Picture`."""

    def _repr_png_(self) -> Any:
        return self.figure._repr_png_()  # type: ignore[union-attr]


class Panels(list[Axes]):
    """All the axes of a `Picture`."""

    def _repr_png_(self) -> Any:
        return self[0].figure._repr_png_()  # type: ignore[union-attr]
