"""Where the calculus stops. These checks can only refuse, so no proof rests on them."""

from fractions import Fraction
from math import comb

from hjsym.errors import HjsymError, LimitError, Span

MAX_FACTORS = 128
MAX_TERMS = 200_000
MAX_DERIVED = 60_000
MAX_NOISE_DEGREE = 16
MAX_COEFFICIENT_PAIRS = 50_000
MAX_COEFFICIENT_BITS = 12_000


class Outside(HjsymError):
    """A valid expression that the calculus cannot handle. It says nothing about whether a claim is true."""

    def __init__(self, reason: str, span: Span | None = None) -> None:
        super().__init__(reason, span)
        self.reason, self.span = reason, span

    def __str__(self) -> str:
        return self.reason


def terms(count: int) -> None:
    if count > MAX_TERMS:
        raise LimitError(f"this takes over {MAX_TERMS} terms in one step; lower its order or its powers")


def power(length: int, exponent: int) -> None:
    """For a power of a sum of `length` terms, the products that are made times their length."""
    if exponent > 1:
        terms(length * comb(length + exponent - 1, length) * exponent)


def factors(count: int) -> None:
    if count > MAX_FACTORS:
        raise LimitError(f"a term has over {MAX_FACTORS} factors; use a smaller power")


def noise_degree(count: int) -> None:
    if count > MAX_NOISE_DEGREE:
        raise LimitError(f"a bracket meets over {MAX_NOISE_DEGREE} factors of noise; lower its power")


def growth(before: int, after: int, steps_left: int) -> None:
    """The growth in one derivative foretells the size of the result, so that a refusal comes before the work."""
    if after > 100 and after * (after / before) ** steps_left > MAX_DERIVED:
        raise LimitError(f"this derivative has over {MAX_DERIVED} terms; lower its order")


def coefficient_pairs(count: int) -> None:
    if count > MAX_COEFFICIENT_PAIRS:
        raise LimitError(f"a coefficient expands to over {MAX_COEFFICIENT_PAIRS} terms; use a smaller power")


def bits(number: int | Fraction, exponent: int = 1) -> None:
    if ((abs(number.numerator) | number.denominator).bit_length() - 1) * exponent > MAX_COEFFICIENT_BITS:
        raise LimitError(f"a coefficient has over {MAX_COEFFICIENT_BITS} bits; use a smaller power")
