"""A model with everything chosen: a joint prior on finitely many atoms, the sizes and the parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain
from math import prod

from hjsym.evaluator.array_arithmetic import Undefined, rational_ball
from hjsym.evaluator.scalar_domain import Point, ScalarDomain, Vector
from hjsym.model import Model

__all__ = ["System", "Vector", "dimensions_at", "point_of"]


@dataclass(frozen=True)
class System:
    """The k-th atom has probability `weights[k]`, and in it the signal x has the entries `atoms["x"][k]`, row by row.

    `values` holds each parameter, each real constant, each size that the model does not define by a formula, and
    any symbolic number of replicas. An unknown or arbitrary function is a polynomial, with coefficients from degree 0
    up, in u = the first entry of its arguments + 2·the second + ….
    """

    model: Model
    weights: Vector
    atoms: Mapping[str, tuple[Vector, ...]]
    values: Mapping[str, Fraction]
    functions: Mapping[str, Vector] = field(default_factory=dict)

    def dimensions(self) -> dict[str, int]:
        if (found := dimensions_at(self.model, self.values)) is None:
            raise Undefined("a dimension is not a whole number, or is too large")
        return found

    def entries(self, signal: str) -> int:
        """How many numbers a signal has at these sizes."""
        return prod(map(self.dimensions().__getitem__, self.model.signal_shapes[signal]))

    @cached_property
    def key(self) -> tuple[int, ...]:
        """Equal for equal systems of one search. Whole numbers hash far faster than fractions."""
        rows = (self.weights, *chain(*self.atoms.values()), self.values.values(), *self.functions.values())
        return tuple(part for row in rows for part in (len(row), *chain(*map(Fraction.as_integer_ratio, row))))


def point_of(values: Mapping[str, Fraction]) -> Point:
    return {name: rational_ball(value) for name, value in values.items()}


def dimensions_at(model: Model, values: Mapping[str, Fraction]) -> dict[str, int] | None:
    """The dimensions that these values give, if each is a whole number."""
    sizes = ((name, *value.as_integer_ratio()) for name, value in values.items() if model.roles.get(name) == "size")
    return _dimensions(model, tuple(sizes))


@lru_cache(maxsize=256)
def _dimensions(model: Model, sizes: tuple[tuple[str, int, int], ...]) -> dict[str, int] | None:
    return ScalarDomain(model, {}).dimensions(point_of({name: Fraction(top, bottom) for name, top, bottom in sizes}))
