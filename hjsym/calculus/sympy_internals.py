"""Every use of sympy's private constructors. They skip its evaluation and sorting, which cost thirty times the rest.

tests/calculus/test_sympy_internals.py compares each with the public way to the same expression.
"""

from collections.abc import Sequence
from functools import cmp_to_key
from typing import Any

import sympy

LONG_SUM = 500

unevaluated = sympy.Basic.__new__
"""`unevaluated(kind, *arguments)` is `kind(*arguments)`, where that has nothing to simplify."""
in_sum_order = cmp_to_key(sympy.Basic.compare)
"""The key by which sympy sorts the terms of a sum."""


class Add(sympy.Add):  # type: ignore[misc]
    """A long sum, equal to sympy's and hashed by the same name. Sympy sorts a sum for print in quadratic memory."""

    __slots__ = ()
    __hash__ = sympy.Add.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, sympy.Add) and bool(self.args == other.args)

    def as_ordered_terms(self, order: str | None = None, data: bool = False) -> Any:
        return super().as_ordered_terms(order, data) if data else list(self.args)


def sorted_sum(terms: Sequence[Any]) -> Any:
    """The sum of terms that are unlike and already in sympy's order."""
    return (Add if len(terms) > LONG_SUM else sympy.Add)._from_args(terms, True)


def sorted_product(*factors: Any) -> Any:
    """The product of commuting factors that are unlike and already in sympy's order."""
    if len(factors) == 1:
        return factors[0]
    product = unevaluated(sympy.Mul, *factors)
    product.is_commutative = True
    return product
