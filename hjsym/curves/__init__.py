"""The Hopf solution as a whole: sweeps, thresholds and phase diagrams."""

from hjsym.curves.phase import PhaseDiagram, phase_diagram
from hjsym.curves.results import Sweep
from hjsym.curves.sweeps import sweep
from hjsym.curves.transitions import Threshold, thresholds

__all__ = ["PhaseDiagram", "Sweep", "Threshold", "phase_diagram", "sweep", "thresholds"]
