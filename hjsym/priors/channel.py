"""The density p of y = s X + z at one s = √(2h), piece by piece, in balls.

Near a real point c each piece is pⱼ(c + t) = pⱼ(c) exp(−gⱼ t − aⱼ t²/2) (1 + eⱼ(t)) with eⱼ = O(t²), for complex t.
Here gⱼ is the slope and 1 − aⱼ the spread: for a Gaussian or an atom, the posterior's mean and variance of z.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb

from hjsym.balls import ball
from hjsym.priors.law import Law, Piece

Balls: TypeAlias = Any
"""An object array of balls, one for each node, or one ball that holds at every node."""

exp, log, _erfc = (np.frompyfunc(function, 1, 1) for function in (arb.exp, arb.log, arb.erfc))

_FEW_PIECES = 12  # up to here no atom is worth leaving out


class Local(NamedTuple):
    """One piece at the point c."""

    density: arb
    slope: arb
    spread: arb
    piece: "Bell | Slab"


class Frame(NamedTuple):
    """The nodes c + t, and the piece that is largest at c. Its Gaussian factor `envelope` is taken out of every sum."""

    centre: arb
    t: Balls
    leader: Local
    envelope: Balls


class Bell:
    """A Gaussian piece or an atom. Its output is N(s·centre, τ), with τ = 1 + s²·variance."""

    def __init__(self, piece: Piece, s: arb, root_two_pi: arb) -> None:
        self.place, self.height = s * ball(piece.centre), ball(piece.weight) / root_two_pi
        self.curvature, self.spread = arb(1), arb(0)
        if piece.variance:
            signal = s * s * ball(piece.variance)
            self.curvature = 1 / (1 + signal)
            self.spread, self.height = signal * self.curvature, self.height * self.curvature.sqrt()

    def at(self, c: arb) -> Local:
        distance = c - self.place
        slope = distance * self.curvature
        return Local(self.height * (distance * slope * -0.5).exp(), slope, self.spread, self)

    def moments(self, local: Local, frame: Frame, count: int) -> list[Balls | None]:
        """pⱼ/envelope times the first `count` moments of z about the leader's mean; None stands for 0."""
        offset, ratio = None, None
        if local is not frame.leader:
            offset = mean_offset = local.slope - frame.leader.slope
            if not (bend := frame.leader.spread - local.spread).is_zero():
                drift = frame.t * (bend / 2)
                mean_offset = drift + offset
                offset = mean_offset + drift if count > 1 else None
            ratio = exp((local.density / frame.leader.density).log() - frame.t * mean_offset)
        moments: list[Balls | None] = [arb(1) if ratio is None else ratio]
        for n in range(1, count):
            shifted = None if offset is None else moments[-1] * offset
            blurred = None if n < 2 or self.spread.is_zero() else moments[-2]
            moments.append(add(shifted, None if blurred is None else blurred * (self.spread * (n - 1))))
        return moments


class Slab:
    """A uniform piece. Given y, z is a standard normal cut to [y − right, y − left]."""

    def __init__(self, piece: Piece, s: arb, root_two_pi: arb) -> None:
        self.left, self.right = s * ball(piece.centre - piece.radius), s * ball(piece.centre + piece.radius)
        self.height, self.root_two_pi = ball(piece.weight / piece.radius / 2) / s, root_two_pi
        self.middle, self.root_half = s * ball(piece.centre), arb(0.5).sqrt()
        self.scaled_radius = s * ball(piece.radius) * self.root_half

    def at(self, c: arb) -> Local:
        mass = self._mass(c)
        slope = (self._bell(c - self.right) - self._bell(c - self.left)) / mass
        is_inside = self.left + 2 < c < self.right - 2
        return Local(self.height * mass, slope, arb(int(is_inside)), self)

    def excess(self, local: Local, c: arb, r: arb) -> arb:
        """An upper bound of |e(t)| for |t| ≤ r."""
        mass, tilt = local.density / self.height, r * local.slope
        if local.spread.is_zero():
            # 1 + e(t) = E exp(−t (z − g)), and |eʷ − 1 − w| ≤ 2 cosh|w| − 2.
            sides = self._mass(c + r) * tilt.exp() + self._mass(c - r) / tilt.exp()
            return sides / mass * (r * r / 2).exp() - 2
        # pⱼ(c + t)/pⱼ(c) is majorised by 1 + r sup|pⱼ′|/pⱼ(c), and an edge at distance d adds φ(d) e^{rd + r²/2}.
        edges = (r * r).exp() * (self._bell(c - self.left - r) + self._bell(self.right - c - r))
        return (1 + r * edges / mass) * abs(tilt).exp() - 1

    def moments(self, local: Local, frame: Frame, count: int) -> list[Balls | None]:
        y, origin = frame.t + frame.centre, frame.t * (1 - frame.leader.spread) + frame.leader.slope
        moments = [self._mass(y)]
        if count > 1:
            low, high = y - self.right, y - self.left
            at_low, at_high = self._bell(low), self._bell(high)
        for n in range(1, count):
            earlier = moments[-2] * (n - 1) if n > 1 else 0
            moments.append(at_low - at_high - origin * moments[-1] + earlier)
            at_low, at_high = at_low * (low - origin), at_high * (high - origin)
        scale = self.height / frame.envelope
        return [moment * scale for moment in moments]

    def _mass(self, y: Balls) -> Balls:
        """Φ(y − left) − Φ(y − right), from the side on which nothing cancels."""
        away = abs(y - self.middle) * self.root_half
        return (_erfc(away - self.scaled_radius) - _erfc(away + self.scaled_radius)) / 2

    def _bell(self, z: Balls) -> Balls:
        return exp(z * z * -0.5) / self.root_two_pi


def add(first: Balls | None, second: Balls | None) -> Balls | None:
    return first if second is None else second if first is None else first + second


class Channel:
    """All the pieces of a law at one s."""

    def __init__(self, law: Law, s: arb) -> None:
        root = (2 * arb.pi()).sqrt()
        is_crowded = len(law.pieces) > _FEW_PIECES
        self.crowd = [Bell(piece, s, root) for piece in law.pieces if is_crowded and piece.is_atom]
        self.places = [atom.place.mid() for atom in self.crowd]
        others = (piece for piece in law.pieces if not (is_crowded and piece.is_atom))
        self.others = [(Slab if piece.radius else Bell)(piece, s, root) for piece in others]

    def around(self, c: arb, reach: arb) -> tuple[Sequence[Local], arb | None]:
        """The pieces at c, less the atoms `reach` beyond the nearest; and the least distance of one left out."""
        if not self.crowd:
            return [piece.at(c) for piece in self.others], None
        middle = bisect_left(self.places, c.mid())
        nearest = min(abs(place - c).mid() for place in self.places[max(middle - 1, 0) : middle + 1])
        start = min(middle, bisect_left(self.places, (c - nearest - reach).mid()))
        stop = max(middle, bisect_right(self.places, (c + nearest + reach).mid()))
        distances = [c - atom.place for atom in self.crowd[max(start - 1, 0) : start]]
        distances += [atom.place - c for atom in self.crowd[stop : stop + 1]]
        pieces = (*self.crowd[start:stop], *self.others)
        return [piece.at(c) for piece in pieces], distances[0].min(distances[-1]) if distances else None


def log2_of(value: arb) -> int:
    """About log₂ of a positive ball, and 0 below 1."""
    return ceil(float(value.mid().log()) * 1.443) if value > 1 else 0
