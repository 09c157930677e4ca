"""Enclose one fold, instability or tie that float64 has proposed. docs/bounds-curves.md says what each proves."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, arb_mat, ctx

from hjsym.equation.stationarity import meeting_time
from hjsym.numeric.balls import ball, plus_or_minus, precision
from hjsym.solvers.general.arc import Arc
from hjsym.solvers.general.ball_map import BallMap, Slopes, Unproved, less_identity

_MOST_STEPS = 16
_FLOAT_BITS = 42  # of a tie's time that float64 is trusted with at first
_FIRST_BITS = 36  # of the parameter of a neutral point


class Crossing(NamedTuple):
    """An arc with a local maximum at its `stable` end, and a point that is none at the other."""

    arc: Arc
    stable: list[arb]
    slopes: Slopes  # at that end


def exact_point(z: Sequence[float], t: float) -> list[arb]:
    return [arb(float(entry)) for entry in (*z, t)]


def instability(mapping: BallMap, start: Sequence[arb], bits: int) -> list[arb]:
    """The point x at which the zeros of z lose their stability."""
    arc = _crossing(mapping, start, mapping.dimension, bits).arc
    return arc.point(arc.parameter)


def fold(mapping: BallMap, start: Sequence[arb], pivot: int, bits: int) -> tuple[arb, bool]:
    """The time of a fold, and whether its stable branch lies at later times. t is level there, so half the bits do."""
    arc, stable, slopes = _crossing(mapping, start, pivot, bits // 2 + 4)
    rise = arc.rate(slopes) * (stable[pivot] - arc.centre[pivot])  # of t, on leaving the fold along the stable branch
    if not (rise > 0 or rise < 0):
        raise Unproved
    return stable[-1] + arc.rate(arc.slopes) * (arc.parameter - stable[pivot]), bool(rise > 0)


def _crossing(mapping: BallMap, start: Sequence[arb], pivot: int, bits: int) -> Crossing:
    """An arc of `bits` bits in its pivot on which the largest eigenvalue of M passes 1, by the secant method.

    The eigenvalues are real, so by Descartes's rule they are all below 1 if the characteristic polynomial of M − I has
    only positive coefficients, and one is above 1 if it has a negative one.
    """
    guess, reached = start[pivot].mid(), min(bits, _FIRST_BITS)
    for _ in range(_MOST_STEPS):
        ends = [(guess * (1 + side * arb(2) ** -reached)).mid() for side in (-1, 1)]
        arc = Arc(mapping, start, pivot, ends[0].union(ends[1]))
        points = list(map(arc.point, ends))
        with precision(max(ctx.prec, 2 * reached + 16)):  # slopes have half the bits
            slopes = list(map(mapping.slopes, points))
        first, last = (arb_mat(less_identity(each.gain)).charpoly().coeffs() for each in slopes)
        changes = [(a, b) for a, b in zip(first, last, strict=True) if a * b < 0]
        if changes and reached == bits:
            for coefficients, point, own in zip((first, last), points, slopes, strict=True):
                if all(coefficient > 0 for coefficient in coefficients):
                    return Crossing(arc, point, own)
            break
        a, b = changes[-1] if changes else (first[0], last[0])
        guess, start = (ends[0] + (ends[1] - ends[0]) * a.mid() / (a - b).mid()).mid(), arc.centre
        if not abs(guess / ends[0] - 1) < 0.01:
            break
        reached = min(bits, 2 * reached - 12) if changes else reached
    raise Unproved


def tie(mapping: BallMap, below: Sequence[arb], above: Sequence[arb], bits: int) -> tuple[list[arb], list[arb]]:
    """The points x of two branches at the one time nearby at which their values agree, by the interval Newton method.

    Each value grows with t at the rate H(z).
    """
    times = below[-1] * (1 + plus_or_minus(arb(2) ** -_FLOAT_BITS))
    for _ in range(_MOST_STEPS):
        arcs = [Arc(mapping, start, mapping.dimension, times) for start in (below, above)]
        low, high = ((mapping.equation.hamiltonian(arc.box[:-1], ball), -arc.value()) for arc in arcs)
        t = times.mid() + meeting_time(low, high)
        if not (t > 0 and high[0] > low[0]):
            break
        if times.contains(t):
            below, above = (arc.point(t) for arc in arcs)
            if all(entry.rel_accuracy_bits() >= bits for entry in (*below, *above)):
                return below, above
            if 16 * t.rad() > times.rad():  # rounding is in the way
                break
        times = t.mid() + plus_or_minus(4 * t.rad() + (t.mid() - times.mid()) ** 2 / t)
    raise Unproved
