"""f and its maximiser at one time, to any accuracy: locate the maximiser once, then refine it by Newton's method."""

from fractions import Fraction
from functools import reduce
from math import ceil, log2, log10

from flint import arb

from hjsym.equation.maximum import Maximum, Region
from hjsym.numeric.balls import ball, plus_or_minus, precision
from hjsym.numeric.matrices import midpoints, near_factor, norm, times
from hjsym.priors.vector.vector_prior import check_digits, missing_bits
from hjsym.solvers.budget import Budget
from hjsym.solvers.matrix.basin import Basin, Fixed
from hjsym.solvers.matrix.evolution import Evolution
from hjsym.solvers.matrix.locating import BASIN_BITS, Located, locate
from hjsym.solvers.matrix.reduction import Reduction
from hjsym.solvers.matrix.riccati import gaussian_overlap

SECONDS = 40.0
"""Of CPU time, after which the search for other maxima stops with what it has proved."""

_SEARCH_BITS = 128
_GUARD_BITS = 40
_NEWTON_BITS = 30  # what a step gains at least, since the Hessian comes from float64
_CALLER_BITS = 8  # the most that are asked for beyond the user's digits
_SPARE_BITS = 2
_BITS_PER_ROW = 2  # what eliminations in balls may lose
_ATTEMPTS = 4


def _ball(t: Fraction | arb) -> arb:
    return ball(t) if isinstance(t, Fraction) else t


def size_bits(reduction: Reduction, t: arb) -> int:
    """What subtractions cost where the fields are large."""
    with precision(_SEARCH_BITS):
        evolution = Evolution(reduction, t)
        tops = evolution.tops
        fields = (field + evolution.pull(i, tops[i - 1]) for i, field in enumerate(evolution.fields))
        size = sum((norm(field) * norm(top) for field, top in zip(fields, tops, strict=True)), arb(1))
        return ceil(float(size.log() / arb(2).log()))


def refined(basin: Basin, t: Fraction | arb, bits: int) -> Basin:
    """A basin whose step gives the same fixed point to about 2^−bits; the old one if Newton's method fails."""
    reduction = basin.evolution.reduction
    for _ in range(2 + bits // _NEWTON_BITS):
        with precision(bits + _GUARD_BITS + 2 * size_bits(reduction, basin.evolution.t)):
            q = basin.fixed().overlaps[-1]
            blur = norm(q - midpoints(q))
            # Where the old step knew q to n bits, the new one can know it to 2n.
            reached = min(bits, _NEWTON_BITS + 3 * ceil(-log2(max(float(blur), 1e-300))) // 2) if blur < 1 else bits
            evolution = Evolution(reduction, _ball(t))
            factor = near_factor(midpoints(q), blur.max(arb(2) ** -(bits + _GUARD_BITS)) / 8)
            better = Basin(evolution, evolution.enclose(times(factor, factor.T), 2, reached))
            if not better.distance(q) < better.radius:
                break
            basin, q = better, better.fixed().overlaps[-1]
            if reached == bits and norm(q - midpoints(q)) < 4 * _noise(basin):
                break
    return basin


def _noise(basin: Basin) -> arb:
    """The part of the fixed point's radius that comes from the integrals, which no further step would lower."""
    image = basin.step.image
    return len(image) * norm(image - midpoints(image)) / (1 - basin.contraction) + arb(2) ** -10_000


class MaximumSearch:
    """See `Search`. If f `may_vanish`, a ball around 0 that has twice the bits in absolute terms will do."""

    def __init__(self, reduction: Reduction, t: Fraction | arb, *, may_vanish: bool) -> None:
        self.reduction, self.t, self.may_vanish = reduction, t, may_vanish
        with precision(_SEARCH_BITS):
            self.scale = size_bits(reduction, _ball(t))
        self.accuracy = 0  # the absolute bits that `found` was asked for
        self.found: list[Fixed] = []
        self.basins: list[Basin] = []

    def __call__(self, bits: int, *, gradient: bool) -> Maximum:
        if not self.found:
            self._start(bits)
        for attempt in range(_ATTEMPTS + 1):
            with precision(max(bits, self.accuracy) + _GUARD_BITS + 2 * self.scale):
                value = self.reduction.value(reduce(arb.max, (each.value for each in self.found)))
                points = [self.reduction.overlaps(each.overlaps) for each in self.found]
                missing = self._missing([value], bits)
                if gradient:
                    missing = max(missing, self._missing(points[0], bits) if len(points) == 1 else bits)
            if not missing or attempt == _ATTEMPTS or not self._improve(self.accuracy + missing + _SPARE_BITS):
                break
        return Maximum(value, tuple(Region(tuple(z), ()) for z in points))

    def _missing(self, numbers: list[arb], bits: int) -> int:
        is_zero = self.may_vanish and all(number.abs_upper() < arb(4) ** -bits for number in numbers)
        return 0 if is_zero else missing_bits(numbers, bits)

    def _start(self, bits: int) -> None:
        for axis in self.reduction.axes:
            check_digits(int((bits - _CALLER_BITS) * log10(2)), axis.channel)
        if self.reduction.is_gaussian:
            self._improve(bits)
            return
        with precision(_SEARCH_BITS + 2 * self.scale):
            evolution = Evolution(self.reduction, _ball(self.t))
            located = locate(evolution, Budget(SECONDS))
            self.basins, self.accuracy = located.basins, BASIN_BITS
            self.found = [basin.fixed() for basin in self.basins] or [_unresolved(evolution, located)]

    def _improve(self, accuracy: int) -> bool:
        """False if that is out of reach."""
        if self.reduction.is_gaussian:
            rank = len(self.reduction.coupling)
            with precision(2 * (accuracy + _GUARD_BITS + 2 * self.scale) + _BITS_PER_ROW * rank):
                self.accuracy, self.found = accuracy, [_closed_form(Evolution(self.reduction, _ball(self.t)))]
            return True
        accuracy = min(accuracy, *(channel.most_bits for channel, *_ in self.reduction.axes))
        if not self.basins or accuracy <= self.accuracy:
            return False
        self.accuracy, self.basins = accuracy, [refined(basin, self.t, accuracy) for basin in self.basins]
        with precision(accuracy + _GUARD_BITS + 2 * self.scale):
            found = [basin.fixed() for basin in self.basins]
        kept = [i for i, each in enumerate(found) if not any(each.value < other.value for other in found)]
        self.basins, self.found = [self.basins[i] for i in kept], [found[i] for i in kept]
        return True


def _closed_form(evolution: Evolution) -> Fixed:
    step = evolution.enclose(gaussian_overlap(evolution), 1, 0)
    return Fixed(step.overlaps, step.value)


def _unresolved(evolution: Evolution, located: Located) -> Fixed:
    """All that order tells of the maximisers."""
    first = evolution.tops[0]
    ends = [(0 * first, first), (located.low, located.high)][-len(evolution.channels) :]
    return Fixed([(low + high) / 2 + plus_or_minus(norm(high - low) / 2) for low, high in ends], located.value)
