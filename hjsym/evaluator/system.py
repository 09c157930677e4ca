"""A model with everything chosen: a joint prior on finitely many atoms, the sizes and the parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

from hjsym.model import Model

Vector: TypeAlias = tuple[Fraction, ...]


@dataclass(frozen=True)
class System:
    """The k-th atom has probability `weights[k]`, and in it the signal x is `atoms["x"][k]`.

    `values` holds each parameter, each real constant and each size that the model does not define by a formula.
    An unknown function is a polynomial in its first argument + 2·its second + …, with coefficients from degree 0 up.
    """

    model: Model
    weights: Vector
    atoms: Mapping[str, tuple[Vector, ...]]
    values: Mapping[str, Fraction]
    functions: Mapping[str, Vector] = field(default_factory=dict)

    def dimensions(self) -> dict[str, int]:
        return {size: len(self.atoms[signal][0]) for signal, size in self.model.signals.items()}
