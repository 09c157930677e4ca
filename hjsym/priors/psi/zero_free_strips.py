"""Strips around the real line on which the output density p has no zero, for the trapezoid rule.

On each strip |p(x + ib)| ≥ KAPPA·Σ|pⱼ(x + ib)|. The strips are computed in float64, so they count as a shortcut.
"""

from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import inf, log
from typing import Any

import numpy as np

from hjsym.numeric.exact import logarithm
from hjsym.priors.law import Law

# The constants of Lemma P5.2 in docs/bounds-psi.md.
KAPPA = 0.12  # the lemma gives over 0.1205, which leaves room for the rounding of a strip
_PHASE_SPAN = 2.9  # of all the pieces
_NEIGHBOUR_PHASE_SPAN = 2.6  # of two neighbouring atoms that outweigh the rest
_LEAD = 0.115  # the most that an inner atom's neighbours may have of its density, in the geometric mean
_SLAB_LEAD = 0.25  # the log odds from which the Gaussian outweighs the atom

# Within these limits float64 keeps the digits that Lemmas P5.2 and P8.2 need.
LARGEST_SIZE = 10**40
_MOST_ATOMS = 1000
_LEAST_GAP = Fraction(1, 10**14)  # relative to the farthest atom


class AtomStrip:
    """Phases that span less than π cannot cancel. For large h two neighbours outweigh the rest, and one gap decides."""

    def __init__(self, law: Law) -> None:
        heaviest = max(law.pieces, key=lambda piece: piece.weight)
        origin = law.moment(1) if law.is_symmetric else heaviest.centre
        self.law, self.places = law, [piece.centre - origin for piece in law.pieces]
        gaps = [float(right - left) for left, right in pairwise(self.places)]
        logs = [logarithm(piece.weight) for piece in law.pieces]
        self.span = float(law.diameter) / (_PHASE_SPAN / 2)
        self.log_rarity = 2 * log(self.span) - logarithm(law.variance)
        self.narrow_span = min(self.span, max(gaps) / (_NEIGHBOUR_PHASE_SPAN / 2))
        # From here on each inner atom has, at every y, over 1/_LEAD times its neighbours' weighted geometric mean.
        self.narrow_from = max(
            (
                ((right * logs[j - 1] + left * logs[j + 1]) / (left + right) - logs[j] - log(_LEAD)) / (left * right)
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
        level = self.log_odds + np.log1p(signal) / 2 + _SLAB_LEAD
        # With β = signal/(1 + signal), β d² solves x² + 2·level·x = _PHASE_SPAN².
        return (_PHASE_SPAN**2 / (level + (level * level + _PHASE_SPAN**2) ** 0.5) * (1 + 1 / signal)) ** 0.5


@lru_cache(maxsize=16)
def strip_of(law: Law) -> AtomStrip | SlabStrip | None:
    """The strip of a law that has one, and whose numbers are moderate enough for float64."""
    if law.is_gaussian or law.moment(2) > LARGEST_SIZE or law.size * LARGEST_SIZE < 1:
        return None
    if law.is_atomic:
        is_moderate = len(law.pieces) <= _MOST_ATOMS and law.gap > max(map(abs, law.hull)) * _LEAST_GAP
        return AtomStrip(law) if is_moderate else None
    return SlabStrip(law) if len(law.pieces) == 2 and law.pieces[0].is_atom and not law.diameter else None
