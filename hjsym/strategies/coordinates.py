"""Strategies for t and h, and for the shorter numbers that a failing example may shrink to."""

from fractions import Fraction
from functools import lru_cache
from math import ceil, floor, log10

from hypothesis import strategies as st

from hjsym.equation.hamiltonian import MAX_DIMENSION
from hjsym.numeric.exact import Typed, positive, whole

Coordinates = tuple[Fraction, ...]

TINY = st.integers(1, 12).map(lambda power: Fraction(1, 10**power))

_ROUND = list(dict.fromkeys(Fraction(top, bottom) for bottom in range(1, 9) for top in range(bottom + 1)))
_SHARES = st.one_of(
    st.sampled_from(_ROUND[:2]),
    st.sampled_from(_ROUND),
    TINY,
    st.integers(0, 10_000).map(lambda k: Fraction(k, 10_000)),
)
_FLOAT_DIGITS = 18


def times(most: Typed = 2) -> st.SearchStrategy[Fraction]:
    """Numbers from 0 to `most`: the two ends, round values, values just above 0, and all the rest."""
    end = positive(most, name="most")
    return _SHARES.map(lambda share: end * share)


def points(dimension: int = 2, box: Typed = 2) -> st.SearchStrategy[Coordinates]:
    """Points h of [0, box]^dimension, often on or next to a face."""
    return st.tuples(*[times(positive(box, name="box"))] * read_dimension(dimension))


@lru_cache(maxsize=16)
def roundings(point: Coordinates, box: float) -> st.SearchStrategy[Coordinates]:
    """`point` with some of its entries rounded to decimals in [0, box]. It shrinks to fewer digits, and then to 0."""
    ladders = [_decimals(entry, box) for entry in point]

    def rounded(rungs: bytes) -> Coordinates:
        return tuple(ladder[min(rung, len(ladder) - 1)] for rung, ladder in zip(rungs, ladders, strict=True))

    # Bytes are drawn evenly and most lie past the end of a ladder, so that entries start with all their digits.
    return st.binary(min_size=len(point), max_size=len(point)).map(rounded)


def _decimals(value: Fraction, box: float) -> list[Fraction]:
    """From 0 to `value` itself: for each decimal place, its unit and the value rounded down and up to it."""
    ladder = [Fraction(0)]
    for power in range(floor(log10(box)), floor(log10(box)) - _FLOAT_DIGITS, -1):
        unit = Fraction(10) ** power
        ladder += [unit, unit * floor(value / unit), unit * ceil(value / unit)]
    allowed = [rung for rung in dict.fromkeys([*ladder, value]) if rung <= box or rung <= value]
    return allowed[: allowed.index(value) + 1]


def read_dimension(dimension: int) -> int:
    return whole(dimension, name="dimension", most=MAX_DIMENSION)
