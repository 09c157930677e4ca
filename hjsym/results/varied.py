"""Sweeps in a paper's own parameters: λ or Δ in place of t, and a name that varies in the problem."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from math import inf
from typing import Any

import numpy as np

from hjsym.equation.cone import Flat
from hjsym.equation.conventions import clock_of, given_time, read_field, zero_delta
from hjsym.equation.equation import Equation
from hjsym.equation.variation import Variation
from hjsym.errors import InputError, LimitError
from hjsym.numeric.exact import Typed
from hjsym.numeric.reals import near
from hjsym.results.certified_sweep import MAX_ROWS, CertifiedSweep, decimal_text
from hjsym.results.grids import MAX_POINTS, exact_grid, exact_values, float_grid, grid_in
from hjsym.results.run_sweep import sweep
from hjsym.results.sweep import Sweep, Values
from hjsym.solvers.choice import solver_for
from hjsym.support.progress import progress
from hjsym.support.tasks import Running

MAX_VALUES = 10_000

_STANDARD_POINTS = 600
_FADED = 0.1  # without a threshold, the standard figure ends where the MMSE has fallen to this share of its start
_TRIAL_TIMES = 2.0 ** np.arange(-100, 100)


@dataclass(frozen=True, eq=False, repr=False)
class Stack(Values):
    """The `layers` along a new first axis. Each has a problem of its own, and `equation` is the first."""

    layers: Sequence[Values] = field(default=(), kw_only=True)

    @staticmethod
    def arrays(layers: Sequence[Values]) -> tuple[Equation, Any, tuple[Any, ...], Any, Any]:
        """The fields of `Values`."""
        t, f = np.array([layer.t for layer in layers]), np.array([layer.f for layer in layers])
        depth = len(layers[0].equation.cone.shape)
        h, grad = (np.stack([getattr(layer, key) for layer in layers], depth) for key in ("h", "grad"))
        return layers[0].equation, t, tuple(h), f, grad

    def stacked(self, key: str, axis: int = 0) -> Any:
        entries = [getattr(layer, key) for layer in self.layers]
        return None if any(entry is None for entry in entries) else np.stack(entries, axis)

    @cached_property
    def mmse(self) -> Any:
        return self.stacked("mmse")

    @cached_property
    def term_mmse(self) -> dict[str, Any] | None:
        """A term is nan where its coefficient is 0."""
        return _joined([layer.term_mmse or {} for layer in self.layers], self.t.shape[1:]) or None

    @cached_property
    def signal_mmse(self) -> Any:
        return self.stacked("signal_mmse", axis=1)

    @cached_property
    def mutual_information(self) -> Any:
        return self.stacked("mutual_information")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class VariedSweep(Stack, Sweep):
    """A sweep for each of the `values` of the parameter `name`. Branches and radii are in those `layers`."""

    layers: Sequence[Sweep]
    name: str
    heading: str
    """Of its column: the name, or "parameter" if another column has that name."""
    values: Any
    problem: dict[str, Any]

    @cached_property
    def pca_mmse(self) -> Any:
        return self.stacked("pca_mmse")

    def variables(self) -> dict[str, Any]:
        spread = np.broadcast_to(self.values.reshape(-1, *[1] * (self.t.ndim - 1)), self.t.shape)
        return {self.heading: spread} | super().variables()

    def columns(self) -> dict[str, Any]:
        size, values = self.layers[0].t.size, self.values
        columns = _joined([layer.columns() for layer in self.layers], (size,))
        if len(self.term_mmse or ()) > 1:  # they are numbered across all values, at some of which a term may vanish
            columns |= {f"mmse_term{n}": errors for n, errors in enumerate((self.term_mmse or {}).values(), 1)}
        if isinstance(self.layers[0], CertifiedSweep):
            values = np.array(list(map(decimal_text, values)))
        return {self.heading: np.repeat(values, size)} | {name: cells.ravel() for name, cells in columns.items()}

    def about(self) -> dict[str, Any]:
        return super().about() | {"problem": self.problem, "name": self.name}


def _joined(tables: Sequence[dict[str, Any]], shape: tuple[int, ...]) -> dict[str, Any]:
    """Each array of any table, stacked, with nan for the tables that lack it."""
    names, gap = dict.fromkeys(name for table in tables for name in table), np.full(shape, np.nan)
    return {name: np.array([table.get(name, gap) for table in tables]) for name in names}


@dataclass(frozen=True)
class Plan:
    """How to sweep: the name of the `time` and its `convention`, and the options of `Problem.sweep`."""

    time: str = "t"
    convention: str | None = None
    branches: bool = False
    digits: Typed | None = None
    running: Running = field(default_factory=Running)

    def sweep(self, equation: Equation, readings: Any, h: Any) -> Sweep:
        clock = clock_of(equation, self.time, self.convention)
        if self.time == "t":
            return sweep(equation, readings, h, branches=self.branches, digits=self.digits, running=self.running)
        make = float_grid if self.digits is None else partial(exact_grid, most=MAX_ROWS)
        grid = grid_in(equation.cone, partial(make, time=self.time), readings, h)
        given, *fields = grid.entries
        if self.time == "delta" and (given == 0).any():
            raise zero_delta()
        times = clock.time(given, float) if self.digits is None else clock.time(given)
        return replace(
            replace(self, time="t").sweep(equation, times, Flat(fields)), clock=clock, readings=grid.spread()[0]
        )

    def varied(self, family: Variation, values: Any, problem: dict[str, Any]) -> VariedSweep:
        """`problem` is the record of the family's problem."""
        if self.running.get("journal"):
            raise InputError("a journal holds one problem, and vary makes many; leave one of them out")
        numbers, layers = exact_values(values, name=family.name, most=MAX_VALUES), list[Sweep]()
        for end in (numbers[0], numbers[-1]):  # a value out of range should be refused before the work
            clock_of(family.equation(end), self.time, self.convention)
        if family.equation(numbers[0]).cone != family.equation(numbers[-1]).cone:
            raise InputError(f"{family.name} changes the size of ∇f, so no one table fits; sweep each value alone")
        for value in progress(numbers, family.name):
            layers.append(self.sweep(family.equation(value), family.filled(family.time, value), family.field(value)))
            if layers[0].t.size * len(numbers) > (most := MAX_POINTS if self.digits is None else MAX_ROWS):
                raise LimitError(f"this sweep has {layers[0].t.size * len(numbers):,} points; give at most {most:,}")
        reached = [layer.state_evolution for layer in layers if layer.state_evolution]
        return VariedSweep(
            *Stack.arrays(layers),
            state_evolution=Stack(*Stack.arrays(reached), layers=reached) if reached else None,
            clock=layers[0].clock,
            readings=None if self.time == "t" else np.array([layer.readings for layer in layers]),
            layers=layers,
            name=family.name,
            heading="parameter" if family.name in layers[0].columns() and not family.is_field else family.name,
            values=np.array(numbers, float if self.digits is None else object),
            problem=problem,
        )


