"""The picture of a phase diagram."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from hjsym.numeric.arrays import Floats
from hjsym.results.phase import PhaseDiagram
from hjsym.results.plots.sweep_plot import LINE_STYLES, is_geometric, set_scales
from hjsym.support.figures import axes_or_new, label
from hjsym.support.layout import symbol

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_IMPOSSIBLE, _HARD, _EASY = "#D9D9D9", "#F5C491", "#D3E9F6"
_LOG_RATIO = 30  # times that differ by more than this get a logarithmic axis

Tips: TypeAlias = list[tuple[float, float]]
"""The tricritical points, as they are drawn."""


def plot_phases(diagram: PhaseDiagram, ax: "Axes | None", scaled: bool) -> "Axes":
    ax, x, time = axes_or_new(ax), diagram.values, diagram.clock.name
    is_inverse = time == "delta"  # then the data improve downwards
    scale = np.where(diagram.scale > 0, diagram.scale, np.nan) ** (-1 if is_inverse else 1) if scaled else x * 0 + 1
    lines = {name: line * scale for name, line in diagram.columns().items() if name != "parameter"}
    # The scale is close to a power of the parameter, so its logarithm interpolates well.
    tips = [(float(point.parameter), tip) for point, tip in zip(diagram.tricritical, diagram.tips, strict=True)]
    tips = [(value, tip * float(np.exp(np.interp(value, x, np.log(scale))))) for value, tip in tips]
    top = _frame(ax, x, np.array(list(lines.values())))
    _regions(ax, x, lines, tips, *((top, 0) if is_inverse else (0, top)))
    onsets = [tip for tip, point in zip(tips, diagram.tricritical, strict=True) if point.kind == "onset"]
    _borders(ax, x, lines, tips, onsets)
    if tips:
        ax.plot(*zip(*tips, strict=True), "o", color="black", markerfacecolor="white", label="tricritical point")
    factor = ("/" if is_inverse else r"\,") + r"H(\rho)"
    label(ax, f"${symbol(diagram.name)}$", f"${symbol(time)}{factor if scaled else ''}$")
    return ax


def _regions(ax: "Axes", x: Floats, lines: dict[str, Floats], tips: Tips, worst: float, best: float) -> None:
    """Shade them in layers. `worst` and `best` are the edges of the frame with the least and the most information."""

    def shade(x: Floats, start: Any, end: Any, colour: str, name: str) -> None:
        start, end = (np.clip(edge, 0, max(worst, best)) for edge in (start, end))
        if np.count_nonzero(np.broadcast_to(abs(end - start) > 0, x.shape)) > 1:
            ax.fill_between(x, start, end, color=colour, linewidth=0, label=name)

    border = lines["impossible_below"]
    shade(x, np.where(np.isnan(border), worst, border), best, _EASY, "easy")
    for name in lines:
        if name.startswith("first_order"):
            along, start = _to_tips(x, lines[name], tips)
            shade(along, start, _to_tips(x, lines[name.replace("first_order", "algorithmic")], tips)[1], _HARD, "hard")
    shade(x, worst, border, _IMPOSSIBLE, "impossible")


def _borders(ax: "Axes", x: Floats, lines: dict[str, Floats], tips: Tips, onsets: Tips) -> None:
    """An instability that is a second-order transition is drawn as the latter alone."""
    transitions = np.array([line for name, line in lines.items() if name.startswith("second_order")])
    for kind, style in LINE_STYLES.items():
        for name, line in lines.items():
            shown = np.where((line == transitions).any(axis=0), np.nan, line) if kind == "instability" else line
            along, heights = _to_tips(x, shown, onsets if kind in ("instability", "second_order") else tips)
            if name.startswith(kind) and np.isfinite(heights[1:] + heights[:-1]).any():
                ax.plot(along, heights, **style)


def _frame(ax: "Axes", x: Floats, times: Floats) -> float:
    """Set the limits and scales, and return the top."""
    shown = times[np.isfinite(times) & (times > 0)]
    least, most = (float(shown.min()), float(shown.max())) if shown.size else (1.0, 1.0)
    is_log = most > _LOG_RATIO * least
    margin = (most / least) ** 0.1 if is_log else 1 + max(0.15, 0.25 * (1 - least / most))
    set_scales(ax, is_geometric(x), is_log)
    ax.set(xlim=(x[0], x[-1]), ylim=(least / margin if is_log else max(0, least - most * (margin - 1)), most * margin))
    return most * margin


def _to_tips(x: Floats, line: Floats, tips: Tips) -> tuple[Floats, Floats]:
    """Carry a line that ends between two columns on to the tricritical point there."""
    for value, t in tips:
        after = int(np.searchsorted(x, value).clip(1, x.size - 1))
        if np.isnan(line[after - 1]) != np.isnan(line[after]):
            x, line = np.insert(x, after, value), np.insert(line, after, t)
    return x, line
