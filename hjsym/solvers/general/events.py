"""The thresholds of a problem that has no path: float64 finds them, and balls enclose each one that it finds.

docs/bounds-curves.md says what is proved.
"""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from flint import arb, ctx

from hjsym.equation.equation import Equation
from hjsym.numeric.balls import ball, bits_for, midpoint, plus_or_minus, precision
from hjsym.numeric.intervals import Interval
from hjsym.solvers.general.arcs import Arc, Unproved
from hjsym.solvers.general.branch_and_bound import maximise
from hjsym.solvers.general.continuation import Node, Walker
from hjsym.solvers.path.ball_path import rising_root
from hjsym.solvers.protocol import Event

_GUARD_BITS = 40
_SAME = 1e-9  # times that float64 cannot tell apart


def times(equation: Equation, h: Sequence[Fraction], digits: int) -> list[Event]:
    with np.errstate(all="ignore"):
        walker = Walker(equation, h)
        landscape = walker.landscape()
        pairs = (_tie(walker, *runs) for runs in combinations(landscape.runs, 2))
        ties = _distinct([pair for pair in pairs if pair])
        ends = [end for (end,) in _distinct([(end,) for end in landscape.ends], landscape.runs)]
        onsets = [end for end in landscape.ends if end.is_pushed_off and _leads(walker, end)]
    bits = bits_for(digits) + 8
    found = []
    with precision(bits + _GUARD_BITS):
        found += [_jump(Arc(equation, h, low), Arc(equation, h, high), bits) for low, high in ties]
        for end in ends:
            if not end.is_pushed_off:
                found.append(_spinodal(Arc(equation, h, end), bits, _side(end, landscape.runs)))
                continue
            t, is_proved = _instability(Arc(equation, h, end), bits)
            if any(abs(onset.x[-1] - end.x[-1]) < _SAME for onset in onsets):
                found.append((t, False, {"kind": "transition", "order": 2}))
            found.append((t, is_proved, {"kind": "instability"}))
    return [Event(t, is_proved and equation.initial.rigorous, **kind) for t, is_proved, kind in found]


def _side(end: Node, runs: list[list[Node]]) -> str:
    run = next(run for run in runs if run[0] is end or run[-1] is end)
    return "upper" if (run[-1] if run[0] is end else run[0]).x[-1] < end.x[-1] else "lower"


def _distinct(events: list[Any], runs: list[list[Node]] | None = None) -> list[Any]:
    """Where H falls into independent parts, an event of one part shows on every branch of the others."""

    def kind(node: Node) -> Any:
        return runs and (node.is_pushed_off, _side(node, runs))

    kept: list[Any] = []
    for event in events:
        if not any(abs(event[0].x[-1] - old[0].x[-1]) < _SAME and kind(event[0]) == kind(old[0]) for old in kept):
            kept.append(event)
    return kept


def _leads(walker: Walker, node: Node) -> bool:
    (f,), _ = walker.best(np.array([node.t]))
    return bool(
        f - (node.t * node.height - node.cost) < 1e-11 * (abs(f) + node.t * walker.hamiltonian(list(walker.box)))
    )


def _tie(walker: Walker, *runs: list[Node]) -> tuple[Node, Node] | None:
    """The points at which two runs have the same objective, the lower first, if that is the global maximum."""
    starts, stops = zip(*(sorted((run[0].x[-1], run[-1].x[-1])) for run in runs), strict=True)
    earliest, latest = max(starts), min(stops)
    if latest - earliest < _SAME:
        return None
    log_t, pair = earliest + min(0.1, (latest - earliest) / 2), None
    for _ in range(40):
        nodes = [_on_run(walker, run, log_t) for run in runs]
        if nodes[0] is None or nodes[1] is None:
            return None
        low, high = pair = (nodes[0], nodes[1]) if nodes[0].height < nodes[1].height else (nodes[1], nodes[0])
        if not high.height - low.height > 1e-9 * high.height:
            return None
        # Both objectives are close to straight lines in t, so move to where those meet.
        target = np.log(np.divide(high.cost - low.cost, high.height - low.height))
        if abs(target - log_t) < 1e-13 * (abs(high.cost) / high.t + high.height) / (high.height - low.height):
            return pair if _leads(walker, high) else None
        if not earliest < target < latest:
            target = (log_t + (latest if target > log_t else earliest)) / 2
            if min(target - earliest, latest - target) < 1e-5 * min(1, latest - earliest):
                return None
        log_t = target
    return None


