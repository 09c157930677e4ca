"""Strips around the real line on which the output density p has no zero, for the trapezoid rule.

On each strip |p(x + ib)| ≥ KAPPA·Σ|pⱼ(x + ib)|. The true constant is above 0.1205, which leaves room for float64.
"""

from functools import lru_cache
from itertools import pairwise
from math import inf, log
from typing import Any

import numpy as np

from hjsym.numeric.exact import logarithm
from hjsym.priors.law import Law

KAPPA = 0.12
_MOST_ATOMS = 1000


class AtomStrip:
    """Phases that span less than π cannot cancel. For large h two neighbours outweigh the rest, and one gap decides."""

    def __init__(self, law: Law) -> None:
        heaviest = max(law.pieces, key=lambda piece: piece.weight)
        origin = law.moment(1) if law.is_symmetric else heaviest.centre
        self.law, self.places = law, [piece.centre - origin for piece in law.pieces]
        gaps = [float(right - left) for left, right in pairwise(self.places)]
        logs = [logarithm(piece.weight) for piece in law.pieces]
        self.span = float(law.diameter) / 1.45
        self.log_rarity = 2 * log(self.span) - logarithm(law.variance)
        self.narrow_span = min(self.span, max(gaps) / 1.3)
        # From here on each inner atom has, at every y, over 1/0.115 times its neighbours' weighted geometric mean.
        self.narrow_from = max(
            (
                ((right * logs[j - 1] + left * logs[j + 1]) / (left + right) - logs[j] - log(0.115)) / (left * right)
                for j, (left, right) in enumerate(pairwise(gaps), 1)
            ),
            default=inf,
        )

    def half_width(self, h: Any) -> Any:
        return (2 / h) ** 0.5 / (self.span + (h > self.narrow_from) * (self.narrow_span - self.span))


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
    if law.is_gaussian or law.moment(2) > 10**40 or law.size * 10**40 < 1:
        return None
    if law.is_atomic:
        is_moderate = len(law.pieces) <= _MOST_ATOMS and law.gap > max(map(abs, law.hull)) / 10**14
        return AtomStrip(law) if is_moderate else None
    return SlabStrip(law) if len(law.pieces) == 2 and law.pieces[0].is_atom and not law.diameter else None
