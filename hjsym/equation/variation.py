"""One parameter that varies, in sweeps and phase diagrams alike. It stands in the problem, in the point, or in both."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

from hjsym.equation.equation import Equation
from hjsym.errors import InputError, shown
from hjsym.numeric.exact import Typed, one_per_axis
from hjsym.numeric.reals import Real
from hjsym.syntax.constants import CONSTANTS, plain_name, substituted


def read_vary(vary: Any) -> tuple[str, Any]:
    """The name and its values, still unread, from "rho=0.01:0.2:50" or {"rho": values}."""
    if isinstance(vary, str) and (parts := re.fullmatch(r"\s*([^\W\d]\w*)\s*=(.*:.*)", vary)):
        return plain_name(parts[1]), parts[2]
    if isinstance(vary, Mapping) and len(vary) == 1 and isinstance(name := next(iter(vary)), str):
        return plain_name(name), vary[name]
    raise InputError(f"vary={shown(vary)} is not one NAME=start:stop:count; write it as rho=0.02:0.2:100")


def stands_nowhere(name: str) -> InputError:
    if name in CONSTANTS:
        return InputError(f"{name} is a constant, and cannot be a parameter too; give the parameter another name")
    places = f"a prior, as in bernoulli({name}), or in alpha, the weights, the hamiltonian or a model"
    return InputError(f"the parameter {name} stands nowhere; write it in {places}")


@runtime_checkable
class Parametrised(Protocol):
    """A problem that may hold names."""

    def holds(self, name: str) -> bool: ...

    def at(self, **values: Typed) -> Equation: ...


@dataclass(frozen=True)
class Variation:
    """A problem, h and a time, whose texts may hold `name`. If none does, it is an entry h1, h2, … or all of h."""

    name: str
    problem: Parametrised
    h: Any = None
    time: Any = None

    def equation(self, value: Real) -> Equation:
        return self.problem.at(**{self.name: value} if self._is_in_problem else {})

    def field(self, value: Real) -> Any:
        """h, still unread."""
        if not self.is_field:
            return self.filled(self.h, value)
        names = [f"h{axis}" for axis in range(1, self.equation(value).dimension + 1)]
        if not re.fullmatch(r"h\d*", self.name):
            raise stands_nowhere(self.name)
        if self.name not in ("h", *names) or (self.name == "h" and self.h is not None):
            raise InputError(f"cannot vary {self.name} here; vary one of {', '.join(names)}, or h without giving h")
        entries = zip(names, one_per_axis(self.h, len(names), name="h"), strict=True)
        return [value if self.name in ("h", own) else entry for own, entry in entries]

    def filled(self, given: Any, value: Real) -> Any:
        """Text, or a list of texts, with `value` in place of the name."""
        if isinstance(given, list | tuple):
            return [self.filled(entry, value) for entry in given]
        return substituted(given, {self.name: value}) if isinstance(given, str) else given

    @property
    def is_field(self) -> bool:
        """Whether the name stands in no text, and so can only mean h or an entry of it."""
        return not (self._is_in_problem or self._holds([self.h, self.time]))

    @cached_property
    def _is_in_problem(self) -> bool:
        return self.problem.holds(self.name)

    def _holds(self, given: Any) -> bool:
        if isinstance(given, list | tuple):
            return any(map(self._holds, given))
        return isinstance(given, str) and self.filled(given, Fraction(0)) != given
