"""Whether a model allows a system. Each answer is exact, and what cannot be shown is not allowed."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from hjsym.errors import InputError
from hjsym.evaluator.array_arithmetic import Balls, rational_ball
from hjsym.evaluator.comparison import Comparison, Sides
from hjsym.evaluator.products import conforming, joint_law
from hjsym.evaluator.scalar_domain import ScalarDomain, Vector
from hjsym.evaluator.system import System, dimensions_at, point_of
from hjsym.evaluator.unknown_functions import meets_assumptions
from hjsym.model import Model
from hjsym.model.symbols import capital

_NUDGE = rational_ball(Fraction(1, 2**64))


class Admission:
    """It works at the caller's precision, and charges `arithmetic`."""

    def __init__(self, model: Model, arithmetic: Balls) -> None:
        self.model, self.arithmetic = model, arithmetic
        self._answers: dict[Any, bool] = {}

    @cached_property
    def on_prior(self) -> list[Comparison]:
        return [Comparison(claim, self.model) for claim in self.model.assume if self.model.signals_in(claim)]

    def allows(self, system: System) -> bool:
        return (
            self.dimensions(system.values) is not None
            and all(len(rows[0]) == system.entries(signal) for signal, rows in system.atoms.items())
            and min(system.weights) > 0
            and sum(system.weights) == 1
            and self.allows_functions(system.functions)
            and self.allows_scalars(system.values, system.functions)
            and self._conforms(system)
            and all(self.holds(assumption, system) for assumption in self.on_prior)
        )

    def dimensions(self, values: Mapping[str, Fraction]) -> dict[str, int] | None:
        return dimensions_at(self.model, values)

    def _conforms(self, system: System) -> bool:
        signals = [*self.model.signals]
        try:
            return not self.model.independent or joint_law(system, signals) == joint_law(conforming(system), signals)
        except InputError:
            return False

    def allows_functions(self, functions: Mapping[str, Vector]) -> bool:
        if not self.model.functions:
            return True
        if not functions.keys() >= self.model.functions:
            return False
        key = tuple((name, functions[name]) for name in self.model.functions)
        if key not in self._answers:
            self._answers[key] = meets_assumptions(self.model, functions)
        return self._answers[key]

    def may_vanish(self, name: str) -> bool:
        return name in self.model.parameters and name not in self.model.prior_parameters

    def on_boundary(self, values: Mapping[str, Fraction]) -> list[str]:
        """The positive parameters that are 0."""
        return [name for name in self.model.parameters if name not in self.model.real and not values[name]]

    def allows_scalars(self, values: Mapping[str, Fraction], functions: Mapping[str, Vector]) -> bool:
        """A positive parameter may be 0 if the domain comes right up to that point: a failure persists beside it."""
        own = {name: value for name, value in values.items() if name in self.model.roles}
        key = (*map(Fraction.as_integer_ratio, own.values()), *(functions[name] for name in self.model.functions))
        if key not in self._answers:
            self.arithmetic.charge(20 * len(own))
            domain, point, zeros = ScalarDomain(self.model, functions), point_of(own), self.on_boundary(own)
            self._answers[key] = (
                all(map(self.may_vanish, zeros))
                and domain.holds_between(point, {**point, **dict.fromkeys(zeros, _NUDGE)})
                and (not zeros or domain.holds(point, closed=True))
            )
        return self._answers[key]

    def holds(self, assumption: Comparison, system: System) -> bool:
        """Whether the prior meets one of `on_prior`."""
        names = (name for name in system.values if name in assumption.names or self.model.roles.get(name) == "size")
        atoms = {x: rows for x, rows in system.atoms.items() if not assumption.names.isdisjoint((x, capital(x)))}
        key = (assumption, replace(system, atoms=atoms, values={name: system.values[name] for name in names}).key)
        if key not in self._answers:
            try:
                excess = Sides(assumption, system, self.arithmetic, 0).excess().flat
                self._answers[key] = all(entry < 0 if assumption.is_strict else entry <= 0 for entry in excess)
            except InputError:
                self._answers[key] = False
        return self._answers[key]
