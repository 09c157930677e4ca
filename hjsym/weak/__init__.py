"""Weak solutions (section 4): property tests, the Fenchel transform, a monotone scheme and counterexamples."""

from hjsym.weak.conjugates import Biconjugation, Polyhedral, fenchel, fenchel_moreau
from hjsym.weak.counterexamples import Counterexample, not_monotone, not_partially_convex, not_unique
from hjsym.weak.data import Formulas
from hjsym.weak.findings import PropertyResult, Report, Violation
from hjsym.weak.grid import Grid
from hjsym.weak.plan import DEFINITION, LABELS
from hjsym.weak.ranging import RANGING
from hjsym.weak.runner import check, compare
from hjsym.weak.scheme import Upwind, upwind, upwind_grid
from hjsym.weak.suites import suite
from hjsym.weak.uniqueness import Energy, energy

__all__ = [
    "DEFINITION",
    "LABELS",
    "RANGING",
    "Biconjugation",
    "Counterexample",
    "Energy",
    "Formulas",
    "Grid",
    "Polyhedral",
    "PropertyResult",
    "Report",
    "Upwind",
    "Violation",
    "check",
    "compare",
    "energy",
    "fenchel",
    "fenchel_moreau",
    "not_monotone",
    "not_partially_convex",
    "not_unique",
    "suite",
    "upwind",
    "upwind_grid",
]
