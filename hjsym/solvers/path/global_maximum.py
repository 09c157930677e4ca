"""The certified Hopf maximum for a separable ψ and a monomial H: isolate the local maxima, then compare them."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from time import thread_time

from flint import arb

from hjsym.equation.equation import Equation
from hjsym.equation.maximum import Maximum, Region
from hjsym.numeric.balls import ball, precision
from hjsym.solvers.path import origin as start
from hjsym.solvers.path.axis import ZERO, Stretch
from hjsym.solvers.path.branch import Branch, Cell, Survey
from hjsym.solvers.path.floor import floor
from hjsym.solvers.path.onset import Onset
from hjsym.solvers.path.prefilter import sieve
from hjsym.support.progress import progress

MAX_SECONDS = 30  # of CPU time, up to 100 digits; it grows as the square of the digits from there

_GUARD = 6
_ROUGH = 24  # bits at which rival maxima are compared first
_CHEAP = 250  # bits up to which a single rival of u = 0 is evaluated in full at once
_GUESSED = 46  # bits that one step from a guess in float64 may give


def maximise(equation: Equation, t: Fraction, h: Sequence[Fraction], bits: int, *, gradient: bool = False) -> Maximum:
    """Aim at `bits` relative bits of f, and of z too if `gradient`. A shortfall widens the balls."""
    return PathSearch(equation, t, h)(bits, gradient=gradient)


class PathSearch:
    """Every maximiser lies in one of `cells`, in the undecided `origin`, or at u = 0 if `may_rest`.

    A second call, for more bits or for the gradient, goes on from where the first one stopped.
    """

    def __init__(self, equation: Equation, t: Fraction, h: Sequence[Fraction]) -> None:
        self.branch, self.t = Branch(equation, h), t
        self.cells: list[Cell] = []
        self.origin: start.Origin | None = None
        self.may_rest, self.lost = True, 0
        axes = self.branch.axes
        if t * self.branch.coefficient and axes and all(axis.prior.law.moment(2) for axis in axes):
            with precision(64):
                self.floor = floor(self.branch, t)
                if self.floor > 0 or not start.is_quiet(self.branch, t):
                    found = sieve(self.branch, t, float(self.floor))
                    self.origin, self.cells = found or (start.whole(self.branch, t), [])

    def __call__(self, bits: int, *, gradient: bool) -> Maximum:
        self.deadline = thread_time() + MAX_SECONDS * max(1, bits / 333) ** 2
        with precision(bits + 64):
            self._narrow_origin(_ROUGH)
            if len(self.cells) == 1 and self.may_rest and bits < _CHEAP:
                self.lost = max(self.lost, _GUARD)  # near a jump the value is a difference
            elif len(self.cells) + self.may_rest > 1 and bits > _ROUGH:
                self._narrow(_ROUGH // 2)
                self.lost = max(self.lost, min(_missing([self._compare(_ROUGH)], _ROUGH + _GUARD), 16) - _GUARD)
            while True:
                working = bits + self.lost + 2
                self._narrow_origin(working)
                self._narrow(working if gradient else working // 2 + 4)
                value = self._compare(working)
                with precision(working + 32):
                    regions = self._regions() if gradient else self._rough_regions()
                missing = _missing([value, *(regions[0].z if gradient else ())], bits)
                is_done = missing <= 0 and not (gradient and len(regions) > 1)
                if is_done or self._is_spent() or self.lost > self._most_lost(bits):
                    return Maximum(value, regions)
                self.lost += missing + _GUARD if 0 < missing < bits - 4 else max(64, self.lost)

    def _is_spent(self) -> bool:
        return thread_time() > self.deadline

    def _most_lost(self, bits: int) -> int:
        """Data of n bits seldom come nearer than 2^−n to a threshold or a tie without being on it."""
        data = [self.t, self.branch.coefficient]
        for axis in self.branch.axes:
            data += [
                axis.field,
                axis.weight.square,
                axis.prior.mean,
                axis.prior.law.moment(2),
                axis.prior.law.moment(3),
            ]
        return 200 + 2 * bits + 4 * max(max(each.numerator, each.denominator).bit_length() for each in data)

    def _narrow_origin(self, goal: int) -> None:
        """Cut the origin until the objective is monotone on it, or x is below about 2^−goal."""
        while origin := self.origin:
            with precision(origin.bits + 32):
                if trend := start.trend(self.branch, origin, self.t):
                    self.origin, self.may_rest = None, trend < 0
                elif self.floor > (origin.high - 2 * origin.stride).exp():
                    self.cells += start.above(self.branch, origin, self.floor)
                    self.origin, self.may_rest = None, False
                elif origin.depth > 2 * goal or self._is_spent():
                    return
                elif self.branch.null_degree != 2 or not self._expand(origin):
                    self.origin, cells = start.cut(self.branch, origin)
                    self.cells += cells

    def _expand(self, origin: start.Origin) -> bool:
        """Shorten the origin or replace it with cells, if its expansion in √u allows that."""
        onset = Onset(self.branch, origin, self.t)
        if shorter := onset.shorter():
            self.origin = shorter
        elif (cells := onset.cells()) is not None:
            self.cells += cells
            self.origin, self.may_rest = None, not onset.excess > 0
        return self.origin is not origin

    def _narrow(self, goal: int) -> None:
        """Drop or shrink every cell until its width is below 2^−goal, and join those that touch."""
        waiting, done = self.cells[:], []
        for cell in progress(_drained(waiting), "isolating maxima"):
            if cell.accuracy >= goal or self._is_spent():
                done.append(cell)
            else:
                waiting += self._step(cell, goal)
        self.cells = _joined(done)

    def _step(self, cell: Cell, goal: int) -> list[Cell]:
        """The parts of the cell that may hold a local maximum, after one evaluation of each prior."""
        # Newton's method doubles the bits, and the middle of a cell has more of them than its width proves.
        goal = max(goal, _GUESSED) if cell.guess else goal
        aim = _GUESSED if cell.guess else max(20, min(goal, 3 * int(cell.accuracy), 2 * int(cell.accuracy) + 32))
        aim = aim if aim >= goal else min(aim, max(_GUESSED, goal // 2 + 8))  # the last step needs no more
        bits = aim + cell.flatness * 5 // 4 + _GUARD
        with precision(bits + 48):
            log_t, survey = ball(self.t).log(), self.branch.survey(cell, bits)
            parts = _rising(survey, log_t)
            if parts and not survey.slope > 0 and cell.accuracy >= 0 and not cell.guess:
                survey.bend()
                parts = _rising(survey, log_t)
            while len(parts) == 1 and survey.is_free and survey.cell.accuracy + 3 < parts[0].accuracy < min(goal, bits):
                survey.cover(parts[0])
                parts = _rising(survey, log_t)
            is_stuck = len(parts) == 1 and parts[0].accuracy <= cell.accuracy and not cell.guess
            if is_stuck and parts[0].flatness < cell.flatness + 16:  # otherwise more bits may be all that it needs
                low, high = parts[0].low, parts[0].high
                middle = ((low + high) / 2).mid()
                return [survey.part(low, middle), survey.part(middle, high)]
            return parts

    def _compare(self, bits: int) -> arb:
        """Enclose f, and drop what cannot hold the global maximum."""
        with precision(bits + _GUARD):
            t = ball(self.t)
            values = [self.branch.value(cell, t) for cell in progress(self.cells, "evaluating maxima")]
            if self.may_rest:
                values.append(self._resting_value(t))
            # Each ball holds a value of the objective, so its lower end is a lower bound of f.
            least = max((value.lower() for value in values if value.is_finite()), default=ZERO)
            if self.may_rest and values[-1] < least:
                self.origin, self.may_rest = None, False
            self.cells = [cell for cell, value in zip(self.cells, values, strict=False) if not value < least]
            return reduce(arb.max, (value for value in values if not value < least))

    def _resting_value(self, t: arb) -> arb:
        """The objective at u = 0. At a crossing in the origin it is at most ψ(h) + u."""
        value = self.branch.potential([ZERO] * len(self.branch.axes))
        if not self.branch.axes:
            return value + t * ball(self.branch.coefficient)
        return value + ZERO.union(self.origin.high.exp()) if self.origin else value

    def _regions(self) -> tuple[Region, ...]:
        boxes = [cell.stretches for cell in self.cells]
        if self.origin:
            boxes.append(self.origin.stretches)
        elif self.may_rest:
            boxes.append(tuple(Stretch(ZERO, ZERO, axis.weight.ball() * axis.start()) for axis in self.branch.axes))
        return tuple(map(self.branch.region, boxes))

    def _rough_regions(self) -> tuple[Region, ...]:
        with precision(_ROUGH):
            return self._regions()


def _drained(stack: list[Cell]) -> Iterator[Cell]:
    while stack:
        yield stack.pop()


def _rising(survey: Survey, log_t: arb) -> list[Cell]:
    """Where t(s) may cross t upwards, which is where the objective may have a local maximum."""
    return [] if survey.slope < 0 else [survey.part(low, high) for low, high in survey.crossings(log_t)]


def _missing(values: Sequence[arb], bits: int) -> int:
    return bits - min(min(bits, max(0, value.rel_accuracy_bits())) for value in values)


def _joined(cells: list[Cell]) -> list[Cell]:
    joined: list[Cell] = []
    for cell in sorted(cells, key=lambda each: each.low):
        if not joined or cell.low > joined[-1].high:
            joined.append(cell)
            continue
        last = joined[-1]
        with precision(64 + max(cell.high.bits(), last.low.bits())):
            pairs = zip(last.stretches, cell.stretches, strict=True)
            stretches = tuple(Stretch(min(a.low, b.low), max(a.high, b.high), a.z.union(b.z)) for a, b in pairs)
        joined[-1] = Cell(last.low, max(last.high, cell.high), stretches, max(last.flatness, cell.flatness))
    return joined
