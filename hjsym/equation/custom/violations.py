"""Points that show a user's ψ to be undefined, decreasing, not convex or not Lipschitz, or to fail (4.4)."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from random import Random
from typing import TypeAlias

from flint import arb

from hjsym.errors import InputError
from hjsym.numeric.balls import ball, precision
from hjsym.numeric.exact import spell

Point: TypeAlias = tuple[Fraction, ...]

_BITS = 192
_DRAWS = 12  # at each scale
_RULE = "ψ must be convex, nondecreasing and Lipschitz for h ≥ 0"
_SCALES = [Fraction(10) ** k for k in (0, 1, -1, 0, 2, -2, 3, -3, 4, -5, 6, -8, 9, 12)]


class PsiProbe:
    """Compares values of ψ, given on balls, at a fixed list of points. A comparison counts only if it is certain."""

    def __init__(
        self,
        psi: Callable[[Sequence[arb]], arb],
        dimension: int,
        marks: Sequence[Fraction] = (),
        reach: int | None = None,
    ) -> None:
        """`marks` are numbers near which ψ may turn, such as a formula's constants. ψ is not asked beyond `reach`."""
        self.psi, self.dimension = psi, dimension
        self.scales = _SCALES + [abs(mark) for mark in marks if mark]
        self.far = (Fraction(10) ** 300, Fraction(10) ** 600)
        if reach is not None:
            self.scales = [scale for scale in self.scales if scale <= max(1, reach / 4)]
            self.far = (min(Fraction(reach, 4), Fraction(10**6)), Fraction(reach, 2))
        self.value = cache(self._value)

    def _value(self, point: Point) -> arb:
        value = self.psi(list(map(ball, point)))
        if not value.is_finite():
            raise InputError(f"ψ has no finite real value at h = {_written(point)}; {_RULE}, so rewrite it there")
        return value

    def check_corners(self) -> None:
        with precision(_BITS):
            for point in product(map(Fraction, (0, 1)), repeat=self.dimension):
                self.value(point)

    def check_shape(self, draws: int = _DRAWS) -> None:
        with precision(_BITS):
            for point, step in self._samples(draws):
                moves = [_along(axis, entry, self.dimension) for axis, entry in enumerate(step)]
                for later in (_moved(point, tuple(map(abs, move))) for move in moves):
                    if self.value(later) < self.value(point):
                        raise InputError(f"ψ decreases: {self._at(point)} but {self._at(later)}; {_RULE}")
                for move in [*moves, step]:
                    middle, end = _moved(point, move), _moved(_moved(point, move), move)
                    if min(end) >= 0 and 2 * self.value(middle) > self.value(point) + self.value(end):
                        ends = f"{self._at(point)} and {self._at(end)}"
                        raise InputError(f"ψ is not convex: {self._at(middle)} is above the mean of {ends}; {_RULE}")

    def far_slopes(self) -> list[arb]:
        """The slope along each axis very far out, which must have stopped growing there."""
        slopes = []
        with precision(2400):
            for axis in range(self.dimension):
                near, far = (self._secant(axis, start) for start in self.far)
                if far > near * arb("1.01") or far > 10**300:
                    growth = ", ".join(self._secant(axis, Fraction(10) ** k).str(5, radius=False) for k in (1, 2, 3))
                    place = f"its slope along h{axis + 1} is {growth} at 10, 100, 1000 and grows without bound"
                    raise InputError(f"ψ is not Lipschitz: {place}; {_RULE}")
                slopes.append(far)
        return slopes

    def _secant(self, axis: int, start: Fraction) -> arb:
        near, far = (self.psi(list(map(ball, _along(axis, k * start, self.dimension)))) for k in (1, 2))
        slope = (far - near) / ball(start)
        return slope if slope.is_finite() and slope < 10**300 else arb.pos_inf()

    def mixed_difference(self) -> str | None:
        """A place where the mixed difference of (4.4) is negative."""
        with precision(_BITS):
            for (point, step), (i, j) in product(self._samples(), combinations(range(self.dimension), 2)):
                across, up = (_along(axis, abs(step[0]), self.dimension) for axis in (i, j))
                corners = point, _moved(_moved(point, across), up), _moved(point, across), _moved(point, up)
                a, b, c, d = map(self.value, corners)
                if a + b < c + d:
                    return f"at h = {_written(point)} with λ = {spell(abs(step[0]))}, i = {i + 1} and j = {j + 1}"
        return None

    def _samples(self, draws: int = _DRAWS) -> Iterator[tuple[Point, Point]]:
        """Points and steps, the simplest first."""
        random, axes = Random(0), range(self.dimension)
        yield (Fraction(0),) * self.dimension, (Fraction(1),) * self.dimension
        for scale, _ in product(self.scales, range(draws)):
            length = scale / random.choice((1, 4, 20))
            point = tuple(scale * Fraction(random.choice((0, random.randrange(20))), 10) for _ in axes)
            yield point, tuple(length * Fraction(random.choice((-2, -1, 1, 2)), 2) for _ in axes)

    def _at(self, point: Point) -> str:
        return f"ψ{_written(point)} = {self.value(point).str(12, radius=False)}"


def _along(axis: int, length: Fraction, dimension: int) -> Point:
    return tuple(length * (axis == other) for other in range(dimension))


def _moved(point: Point, step: Point) -> Point:
    return tuple(a + b for a, b in zip(point, step, strict=True))


def _written(point: Point) -> str:
    return f"({', '.join(map(spell, point))})"
