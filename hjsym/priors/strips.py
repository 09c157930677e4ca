"""Strips around the real line on which the output density p has no zero, for the trapezoid rule.

On each strip |p(x + ib)| ≥ KAPPA·Σ|pⱼ(x + ib)|. The true constant is above 0.1205, which leaves room for float64.
"""

from fractions import Fraction
from functools import cached_property, lru_cache
from math import inf, log
from typing import Any

import numpy as np

from hjsym.priors.law import Law

KAPPA = 0.12
_MOST_ATOMS = 1000


def logarithm(number: Fraction) -> float:
    return log(number.numerator) - log(number.denominator)


class AtomStrip:
    """Phases that span less than π cannot cancel. Of three atoms one is often negligible, and the span is one gap."""

    def __init__(self, law: Law) -> None:
        self.law, self.span = law, float(law.diameter) / 1.45
        self.narrow_span, self.narrow_from = self.span, inf
        if len(law.pieces) == 3:
            first, middle, last = law.pieces
            left, right = float(middle.centre - first.centre), float(last.centre - middle.centre)
            outer = (right * logarithm(first.weight) + left * logarithm(last.weight)) / (left + right)
            self.narrow_span = min(self.span, max(left, right) / 1.3)
            self.narrow_from = (outer - logarithm(middle.weight) - log(0.13)) / (left * right)

    def half_width(self, h: Any) -> Any:
        return (2 / h) ** 0.5 / (self.span + (h > self.narrow_from) * (self.narrow_span - self.span))

    @cached_property
    def origin(self) -> Fraction:
        """The heaviest atom, or the centre of symmetry."""
        return self.law.moment(1) if self.law.centred.is_even else max(self.law.pieces, key=lambda p: p.weight).centre


class SlabStrip:
    """An atom and a Gaussian with one centre. Their phases differ by less than π up to where the Gaussian outweighs."""

    def __init__(self, law: Law) -> None:
        self.law, (self.spike, self.slab) = law, law.pieces
        self.variance, self.log_odds = float(self.slab.variance), logarithm(self.spike.weight / self.slab.weight)

    def half_width(self, h: Any) -> Any:
        signal = 2 * h * self.variance
        level = self.log_odds + np.log1p(signal) / 2 + 0.25
        # With β = signal/(1 + signal), β d² solves x² + 2·level·x = 2.9².
        return (2.9**2 / (level + (level * level + 2.9**2) ** 0.5) * (1 + 1 / signal)) ** 0.5


@lru_cache(maxsize=16)
def strip_of(law: Law) -> AtomStrip | SlabStrip | None:
    """The strip of a law that has one, and whose numbers are moderate enough for float64."""
    size = law.diameter**2 + law.widest
    if law.is_gaussian or not 1e-40 < size < 1e40 or law.moment(2) > 1e40 or law.lightest < 1e-30:
        return None
    if law.is_atomic:
        is_moderate = len(law.pieces) <= _MOST_ATOMS and law.gap > max(map(abs, law.hull)) / 10**14
        return AtomStrip(law) if is_moderate else None
    return SlabStrip(law) if len(law.pieces) == 2 and law.pieces[0].is_atom and not law.diameter else None
