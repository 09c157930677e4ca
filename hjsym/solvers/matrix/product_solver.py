"""Products of scalar priors at a diagonal h: f is the sum of the scalar problems (docs/bounds-rank.md, Theorem R10)."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from hjsym.equation.equation import Equation, Separable
from hjsym.equation.maximum import Maximum, Region
from hjsym.equation.vectors import Vectors
from hjsym.numeric.arrays import Floats
from hjsym.solvers.protocol import Event, Events, Landmarks, Search, Solver, Stationary
from hjsym.solvers.sum_solver import Part, SumSolver


def splits(initial: Vectors, h: Sequence[Any]) -> bool:
    """Whether ∇ψ keeps matrices diagonal, and h is so. Off the diagonal, ∇ψ holds the products of the means."""
    is_product = all(prior.scalars and sum(map(bool, prior.mean)) < 2 for prior in initial.priors)
    cells = np.arange(len(h)) % initial.rank**2 % (initial.rank + 1)
    return is_product and not any(np.any(h[index]) for index in np.flatnonzero(cells).tolist())


class _Diagonals(SumSolver):
    """The sum of the scalar problems. A point holds the diagonal of each matrix."""

    def __init__(self, equation: Equation, initial: Vectors, choose: Callable[[Equation], Solver]) -> None:
        columns = list(zip(*(prior.scalars or () for prior in initial.priors), strict=True))
        solvers = {
            each: choose(Equation(equation.hamiltonian, Separable(each, initial.weights))) for each in set(columns)
        }
        axes = range(equation.dimension * initial.rank)
        self.parts = [Part(tuple(axes[i :: initial.rank]), solvers[each]) for i, each in enumerate(columns)]


class ProductSolver:
    """See `Solver`. Each method hands the diagonals to their sum, and spreads its answer into flat matrices again."""

    def __init__(self, equation: Equation, choose: Callable[[Equation], Solver]) -> None:
        initial = equation.initial
        assert isinstance(initial, Vectors)
        rank, self.size = initial.rank, equation.cone.size
        self.places = [axis * rank**2 + i * (rank + 1) for axis in range(equation.dimension) for i in range(rank)]
        self.sum = _Diagonals(equation, initial, choose)

    def _diagonal(self, point: Sequence[Any]) -> list[Any]:
        return [point[place] for place in self.places]

    def _flat(self, diagonal: Sequence[Any], zero: Any) -> tuple[Any, ...]:
        entries = dict(zip(self.places, diagonal, strict=True))
        return tuple(entries.get(place, zero) for place in range(self.size))

    def search(self, t: Fraction, h: Sequence[Fraction]) -> Search:
        search = self.sum.search(t, self._diagonal(h))

        def spread(bits: int, *, gradient: bool) -> Maximum:
            value, regions = search(bits, gradient=gradient)
            return Maximum(value, tuple(Region(self._flat(z, arb(0)), self._flat(y, arb(0))) for z, y in regions))

        return spread

    def sweep(self, t: Floats, h: Sequence[Floats]) -> tuple[Floats, Floats]:
        f, z = self.sum.sweep(t, self._diagonal(h))
        return f, np.array(self._flat(list(z), 0 * f))

    def branches(self, t: Floats, h: Sequence[Floats]) -> Iterator[Stationary]:
        for found in self.sum.branches(t, self._diagonal(h)):
            yield found._replace(z=list(self._flat(found.z, 0 * found.f)))

    def thresholds(self, h: Sequence[Fraction], digits: int) -> Events:
        def spread(event: Event) -> Event:
            below, above = (z and self._flat(z, arb(0)) for z in (event.below, event.above))
            return event._replace(below=below, above=above)

        events = self.sum.thresholds(self._diagonal(h), digits)
        return events._replace(found=list(map(spread, events.found)))

    def landmarks(self, h: Sequence[Fraction]) -> Landmarks | None:
        return self.sum.landmarks(self._diagonal(h))
