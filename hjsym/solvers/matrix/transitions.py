"""Thresholds in t of a problem with matrix overlaps."""

from hjsym.solvers.matrix.reduction import Reduction
from hjsym.solvers.protocol import Events, Landmarks


def events(reduction: Reduction, digits: int) -> Events:
    return Events([], False, ("thresholds are not searched for these priors",))


def landmarks(reduction: Reduction) -> Landmarks | None:
    return None
