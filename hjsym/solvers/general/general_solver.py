"""The solver for any polynomial H and any ψ on the orthant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from hjsym.equation.equation import Equation
from hjsym.numeric.arrays import Floats
from hjsym.numeric.exact import whole
from hjsym.solvers.general.ascent import maximise_floats
from hjsym.solvers.general.branch_and_bound import maximise
from hjsym.solvers.general.multistart import Newton
from hjsym.solvers.protocol import Events, Landmarks, Search, Stationary

MAX_DIGITS = 100  # of thresholds


@dataclass(frozen=True)
class GeneralSolver:
    """See `Solver`."""

    equation: Equation

    def search(self, t: Fraction, h: Sequence[Fraction]) -> Search:
        return partial(maximise, self.equation, t, h)

    def sweep(self, t: Floats, h: Sequence[Floats]) -> tuple[Floats, Floats]:
        f, z = maximise_floats(self.equation, t, [np.broadcast_to(entry, t.shape) for entry in h])
        return f, np.array(z)

    def branches(self, t: Floats, h: Sequence[Floats]) -> Iterator[Stationary]:
        return Newton(self.equation).pieces(t, h, self.sweep(t, h)[1])

    def thresholds(self, h: Sequence[Fraction], digits: int) -> Events:
        from hjsym.solvers.general.events import times

        return Events(times(self.equation, h, whole(digits, name="digits", most=MAX_DIGITS)), False)

    def landmarks(self, h: Sequence[Fraction]) -> Landmarks | None:
        return None
