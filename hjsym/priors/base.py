"""What every scalar prior offers. ψ(h) = E log ∫ exp(√(2h) Z x + 2h X x − h x²) P(dx)."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import arb
from numpy.typing import NDArray


class Prior(ABC):
    """A law on the real line. It is immutable and picklable, and `str` of it reads back."""

    @abstractmethod
    def moment(self, order: int) -> Fraction:
        """E X^order."""

    @property
    @abstractmethod
    def atoms(self) -> tuple[tuple[Fraction, Fraction], ...] | None:
        """The (value, weight) pairs in increasing order of value, or None unless the support is finite."""

    @abstractmethod
    def balls(self, h: arb, orders: Sequence[int]) -> list[arb]:
        """Enclose these derivatives of ψ (order 0 is ψ) at every point h ≥ 0 of a narrow ball.

        The aim is the working precision, relative to each value. A shortfall widens the ball.
        """

    @abstractmethod
    def over(self, low: arb, high: arb, order: int) -> arb:
        """Enclose one derivative of ψ on all of [low, high], for exact ends however far apart."""

    @abstractmethod
    def mmse_ball(self, h: arb) -> arb:
        """E X² − ψ′(h), accurate relative to itself."""

    @abstractmethod
    def information_ball(self, h: arb) -> arb:
        """h E X² − ψ(h), accurate relative to itself."""

    @abstractmethod
    def floats(self, h: NDArray[np.float64], orders: Sequence[int]) -> list[NDArray[np.float64]]:
        """These derivatives of ψ at each entry of h in float64, with no bound."""
