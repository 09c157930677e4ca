"""An enclosure of the Hopf value, confirmed from convexity and point values of ψ. See docs/value-certificates.md.

With z_i = w_i u_i, the value f is the maximum over 0 ≤ u_i ≤ E X_i² of Σ w_i (u_i h_i − ψ_i*(u_i)) + t H(z).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

from flint import arb, ctx

from .document import Rejected, fields, listed, rational
from .value_psi import Mixture, PriorPart, as_ball, psi, second_moment

VERSION = 1
MAX_AXES = 4
MAX_TERMS = 1_000
MAX_POWER = 1_000
MAX_BITS = 1_000
MAX_PARTS = 1_000  # of one prior
MAX_WORK = 200_000  # the number of nodes times the components of their prior
DEAR_BITS = 300
MAX_MOVES = 1_000_000  # comparisons of neighbouring corners
GUARD_BITS = 100

Abscissa = tuple[Fraction, int]  # a point y, and the bits to which ψ(y) is wanted
Index = tuple[int, ...]


class Signal(NamedTuple):
    """The signal on one axis. Its share of the initial condition is √weight_squared · ψ(h)."""

    prior: Mixture
    weight_squared: Fraction
    h: Fraction


class HopfProblem:
    """The data of f, where each term of H is a coefficient ≥ 0 with the power of each entry."""

    def __init__(self, t: Fraction, terms: Sequence[tuple[Fraction, Index]], signals: Sequence[Signal]) -> None:
        self.t, self.terms, self.signals = t, terms, signals
        self._axes = [(as_ball(signal.weight_squared).sqrt(), as_ball(signal.h)) for signal in signals]
        self._terms = [(as_ball(t * coefficient), powers) for coefficient, powers in terms]

    def objective(self, u: Sequence[arb], costs: Sequence[arb]) -> arb:
        """The objective at u, with `costs` in place of the ψ_i*(u_i)."""
        total, z = arb(0), []
        for (weight, h), entry, cost in zip(self._axes, u, costs, strict=True):
            total += weight * (entry * h - cost)
            z.append(weight * entry)
        for coefficient, powers in self._terms:
            total += coefficient * prod(entry**power for entry, power in zip(z, powers, strict=True))
        return total


def check_value(document: dict[str, Any], watch: Callable[[list[Abscissa]], Iterable[Abscissa]] = iter) -> str:
    """The statement that the certificate establishes, or Rejected. `watch` may show progress through the nodes."""
    if document.get("version") != VERSION:
        raise Rejected(f"it has version {document.get('version')!r:.20}, and this checker reads {VERSION}")
    *_, lower, upper, t, terms, axes = fields(document, "format", "version", "lower", "upper", "t", "H", "axes")
    low, high = rational(lower, "lower", signed=True), rational(upper, "upper", signed=True)
    signals, nodes, witnesses = zip(*map(_read_axis, listed(axes, "axes", 1, MAX_AXES)), strict=True)
    terms = [_read_term(term, len(axes)) for term in listed(terms, "H", 0, MAX_TERMS)]
    if sum(len(signal.prior) * (_cost(row) + 3) for signal, row in zip(signals, nodes, strict=True)) > MAX_WORK:
        raise Rejected(f"its nodes times the components of their priors exceed {MAX_WORK:,}")
    with ctx.workprec(GUARD_BITS + 4 * max(len(lower), len(upper))):
        problem = HopfProblem(rational(t, "t"), terms, signals)
        costs = [cost_above(signal.prior, *witness) for signal, witness in zip(signals, witnesses, strict=True)]
        if not problem.objective([as_ball(u) for u, _, _ in witnesses], costs) >= as_ball(low):
            raise Rejected(f"its point u does not show that f >= {lower:.60}")
        grid = [cost_below(signal.prior, watch(row)) for signal, row in zip(signals, nodes, strict=True)]
        if not all(value <= as_ball(high) for _, value in peaks(problem, grid)):
            raise Rejected(f"its nodes do not show that f <= {upper:.60}")
    return _statement(problem, lower, upper)


def _cost(nodes: Sequence[Abscissa]) -> int:
    """A node counts for more if it asks for many bits."""
    return sum(1 + (bits // DEAR_BITS) ** 3 for _, bits in nodes)


def cost_above(prior: Mixture, u: Fraction, node: Abscissa, step: Fraction) -> arb:
    """An upper bound of ψ*(u), from ψ at three points around the y that attains it (Lemma V3)."""
    if u <= sum(part.weight * part.centre for part in prior) ** 2:
        return arb(0)
    y, bits = node
    if not 0 < step <= y:
        raise Rejected("the step beside a point u must be positive, and at most its y")
    left, middle, right = (as_ball(u * point) - psi(prior, point, bits) for point in (y - step, y, y + step))
    if not (middle >= left and middle >= right):
        raise Rejected("u y - psi(y) must be largest at the middle of the three points y that go with u")
    return 2 * middle - left.min(right)


def cost_below(prior: Mixture, nodes: Iterable[Abscissa]) -> list[tuple[Fraction, Fraction]]:
    """The corners (u, cost) of a broken line below ψ* on [0, E X²], in increasing order of u (Lemma V4)."""
    heights = {Fraction(0): Fraction(0)}
    for y, bits in nodes:
        if not (value := psi(prior, y, bits)).is_finite():
            raise Rejected(f"psi({y}) could not be integrated")
        mantissa, exponent = map(int, value.upper().man_exp())
        heights[y] = mantissa * Fraction(2) ** exponent

    def slope(a: Fraction, b: Fraction) -> Fraction:
        return (heights[b] - heights[a]) / (b - a)

    hull: list[Fraction] = []  # the lower convex hull of the points (y, height)
    for y in sorted(heights):
        while len(hull) > 1 and slope(hull[-2], hull[-1]) >= slope(hull[-1], y):
            hull.pop()
        hull.append(y)
    top = second_moment(prior)
    corners = [(slope(a, b), a) for a, b in pairwise(hull) if slope(a, b) < top]
    corners = [(Fraction(0), hull[0]), *corners, (top, hull[len(corners)])]
    return [(u, u * y - heights[y]) for u, y in corners]


def peaks(problem: HopfProblem, grid: Sequence[Sequence[tuple[Fraction, Fraction]]]) -> Iterator[tuple[Index, arb]]:
    """Corners of the grid with the objective there. A corner where it is largest is among them (Lemma V5)."""
    balls = [[(as_ball(u), as_ball(cost)) for u, cost in corners] for corners in grid]
    moves = 0

    @cache
    def height(index: Index) -> arb:
        u, costs = zip(*(corners[k] for corners, k in zip(balls, index, strict=True)), strict=True)
        return problem.objective(u, costs)

    def gains(index: list[int], axis: int, step: int) -> bool:
        nonlocal moves
        if (moves := moves + 1) > MAX_MOVES:
            raise Rejected(f"its grid needs more than {MAX_MOVES:,} comparisons")
        moved = [k + step * (i == axis) for i, k in enumerate(index)]
        return 0 <= moved[axis] < len(grid[axis]) and height(tuple(moved)) > height(tuple(index))

    boxes = [([0] * len(grid), [len(corners) - 1 for corners in grid])]
    while boxes:
        low, high = boxes.pop()
        while all(a <= b for a, b in zip(low, high, strict=True)):
            before = (*low, *high)
            for axis in range(len(grid)):
                low[axis] += gains(low, axis, +1)
            for axis in range(len(grid)):
                high[axis] -= gains(high, axis, -1)
            if before != (*low, *high):
                continue
            if low == high:
                yield tuple(low), height(tuple(low))
                break
            axis = max(range(len(grid)), key=lambda i: high[i] - low[i])
            middle = (low[axis] + high[axis]) // 2
            boxes.append(([*low[:axis], middle + 1, *low[axis + 1 :]], list(high)))
            high[axis] = middle


def _read_axis(table: Any) -> tuple[Signal, list[Abscissa], tuple[Fraction, Abscissa, Fraction]]:
    parts, square, h, nodes, u, y, step = fields(table, "prior", "weight_squared", "h", "nodes", "u", "y", "step")
    prior = tuple(map(_read_component, listed(parts, "a prior", 1, MAX_PARTS)))
    if sum(part.weight for part in prior) != 1:
        raise Rejected("the weights of a prior must add up to 1")
    signal = Signal(prior, rational(square, "weight_squared"), rational(h, "h"))
    if not signal.weight_squared:
        raise Rejected("weight_squared must be positive")
    witness = rational(u, "u"), _read_node(y), rational(step, "step")
    return signal, [_read_node(node) for node in listed(nodes, "nodes", 0, MAX_WORK)], witness


def _read_component(table: Any) -> PriorPart:
    texts = zip(PriorPart._fields, fields(table, *PriorPart._fields), strict=True)
    part = PriorPart(*(rational(text, name, signed=name == "centre") for name, text in texts))
    if not part.weight or (part.variance and part.radius):
        raise Rejected("a component of a prior needs a positive weight, and cannot have both a variance and a radius")
    return part


def _read_node(pair: Any) -> Abscissa:
    y, bits = listed(pair, "a node", 2, 2)
    return rational(y, "a node"), _whole(bits, "the bits of a node", MAX_BITS)


def _read_term(table: Any, axes: int) -> tuple[Fraction, Index]:
    coefficient, powers = fields(table, "coefficient", "powers")
    powers = tuple(_whole(power, "a power", MAX_POWER) for power in listed(powers, "powers", axes, axes))
    return rational(coefficient, "a coefficient of H"), powers


def _whole(value: Any, name: str, most: int) -> int:
    if type(value) is not int or not 0 <= value <= most:
        raise Rejected(f"{name} is {value!r:.40}, and must be a whole number from 0 to {most:,}")
    return value


def _statement(problem: HopfProblem, lower: str, upper: str) -> str:
    terms = [
        "*".join([str(coefficient), *(f"p{i}^{power}" for i, power in enumerate(powers, 1) if power)])
        for coefficient, powers in problem.terms
    ]
    shares = [f"sqrt({signal.weight_squared})*psi_P{i}(y{i})" for i, signal in enumerate(problem.signals, 1)]
    lines = [
        "f(t, h)  = sup over z >= 0 of inf over y >= 0 of z.(h - y) + psi(y) + t*H(z)",
        f"H(p)     = {' + '.join(terms) or 0}",
        f"psi(y)   = {' + '.join(shares)}",
        "psi_P(y) = E log integral of exp(sqrt(2*y)*Z*x + 2*y*X*x - y*x^2) P(dx), with X ~ P and Z ~ N(0, 1)",
    ]
    for i, signal in enumerate(problem.signals, 1):
        lines.append(f"P{i}       = {', '.join(f'{part} with weight {part.weight}' for part in signal.prior)}")
    point = f"{problem.t}, ({', '.join(str(signal.h) for signal in problem.signals)})"
    return "\n".join([*lines, f"checked: {lower} <= f({point}) <= {upper}"])
