"""The stationary equation z = G(z) = ∇ψ(h + t∇H(z)), which every maximiser of the Hopf formula solves.

It is written once, for any numbers that add and multiply: arrays of floats, balls or intervals. The caller evaluates ψ.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Generic, TypeVar

from hjsym.equation.hamiltonian import Hamiltonian

Number = TypeVar("Number", bound=Any)


@dataclass(frozen=True)
class Stationarity(Generic[Number]):
    """The equation at one (t, h). `number` converts a coefficient of H: `float` for arrays, `ball` for balls."""

    hamiltonian: Hamiltonian
    t: Number
    h: Sequence[Number]
    number: Callable[[Fraction], Any]

    @cached_property
    def _zero(self) -> Any:
        return self.t * self.number(Fraction(0))

    def energy(self, z: Sequence[Number]) -> Any:
        """t H(z)."""
        return self.t * self.hamiltonian(z, self.number)

    def push(self, z: Sequence[Number]) -> list[Number]:
        """x = t∇H(z), the part of the field that the overlaps make."""
        return [self.t * partial(z, self.number) for partial in self.hamiltonian.partials]

    def field(self, z: Sequence[Number]) -> list[Number]:
        """y = h + t∇H(z)."""
        return [h + x for h, x in zip(self.h, self.push(z), strict=True)]

    def gain(self, curvature: Sequence[Sequence[Number]], z: Sequence[Number]) -> list[list[Number]]:
        """The Jacobian M = ∇²ψ · t∇²H(z) of G, given the rows of ∇²ψ."""
        rows = [[self._zero] * len(self.h) for _ in curvature]
        for k, j, second in self.hamiltonian.second_partials:
            bend = self.t * second(z, self.number)
            for row, given in zip(rows, curvature, strict=True):
                row[j] = row[j] + given[k] * bend
        return rows

    def drift(self, curvature: Sequence[Sequence[Number]], z: Sequence[Number]) -> list[Number]:
        """∂G/∂t = ∇²ψ · ∇H(z)."""
        pulls = [partial(z, self.number) for partial in self.hamiltonian.partials]
        return [self.dot(row, pulls) for row in curvature]

    def objective(self, z: Sequence[Number], x: Sequence[Number], psi: Number) -> Any:
        """ψ − z·x + t H(z), given ψ at h + x. It bounds the Hopf objective at z above, and equals it if z = ∇ψ."""
        return psi + (self.energy(z) - self.dot(z, x))

    def dot(self, first: Sequence[Number], second: Sequence[Number]) -> Any:
        return sum((a * b for a, b in zip(first, second, strict=False)), self._zero)


def meeting_time(first: tuple[Number, Number], second: tuple[Number, Number]) -> Any:
    """Each z is a line t·H(z) − cost(z) in t. This is where two meet, given each as (H(z), cost(z))."""
    return (second[1] - first[1]) / (second[0] - first[0])
