"""The solver for independent priors and an H of one term, whose stationary points all lie on one path."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from hjsym.equation.equation import Equation
from hjsym.numeric.arrays import Floats
from hjsym.solvers.path.global_maximum import PathSearch
from hjsym.solvers.protocol import Events, Landmarks, Search, Stationary


@dataclass(frozen=True)
class PathSolver:
    """See `Solver`. A certified value needs none of the other modules, so they are imported on use."""

    equation: Equation

    def search(self, t: Fraction, h: Sequence[Fraction]) -> Search:
        return PathSearch(self.equation, t, h)

    def sweep(self, t: Floats, h: Sequence[Floats]) -> tuple[Floats, Floats]:
        from hjsym.solvers.path.path_sweep import maxima

        return maxima(self.equation, t, h)

    def branches(self, t: Floats, h: Sequence[Floats]) -> Iterator[Stationary]:
        from hjsym.solvers.path.path_sweep import all_branches

        return all_branches(self.equation, t, h)

    def thresholds(self, h: Sequence[Fraction], digits: int) -> Events:
        from hjsym.solvers.path.path_thresholds import thresholds

        return thresholds(self.equation, h, digits)

    def landmarks(self, h: Sequence[Fraction]) -> Landmarks:
        from hjsym.solvers.path.landmarks import landmarks

        return landmarks(self.equation, h)
