"""How far a curve of stationary points is from having a loop, near a tricritical point, as a parameter varies.

A proof that fails gives nan, so that the point is reported as not certified.
"""

from fractions import Fraction

import numpy as np
from flint import arb, ctx

from hjsym.numeric.balls import precision
from hjsym.numeric.roots import least_of
from hjsym.solvers.general.arc import Arc
from hjsym.solvers.general.ball_map import BallMap, Unproved
from hjsym.solvers.general.enclosed_events import exact_point, instability
from hjsym.solvers.general.float_map import FloatMap
from hjsym.solvers.general.neutral_points import pivot_of
from hjsym.solvers.protocol import Family, Margin, Neutral

_GUARD_BITS = 20


class GeneralOnset:
    """The margin is −∂²r/∂s² at the instability that is `near` at `value`. See `Loop`."""

    def __init__(self, family: Family, value: Fraction, near: Neutral) -> None:
        equation, h = family(value)
        self.family, self.x = family, exact_point(near.z, near.t)
        with np.errstate(all="ignore"):
            self.pivot = pivot_of(FloatMap(equation), np.array(h, float)[:, None], near)

    def margin(self, value: Fraction) -> Margin:
        mapping = BallMap(*self.family(value))
        initial = mapping.equation.initial
        try:
            depth = self._depth(mapping) if initial.from_priors and initial.is_rational else arb.nan()
        except Unproved:
            depth = arb.nan()
        return Margin(depth, self.x[-1], self.x[:-1])

    def _depth(self, mapping: BallMap) -> arb:
        self.x = instability(mapping, self.x, ctx.prec - _GUARD_BITS)
        with precision(2 * ctx.prec):  # slopes have half the bits
            return -mapping.bend(self.x, self.pivot)

    def is_smooth(self, value: Fraction) -> bool:
        return bool(self.margin(value).depth > 0)


class GeneralCusp(GeneralOnset):
    """The margin is the least slope d log t/d log s near a fold, where s is the pivot of the curve."""

    def _slope(self, mapping: BallMap, s: arb) -> arb:
        arc = Arc(mapping, self.x, self.pivot, s)
        self.x = arc.point(s)
        with precision(2 * ctx.prec):
            slopes = mapping.slopes(self.x)
        return arc.rate(slopes) * s / self.x[-1]

    def _depth(self, mapping: BallMap) -> arb:
        start = self.x[self.pivot].mid()
        return self._slope(mapping, least_of(lambda s: self._slope(mapping, s), start, start / 8))

    def is_smooth(self, value: Fraction) -> bool:
        """Whether the slope has a positive local minimum: it is positive on an arc, and lower in its middle."""
        with precision(2 * ctx.prec):
            if not (depth := self.margin(value).depth) > 0:
                return False
            mapping, s = BallMap(*self.family(value)), self.x[self.pivot]
            # Relative to s, the reach must be well below the depth, and its square well above the depth's error.
            reach = (s * (depth * depth.rad().sqrt()).sqrt()).mid()
            ends = (s - reach).mid(), (s + reach).mid()
            try:
                middle, left, right, whole = (self._slope(mapping, each) for each in (s, *ends, arb.union(*ends)))
            except Unproved:
                return False
            return bool(whole > 0 and middle < left and middle < right)
