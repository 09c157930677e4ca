"""Tricritical points: where a line of first-order transitions ends as a parameter varies.

Either its two spinodals meet in a cusp, or the line turns into one of second-order transitions.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb, ctx

from hjsym.equation.equation import Equation
from hjsym.numeric.balls import ball, bits_for, midpoint, precision
from hjsym.numeric.enclosure import Digits, Enclosure
from hjsym.solvers.choice import solver_for
from hjsym.solvers.path.ball_path import Tracer, rising_root, tolerance
from hjsym.solvers.path.branch import Branch
from hjsym.solvers.path.folds import keeps_sign, onset, sign_of
from hjsym.solvers.path.landmarks import landmarks
from hjsym.solvers.path.path_thresholds import instability
from hjsym.solvers.protocol import Landmarks

Family: TypeAlias = Callable[[Fraction], tuple[Equation, tuple[Fraction, ...]]]
"""The problem and h at each value of the parameter."""

_HALVINGS = range(4, 24)  # of the step between two columns, until the folds that vanish are close
_CLOSE = 1.0  # in s
_WINDOW = Fraction(1, 64)  # in s, on each side of a cusp
_SPARE_DIGITS = 3


@dataclass(frozen=True)
class Tricritical:
    """If `parameter.certified`, the transition is proved to differ in the way of `kind` at the enclosure's two ends.

    At a "cusp" one end has two folds close together and the other has none there. At an "onset" z leaves 0
    towards earlier times at one end and later times at the other. `t` has the digits on which the ends agree.
    """

    kind: str
    parameter: Enclosure
    t: Digits

    def record(self) -> dict[str, Any]:
        value = {"parameter": self.parameter.value_text, "radius": self.parameter.radius_text}
        return {"kind": self.kind} | value | {"t": str(self.t), "certified": self.parameter.certified}


class Column(NamedTuple):
    value: Fraction
    marks: Landmarks

    @property
    def falls(self) -> int:
        """The number of falling pieces, with one at the start that is too shallow for float64."""
        marks = self.marks
        return len(marks.lower_spinodals) + (marks.onset < 0 and len(marks.upper_spinodals) == len(marks.folds) // 2)

    @property
    def closest_folds(self) -> tuple[float, float]:
        return min(pairwise(self.marks.folds), key=lambda pair: pair[1] - pair[0], default=(0, np.inf))


def tricritical_points(
    family: Family, left: Column, right: Column, digits: int, depth: int = 0
) -> Iterator[Tricritical]:
    """Those between two columns that lie on the global maximum."""
    if left.falls == right.falls:
        return
    smooth, looped = sorted((left, right), key=lambda column: column.falls)
    is_alike = left.marks.null_degree == right.marks.null_degree and looped.falls == smooth.falls + 1
    low, high = looped.closest_folds
    found = None
    if depth in _HALVINGS and is_alike and left.marks.onset != right.marks.onset:
        found = _located(_Onset(family), smooth.value, looped.value, digits)
    elif depth in _HALVINGS and is_alike and high - low < _CLOSE:
        sign = 1 if looped.marks.folds.index(low) % 2 == 0 else -1
        found = _located(_Cusp(family, arb((low + high) / 2), sign), smooth.value, looped.value, digits)
    elif depth < _HALVINGS[-1]:
        value = (left.value + right.value) / 2
        middle = Column(value, landmarks(*family(value)))
        yield from tricritical_points(family, left, middle, digits, depth + 1)
        yield from tricritical_points(family, middle, right, digits, depth + 1)
    if found:
        yield found


class _Onset:
    kind = "onset"

    def __init__(self, family: Family) -> None:
        self.family = family

    def margin(self, value: Fraction) -> tuple[arb, arb, arb]:
        """A number that is negative just where there is a loop, and the t and H(z) at which it is taken."""
        branch = Branch(*self.family(value))
        return onset(branch), instability(branch), arb(0)

    def is_smooth(self, value: Fraction) -> bool:
        return bool(self.margin(value)[0] > 0)


class _Cusp(_Onset):
    """`sign` is that of the slope around the two folds."""

    kind = "cusp"

    def __init__(self, family: Family, s: arb, sign: int) -> None:
        self.family, self.s, self.sign = family, s, sign
        self.tracer: Tracer | None = None

    def _tracer(self, value: Fraction) -> Tracer:
        self.tracer = Tracer(Branch(*self.family(value)), like=self.tracer)
        return self.tracer

    def margin(self, value: Fraction) -> tuple[arb, arb, arb]:
        tracer, step = self._tracer(value), arb(2) ** (-ctx.prec // 4)

        def bend(s: arb) -> tuple[arb, arb]:
            before, here, after = (self.sign * tracer.at((s + side * step).mid()).slope for side in (-1, 0, 1))
            return (after - before) / (2 * step), (after - 2 * here + before) / (step * step)

        self.s = rising_root(bend, self.s, (self.s - 1).mid(), (self.s + 1).mid(), step)
        point = tracer.at(self.s)
        return self.sign * point.slope, point.t, point.height

    def is_smooth(self, value: Fraction) -> bool:
        tracer = self._tracer(value)
        left, right = (tracer.at((self.s + side * ball(_WINDOW)).mid()) for side in (-1, 1))
        return sign_of(left.slope) == self.sign and keeps_sign(left, right, finest=ctx.prec)


def _located(seeker: _Onset, smooth: Fraction, looped: Fraction, digits: int) -> Tricritical | None:
    side, width, size = sign_of(ball(smooth - looped)), abs(smooth - looped), max(abs(smooth), abs(looped))
    last_bits = bits_for(digits + _SPARE_DIGITS) + 32
    # Float64 misses the shallowest loops, so the root can lie a little past the smooth column.
    low, high = sorted((looped, smooth + side * min(width, size / 10**6)))
    root = (low + high) / 2
    for bits in sorted({max(64, last_bits >> halvings) for halvings in range(8)}):
        with precision(bits):
            ends, step = (ball(low).mid(), ball(high).mid()), ball(size) * tolerance() ** 1.6
            root = midpoint(
                rising_root(lambda x: (side * seeker.margin(midpoint(x))[0], None), ball(root), *ends, step)
            )
    reach = side * (abs(root) or 1) / Fraction(10) ** (digits + _SPARE_DIGITS)
    with precision(last_bits):
        (loop, t, height), (_, other_t, _) = seeker.margin(root - reach), seeker.margin(root + reach)
        is_proved = bool(loop < 0) and seeker.is_smooth(root + reach)
        parameter = Enclosure.of(ball(root - reach).union(ball(root + reach)), digits)
        time = Enclosure.of(t.union(other_t), digits).value
    if not _is_on_maximum(*seeker.family(root), float(t), float(height)):
        return None
    if not is_proved:  # all that is known is the step of the search
        with precision(64):
            parameter = replace(Enclosure.of(ball(low).union(ball(high)), digits), certified=False)
        time = Digits(f"{float(time):.3g}")
    return Tricritical(seeker.kind, parameter, time)


def _is_on_maximum(equation: Equation, h: tuple[Fraction, ...], t: float, height: float) -> bool:
    with np.errstate(all="ignore"):
        _, z = solver_for(equation).sweep(np.array([t * (1 - 1e-9)]), [np.array([float(entry)]) for entry in h])
    return bool(height / 2 <= equation.hamiltonian(list(z[:, 0])) <= 2 * height)