def standard_sweep(equation: Equation, t: Any, lam: Any, delta: Any, h: Any, convention: str | None) -> Sweep:
    """The data of `Problem.plot`. A time that is True gets a range that holds every threshold, with room to spare."""
    time, readings = given_time(True if t is None and lam is None and delta is None else t, lam, delta)
    if not equation.initial.from_priors:
        raise InputError("a formula for ψ has no MMSE; give priors, or plot a sweep of f")
    point = Flat(near(entry, 64) for entry in read_field(equation, h))
    if readings is True:
        clock, (first, last) = clock_of(equation, time, convention), _eventful(equation, point)
        if time == "delta":
            readings = np.linspace(0, 1.4 * clock.reading(first, float), _STANDARD_POINTS + 1)[1:]
        else:
            readings = np.linspace(0, 2 * clock.reading(last, float), _STANDARD_POINTS + 1)
    return Plan(time, convention, branches=True).sweep(equation, readings, point)


def _eventful(equation: Equation, h: Sequence[Fraction]) -> tuple[float, float]:
    """The first and the last threshold, or else two times between which the MMSE falls."""
    marks = solver_for(equation).landmarks(h)
    times = [point.t for point in marks.neutral] + [jump.t for jump in marks.jumps]
    if found := [time for time in times if 0 < time < inf]:
        return min(found), max(found)
    errors = sweep(equation, _TRIAL_TIMES, Flat(h)).mmse
    last = float(_TRIAL_TIMES[np.argmax(errors < _FADED * errors[0])]) if errors[-1] < _FADED * errors[0] else 1.0
    return last / 8, last / 2
