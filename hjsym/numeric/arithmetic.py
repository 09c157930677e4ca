"""What a kind of number must supply before a formula can be evaluated in it."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple


class Arithmetic(NamedTuple):
    """Values bring their own + − × ÷; this supplies the rest.

    `functions` is keyed by the parser's names and "abs". `power` gets the exponent as a Fraction where it is
    constant, so that a square stays a square; any other power goes through exp and log.
    """

    number: Callable[[Fraction], Any]
    power: Callable[[Any, Fraction], Any]
    functions: Mapping[str, Callable[..., Any]]
