"""The picture of a phase diagram."""

from typing import TYPE_CHECKING

import numpy as np

from hjsym.equation.equation import Floats
from hjsym.results.plots.sweep_plot import LINE_STYLES, is_geometric, set_scales, symbol
from hjsym.support.figures import axes_or_new, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hjsym.results.phase import PhaseDiagram

_IMPOSSIBLE, _HARD, _EASY = "#D9D9D9", "#F5C491", "#D3E9F6"
_LOG_RATIO = 30  # times that differ by more than this get a logarithmic axis


def plot_phases(diagram: "PhaseDiagram", ax: "Axes | None", scaled: bool) -> "Axes":
    ax, x, lines = axes_or_new(ax), diagram.values, diagram.columns()
    scale = np.where(diagram.scale > 0, diagram.scale, np.nan) if scaled else np.ones_like(x)
    lines = {name: line * scale for name, line in lines.items() if name != "parameter"}
    # The scale is close to a power of the parameter, so its logarithm interpolates well.
    tips = [(float(point.parameter), float(point.t)) for point in diagram.tricritical]
    tips = [(value, t * float(np.exp(np.interp(value, x, np.log(scale))))) for value, t in tips]
    top = _frame(ax, x, np.array(list(lines.values())))
    ax.fill_between(x, 0, top, color=_EASY, linewidth=0, label="easy")
    for name in lines:
        if name.startswith("first_order") and np.isfinite(lines[name]).any():
            along, start = _to_tips(x, lines[name], tips)
            _, end = _to_tips(x, lines[name.replace("first_order", "algorithmic")], tips)
            ax.fill_between(along, start, np.minimum(end, top), color=_HARD, linewidth=0, label="hard")
    if np.count_nonzero(border := lines["impossible_below"]) > 1:
        border = np.where(border > 0, np.minimum(border, top), np.nan)
        ax.fill_between(x, 0, border, color=_IMPOSSIBLE, linewidth=0, label="impossible")
    for kind, style in LINE_STYLES.items():
        for name, line in lines.items():
            if name.startswith(kind) and np.isfinite(line).sum() > 1:
                ax.plot(*_to_tips(x, line, tips), **style)
    if tips:
        ax.plot(*zip(*tips, strict=True), "o", color="black", markerfacecolor="white", label="tricritical point")
    label(ax, symbol(diagram.name), r"$t\,H(\rho)$" if scaled else "$t$")
    return ax


def _frame(ax: "Axes", x: Floats, times: Floats) -> float:
    """Set the limits and scales, and return the top."""
    shown = times[np.isfinite(times) & (times > 0)]
    least, most = (float(shown.min()), float(shown.max())) if shown.size else (1.0, 1.0)
    is_log = most > _LOG_RATIO * least
    margin = (most / least) ** 0.1 if is_log else 1 + max(0.15, 0.25 * (1 - least / most))
    set_scales(ax, is_geometric(x), is_log)
    ax.set(xlim=(x[0], x[-1]), ylim=(least / margin if is_log else max(0, least - most * (margin - 1)), most * margin))
    return most * margin


def _to_tips(x: Floats, line: Floats, tips: list[tuple[float, float]]) -> tuple[Floats, Floats]:
    """Carry a line that ends between two columns on to the tricritical point there."""
    for value, t in tips:
        after = int(np.searchsorted(x, value).clip(1, x.size - 1))
        if np.isnan(line[after - 1]) != np.isnan(line[after]):
            x, line = np.insert(x, after, value), np.insert(line, after, t)
    return x, line
