"""Pictures of convergence and of the sparse model."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from hjsym.finite.convergence_report import Convergence
from hjsym.finite.rates import Series
from hjsym.finite.sparse import SparseModel
from hjsym.support.figures import BLUE, GREEN, GREY, VERMILION, label, literal, new_axes

_PANELS = {
    "error": (r"$\|\bar F_n - f\|_{L^\infty_t L^1_h}$", ("Theorem", "Proposition")),
    "uniform": (r"$\|\bar F_n - f\|_{L^\infty}$", ("Remark",)),
    "K": (r"$K_{M,n}$", ("Lemma 6.1",)),
    "L": (r"$L_{\psi,M,n}$", ("Lemma 6.2", "Lemma 6.3")),
    "sphere": (r"$\sup_h\ |\psi_m(h) - \psi(h)|\,/\,h$", ("(6.2)",)),
}
_MOST_TICKS = 8


def plot_convergence(result: Convergence) -> list[Axes]:
    panels, n = new_axes(3, 2, size=(9, 9)), np.array(result.sizes)
    for panel, (name, (heading, labels)) in zip(panels, _PANELS.items(), strict=False):
        if name in result.series:
            _draw_series(panel, result.series[name])
            bounds = [(text, bound) for text, bound in result.bounds.items() if text.startswith(labels)]
            for (text, bound), colour in zip(bounds, (VERMILION, GREEN), strict=False):
                if bound.constant:
                    line = np.where(bound.right > 0, bound.constant * bound.right, np.nan)
                    panel.plot(n, line, "--", color=colour, label=f"{text}, C = {bound.constant:.2g}")
            label(panel, y=heading)
        else:
            _draw_constants(panel, result)
    for side, name in zip(result.lemma_sides(), ("left side", "right side"), strict=True):
        values, errors = np.array(side).T
        panels[-1].errorbar(n, values, errors, fmt="o-", markersize=4, label=f"Lemma 3.1, {name}")
    _log_axis(panels[-1])
    label(panels[-1], y=r"at $t = M/2$, $h_i = M/16$")
    for panel in panels[-2:]:
        _size_axis(panel, result.sizes)
    title = f"{', '.join(result.priors)};  α = {result.alpha},  M = {result.box}"
    panels[0].figure.suptitle(literal(title), fontsize=10)
    return panels


def _draw_series(panel: Axes, series: Series) -> None:
    if not series.values.any():
        panel.text(0.5, 0.5, "0 at every size", ha="center", transform=panel.transAxes)
        panel.set_yticks([])
        return
    n, values, seen = series.sizes, series.values, series.resolved
    panel.errorbar(n[seen], values[seen], series.stderr[seen], fmt="o", markersize=4, color=BLUE, label="measured")
    if (lost := ~seen & (values > 0)).any():
        panel.plot(n[lost], values[lost], "v", color=BLUE, fillstyle="none", label="within the noise")
    if rate := series.rate:
        text = f"$n^{{{rate.exponent:.2f}}}$, 95% interval [{rate.low:.2f}, {rate.high:.2f}]"
        panel.plot(n, rate.factor * n**rate.exponent, color=BLUE, linewidth=1, label=text)
    _log_axis(panel)


def _log_axis(panel: Axes) -> None:
    """A short range gets several labels in each decade."""
    panel.set_yscale("log")
    if (span := panel.dataLim.y1 / panel.dataLim.minposy) < 100:
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span > 8 else (1, 1.5, 2, 3, 4, 6, 8)))
        panel.yaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_minor_formatter("")


def _draw_constants(panel: Axes, result: Convergence) -> None:
    for text in result.estimates[0].constants:
        panel.plot(result.sizes, result.bounds[text].constants, "o-", markersize=3, label=text)
    panel.set_ylim(0, 1.9 * panel.get_ylim()[1])  # room for the legend
    label(panel, y="$C$ that Lemma 3.2 needs")


def _size_axis(panel: Axes, sizes: tuple[int, ...]) -> None:
    ticks = sizes[:: -(-len(sizes) // _MOST_TICKS)]
    panel.set_xscale("log")
    panel.set_xticks(ticks, map(str, ticks))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.set_xlabel("$n$", math_fontfamily="cm", fontsize=11)


def plot_sparse(result: SparseModel) -> list[Axes]:
    panels = new_axes(1, 1 + bool(result.finite))
    panels[0].plot([0, 1, 1, result.ratios[-1]], [1, 1, 0, 0], ":", color=GREY, label="all or nothing")
    for (first, second), curve in zip(result.rho, result.mmse, strict=True):
        text = f"{first:.3g}" if first == second else f"({first:.3g}, {second:.3g})"
        panels[0].plot(result.ratios, curve, linewidth=1.3, label=rf"$\rho$ = {text}")
    label(panels[0], "$t/t_c$", r"$\mathrm{MMSE}\,/\,\mathbb{E}X^2\,\mathbb{E}Y^2$", ", ".join(result.priors))
    if result.finite:
        n, mean, stderr, limit = (result.columns()[key] for key in ("n", "free_energy", "stderr", "limit"))
        panels[1].errorbar(n, mean, stderr, fmt="o", markersize=4, color=BLUE, label=r"$\bar F_n(t_n, h)$")
        panels[1].plot(n, limit, "s-", markersize=3, color=VERMILION, label="$f_n(t_n, h)$")
        label(panels[1], y="free energy")
        _size_axis(panels[1], tuple(n))
    return panels
