"""Pictures of results. They import the results, whose `plot` methods find them through `support.figures.plotter`."""

from hjsym.results.plots.phase_plot import plot_phases
from hjsym.results.plots.sweep_plot import plot_standard, plot_sweep

__all__ = ["plot_phases", "plot_standard", "plot_sweep"]
