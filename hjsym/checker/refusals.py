"""Where the checker stops. Everything here can only refuse, so no proof rests on it."""

from fractions import Fraction

from .document import Rejected

MAX_FACTORS = 128
MAX_TERMS = 400_000
MAX_COEFFICIENT_PAIRS = 50_000
MAX_COEFFICIENT_BITS = 12_000
MAX_SPELLING = 1_000_000


class Unsupported(Rejected):
    """A formula that may have a value, but that the rules do not cover."""


class Meaningless(Rejected):
    """A formula that has a value nowhere."""


class TooLarge(Rejected):
    """A computation past a limit."""


def limit_terms(count: int) -> None:
    if count > MAX_TERMS:
        raise TooLarge(f"this takes over {MAX_TERMS} terms in one step; lower its order or its powers")


def limit_factors(count: int) -> None:
    if count > MAX_FACTORS:
        raise TooLarge(f"a term has over {MAX_FACTORS} factors; use a smaller power")


def limit_pairs(count: int) -> None:
    if count > MAX_COEFFICIENT_PAIRS:
        raise TooLarge(f"a coefficient expands to over {MAX_COEFFICIENT_PAIRS} terms; use a smaller power")


def limit_spelling(arguments: object) -> None:
    """A function's arguments are part of its name, which can double with each function around it."""
    if len(repr(arguments)) > MAX_SPELLING:
        raise TooLarge("its functions are nested too deeply, or their arguments are too long; use fewer")


def limit_bits(number: int | Fraction, exponent: int = 1) -> None:
    if ((abs(number.numerator) | number.denominator).bit_length() - 1) * exponent > MAX_COEFFICIENT_BITS:
        raise TooLarge(f"a coefficient has over {MAX_COEFFICIENT_BITS} bits; use a smaller power")
