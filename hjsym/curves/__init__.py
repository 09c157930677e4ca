"""The Hopf solution as a whole: sweeps, thresholds and phase diagrams."""

from hjsym.curves.results import Sweep
from hjsym.curves.sweeps import sweep
from hjsym.curves.transitions import Threshold, thresholds

__all__ = ["Sweep", "Threshold", "sweep", "thresholds"]