def _on_run(walker: Walker, run: list[Node], log_t: float) -> Node | None:
    places = np.array([node.x for node in run])
    places = places[np.argsort(places[:, -1])]
    x = np.array([np.interp(log_t, places[:, -1], column) for column in places.T])
    node = walker.at_time(run[0]._replace(x=x), log_t)
    return node if node and node.margin > 0 else None


def _roughly(t: float | arb) -> arb:
    """For a time that float64 alone vouches for."""
    return arb(t) * (1 + plus_or_minus(arb(1e-8)))


def _neutral(arc: Arc, step: arb) -> arb:
    """About the value of the arc's parameter at which it stops being a local maximum."""
    start, width = arc.parameter, arc.parameter / 10_000
    sign = 1 if arc.determinant(arc.near((start + width / 64).mid())) > 0 else -1
    low, high = (start - width).mid(), (start + width).mid()
    return rising_root(lambda p: (sign * arc.determinant(arc.near(p)), None), start, low, high, step * start)


def _stable_end(arc: Arc, root: arb, reach: arb) -> tuple[list[arb], list[arb], int]:
    """A box around the arc within `reach` of the root, its end that is a local maximum, and on which side that is."""
    ends = [(root * (1 + side * reach)).mid() for side in (-1, 1)]
    whole = arc.enclosed(ends[0].union(ends[1]))
    left, right = (arc.enclosed(end, within=whole) for end in ends)
    for side, stable, other in ((-1, left, right), (1, right, left)):
        if arc.determinant(other) < 0 and arc.is_stable(stable):
            return whole, stable, side
    raise Unproved


def _instability(arc: Arc, bits: int) -> tuple[arb, bool]:
    t = _roughly(arc.node.t)
    with suppress(Unproved):
        root = _neutral(arc, arb(2) ** (-3 * bits // 4))
        t = root * (1 + plus_or_minus(arb(2) ** -bits)) if t.contains(root) else t
        return _stable_end(arc, root, arb(2) ** -bits)[0][-1], True
    return t, False


def _spinodal(arc: Arc, bits: int, side: str) -> tuple[arb, bool, dict[str, Any]]:
    with suppress(Unproved):
        reach = arb(2) ** (-bits // 2 - 6)
        whole, stable, end = _stable_end(arc, _neutral(arc, reach / 16), reach)
        t = stable[-1] + arc.rate(whole) * (whole[arc.pivot] - stable[arc.pivot])
        rise = end * arc.rate(stable)  # of t, on leaving the fold along the stable branch
        if rise > 0 or rise < 0:
            return t, True, {"kind": "spinodal", "side": "lower" if rise > 0 else "upper"}
    return _roughly(arc.node.t), False, {"kind": "spinodal", "side": side}


def _jump(low: Arc, high: Arc, bits: int) -> tuple[arb, bool, dict[str, Any]]:
    t, kind = arb(low.node.t), {"kind": "transition", "order": 1}
    try:
        for _ in range(ctx.prec.bit_length()):
            (low_height, low_cost), (high_height, high_cost) = (arc.line(arc.near(t)) for arc in (low, high))
            t, last = ((high_cost - low_cost) / (high_height - low_height)).mid(), t
            if abs(t / last - 1) < arb(2) ** (-bits // 2 - 8):
                break
        else:
            raise Unproved
    except Unproved:
        return _roughly(low.node.t), False, kind
    ends = [midpoint(t * (1 + side * arb(2) ** -bits)) for side in (-1, 1)]
    times = ball(ends[0]).union(ball(ends[1]))
    # The search must tell apart two maxima whose values differ by this share of f.
    lost = float((abs(t * high_height - high_cost) / (t * (high_height - low_height)) + 1).log()) * 1.5
    before, after = (maximise(low.equation, end, low.h, bits + int(lost) + 6, gradient=True).regions for end in ends)
    for axis in np.argsort((low.node.z + 1e-300) / (high.node.z + 1e-300)).tolist():
        left, right = (Interval.hull(Interval.of(each.z[axis]) for each in regions) for regions in (before, after))
        if left.high < right.low:
            walls = (left.high + (right.low - left.high) * share for share in (1 / 8, 7 / 8, 1 / 2, 1 / 64, 63 / 64))
            if any(low.is_never_stationary(times, axis, wall.mid()) for wall in walls):
                return times, True, kind
    return times, False, kind
