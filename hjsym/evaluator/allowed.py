"""Whether a model allows a system. Each answer is exact, and what cannot be shown is not allowed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from flint import fmpq

from hjsym.errors import InputError
from hjsym.evaluator.arithmetic import Balls
from hjsym.evaluator.comparison import Comparison, Sides
from hjsym.evaluator.compiled import Formula
from hjsym.evaluator.disorder import Disorder
from hjsym.evaluator.system import System
from hjsym.model.model import Model, names_in
from hjsym.syntax.scalars import rational
from hjsym.syntax.tree import Node

MAX_DIMENSION = 4096

_NUDGE = Fraction(1, 2**64)


class Admission:
    """It works at the caller's precision, and charges `arithmetic`."""

    def __init__(self, model: Model, arithmetic: Balls) -> None:
        self.model, self.arithmetic = model, arithmetic
        self.formula = Formula([], model)
        assumptions = [Comparison(claim, model) for claim in model.assume]
        self.on_prior = [assumption for assumption in assumptions if self.signals_in(assumption.claim)]
        self._on_scalars = [assumption for assumption in assumptions if assumption not in self.on_prior]
        self._dimensions: dict[Any, dict[str, int] | None] = {}
        self._allowed: dict[Any, bool] = {}

    def signals_in(self, node: Node) -> set[str]:
        return {self.model.truths.get(name, name) for name in names_in(node)} & self.model.signals.keys()

    def allows(self, system: System) -> bool:
        return (
            system.dimensions() == self.dimensions(system.values)
            and min(system.weights) > 0
            and sum(system.weights) == 1
            and self.allows_scalars(system)
            and all(self.holds(assumption, system) for assumption in self.on_prior)
        )

    def dimensions(self, values: Mapping[str, Fraction]) -> dict[str, int] | None:
        """The dimensions that these values give, if each is a whole number."""
        key = tuple(value for name, value in values.items() if self.model.roles.get(name) == "size")
        if key not in self._dimensions:
            found = {size: self._dimension(size, values) for size in self.model.signals.values()}
            self._dimensions[key] = found if all(found.values()) else None
        return self._dimensions[key]

    def _dimension(self, size: str, values: Mapping[str, Fraction]) -> int:
        if size in self.formula.sizes:
            value = self.rational(self.formula.sizes[size], self.formula, values)
        else:
            value = Fraction(size) if size.isdigit() else values[size]
        return int(value) if value and value.denominator == 1 and 0 < value <= MAX_DIMENSION else 0

    def rational(self, node: Node, formula: Formula, values: Mapping[str, Fraction]) -> Fraction | None:
        """The value of a part of `formula` that holds no signal, if it is rational."""
        blank = System(self.model, (Fraction(1),), dict.fromkeys(self.model.signals, ((Fraction(0),),)), values)
        with suppress(InputError, KeyError):
            value = Disorder(formula, blank, self.arithmetic, 0).constant(node).item()
            if isinstance(value, fmpq):
                return Fraction(int(value.p), int(value.q))
        return None

    def allows_scalars(self, system: System) -> bool:
        """Parameters are positive. One of an snr alone may be 0 too: a failure there persists just beside it."""
        values = {name: value for name, value in system.values.items() if name in self.model.roles}
        key = (*values.values(), *system.functions.values())
        if key not in self._allowed:
            zeros = {name for name, value in values.items() if value <= 0}
            nudged = replace(system, values=values | dict.fromkeys(zeros, _NUDGE))
            self._allowed[key] = (
                all(values[name] == 0 and self.may_vanish(name) for name in zeros)
                and self._is_in_domain(nudged, closed=False)
                and (not zeros or self._is_in_domain(system, closed=True))
            )
        return self._allowed[key]

    def may_vanish(self, name: str) -> bool:
        return name in self.model.parameters and name not in self.model.prior_parameters

    def _is_in_domain(self, system: System, *, closed: bool) -> bool:
        disorder = Disorder(self.formula, system, self.arithmetic, 0)
        try:
            sizes = [disorder.constant(node).item() for node in (self.formula.scale, *self.formula.sizes.values())]
            snrs = [disorder.constant(term.snr).item() for term in self.formula.terms if rational(term.snr) != 0]
        except InputError:
            return False
        return (
            all(size > 0 for size in sizes)
            and all(snr >= 0 if closed else snr > 0 for snr in snrs)
            and all(self.holds(assumption, system) for assumption in self._on_scalars)
        )

    def holds(self, assumption: Comparison, system: System) -> bool:
        try:
            return all(entry <= 0 for entry in Sides(assumption, system, self.arithmetic, 0).excess().flat)
        except InputError:
            return False
