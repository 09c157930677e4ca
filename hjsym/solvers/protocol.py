"""What every solver of the Hopf formula offers, and the plain data that it hands back."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import inf, nan
from typing import NamedTuple, Protocol

import numpy as np
from flint import arb

from hjsym.equation.maximum import Maximum
from hjsym.numeric.arrays import Flags, Floats, Indices


class Search(Protocol):
    """The search for the maximum at one (t, h). A second call may go on from where the first one stopped."""

    def __call__(self, bits: int, *, gradient: bool) -> Maximum:
        """Aim at `bits` relative bits of f, and of z too if `gradient`. A shortfall widens the balls."""


class Stationary(NamedTuple):
    """Stationary points in float64. `point` says which (t, h) each belongs to, and `piece` which branch.

    Pieces are numbered in increasing order of z, and the even ones are local maxima.
    """

    point: Indices
    piece: Indices
    f: Floats
    z: list[Floats]

    def write(self, table: Floats, where: Flags | slice = slice(None)) -> None:
        """Enter some of them in a table with a row for f, one for each zᵢ, and a column for each (t, h)."""
        points = self.point[where]
        for row, values in zip(table, (self.f, *self.z), strict=True):
            row[points] = values[where]


class Event(NamedTuple):
    """A "transition" of an `order`, a "spinodal" on a `side`, or an "instability", at a time in the ball `t`.

    `below` and `above` hold the limits of the global maximiser z as the time approaches from each side.
    """

    t: arb
    is_proved: bool
    kind: str
    order: int | None = None
    side: str | None = None
    below: tuple[arb, ...] | None = None
    above: tuple[arb, ...] | None = None


class Events(NamedTuple):
    """The thresholds in any order. If `is_complete` there is proved to be no other transition; else `notes` say why."""

    found: list[Event]
    is_complete: bool
    notes: tuple[str, ...] = ()


class Jump(NamedTuple):
    """A first-order transition at `t`. State evolution reaches the new maximum only from `algorithmic` on."""

    t: float
    algorithmic: float


class Landmarks(NamedTuple):
    """The thresholds in float64 and with no proof. A time that does not exist is nan.

    `null_degree` is the order to which H vanishes at ∇ψ(h). If that is 2, `onset` is the sign of the first slope.
    `folds` has the s at which each falling piece begins and ends.
    """

    null_degree: int
    onset: int = 0
    instability: float = nan
    jumps: tuple[Jump, ...] = ()
    lower_spinodals: tuple[float, ...] = ()
    upper_spinodals: tuple[float, ...] = ()
    folds: tuple[float, ...] = ()

    @property
    def second_order(self) -> float:
        is_first = not self.jumps or self.instability < self.jumps[0].t
        return self.instability if is_first else nan

    @property
    def impossible_below(self) -> float:
        """Up to this time the data say nothing of the product of the signals."""
        if self.null_degree < 2:
            return 0.0
        return float(np.nanmin([self.instability, self.jumps[0].t if self.jumps else inf]))


class Solver(Protocol):
    """Solves one equation. A point h is flat, with one entry for each axis of H.

    In `sweep` and `branches`, t is a flat array, and each entry of h is as long or holds a single value.
    """

    def search(self, t: Fraction, h: Sequence[Fraction]) -> Search:
        """The rigorous search for f(t, h) and its maximisers."""

    def sweep(self, t: Floats, h: Sequence[Floats]) -> tuple[Floats, Floats]:
        """f, and a maximiser with a row for each axis, in float64. They are nan where the solver cannot tell."""

    def branches(self, t: Floats, h: Sequence[Floats]) -> Iterator[Stationary]:
        """Every stationary point, in batches that each lie on one piece."""

    def thresholds(self, h: Sequence[Fraction], digits: int) -> Events:
        """Every threshold in t, aiming at `digits` significant digits."""

    def landmarks(self, h: Sequence[Fraction]) -> Landmarks | None:
        """The thresholds in float64, for phase diagrams and the marks on plots; None if the solver has no such way."""
