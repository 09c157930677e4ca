"""The nonlinearity H(p) of the equation ∂f/∂t = H(∇f): a polynomial with nonnegative coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from hjsym.numeric.exact import spell

MAX_DIMENSION = 10
MAX_GENERAL_DIMENSION = 6  # unless the search reduces to one dimension

Powers = tuple[int, ...]


@dataclass(frozen=True)
class Hamiltonian:
    """Σ coefficient · Π pᵢ^powerᵢ. Nonnegative coefficients give (4.1) and ∇H ≥ 0 on the orthant."""

    dimension: int
    terms: tuple[tuple[Powers, Fraction], ...]

    @classmethod
    def product(cls, dimension: int) -> Self:
        """H(p) = p₁⋯p_d, as in (4.6)."""
        return cls(dimension, (((1,) * dimension, Fraction(1)),))

    @property
    def is_product(self) -> bool:
        return self == self.product(self.dimension)

    def __call__(self, p: Sequence[Any], number: Callable[[Fraction], Any] = float) -> Any:
        """H(p) in the arithmetic of p, where `number` converts a coefficient: `float` for arrays, `ball` for balls."""
        total = number(Fraction(0))
        for powers, coefficient in self.terms:
            term = number(coefficient)
            for entry, power in zip(p, powers, strict=True):
                for _ in range(power):  # a power of a ball around 0 would be nan
                    term = term * entry
            total = total + term
        return total

    @cached_property
    def partials(self) -> tuple["Hamiltonian", ...]:
        """∂H/∂pᵢ for each i."""
        return tuple(
            Hamiltonian(
                self.dimension,
                tuple(((*k[:i], k[i] - 1, *k[i + 1 :]), k[i] * c) for k, c in self.terms if k[i]),
            )
            for i in range(self.dimension)
        )

    def __str__(self) -> str:
        def term(powers: Powers, coefficient: Fraction) -> str:
            factors = [f"p{i}" + f"^{power}" * (power > 1) for i, power in enumerate(powers, 1) if power]
            return "*".join(factors if coefficient == 1 and factors else [spell(coefficient), *factors])

        return " + ".join(term(*item) for item in self.terms) or "0"
