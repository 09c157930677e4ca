"""A problem in sympy. Unlike an `Equation`, its priors, weights and H may hold symbols."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import sympy

from hjsym.equation.conventions import Clock, clock_for
from hjsym.equation.equation import Equation
from hjsym.equation.hamiltonian import MAX_DIMENSION
from hjsym.equation.posed import PosedProblem
from hjsym.equation.read_hamiltonian import axes_used, variables
from hjsym.errors import InputError, shown
from hjsym.numeric.exact import one_per_axis, spell
from hjsym.numeric.reals import Real, is_negative, simplest
from hjsym.syntax.constants import UnboundError, symbolic, to_sympy
from hjsym.syntax.parser import parse_expression

_TIMES = {"t": "t", "lambda": "lamda", "delta": "Delta"}  # sympy's spellings; it prints "lamda" as λ


def positive_symbol(name: str) -> Any:
    return sympy.Symbol(name, positive=True)


def numbered(letter: str, count: int) -> list[Any]:
    """q1, q2, …, or q alone if there is one."""
    return [positive_symbol(f"{letter}{number if count > 1 else ''}") for number in range(1, count + 1)]


@dataclass(frozen=True)
class SymbolicProblem:
    """H as a polynomial in dummy variables, and a weight for each. Priors and ψ stay the text of `statement`."""

    statement: PosedProblem
    hamiltonian: Any
    weights: tuple[Any, ...]

    @classmethod
    def of(cls, statement: PosedProblem) -> Self:
        if statement.model is not None:
            statement = _without_model(statement)
        if callable(statement.psi):
            raise InputError("a callable ψ has no formula; give psi as text, or give priors")
        texts = {"h": statement.psi, "p": statement.hamiltonian}
        used = max((axes_used(parse_expression(text), letter) for letter, text in texts.items() if text), default=0)
        dimension = statement.dimension if statement.psi is None else used
        if used > dimension or not 0 < dimension <= MAX_DIMENSION:
            raise InputError(f"H has {used} axes but ψ has {dimension}; give a prior for each")
        return cls(statement, _hamiltonian(statement.hamiltonian, dimension), _weights(statement, dimension))

    def height(self, z: Sequence[Any], *axes: int) -> Any:
        """H at z, or its derivative along these axes."""
        polynomial = self.hamiltonian.diff(*(self.hamiltonian.gens[i] for i in axes)) if axes else self.hamiltonian
        return polynomial.as_expr(*z)

    def clock(self, time: str, convention: str | None) -> Clock:
        terms = [(powers, simplest(c)) for powers, c in self.hamiltonian.terms()] if self.statement.psi is None else []
        return clock_for(terms, [simplest(weight**2) for weight in self.weights], time, convention)

    def fresh(self, letters: str) -> str:
        """The first of these letters that the user has not taken, whether alone or with a number."""
        numbers = ["", *range(1, len(self.weights) + 1)]
        return next(c for c in letters if not any(self.statement.holds(f"{c}{number}") for number in numbers))

    def time_symbol(self, time: str) -> Any:
        if self.statement.holds(_TIMES[time]) or (time == "lambda" and self.statement.holds(time)):
            raise InputError(f"{time} is the time, and cannot be a parameter too; give the parameter another name")
        return positive_symbol(_TIMES[time])


def in_variables(text: str, letter: str, values: Sequence[Any]) -> Any:
    """A formula in p1, p2, …, say, at these values."""
    names = variables(letter, len(values))
    return to_sympy(parse_expression(text)).xreplace({positive_symbol(name): values[i] for name, i in names.items()})


def _without_model(statement: PosedProblem) -> PosedProblem:
    """A model's H and weights do not depend on its priors."""
    if statement.model == "nonsymmetric":  # the default, whose α may be a symbol
        return replace(statement, model=None)
    try:
        record = Equation(*replace(statement, priors=("rademacher",) * statement.dimension).equation()).record()
    except UnboundError as error:
        remedy = "leave out the model, and write its H and its weights or alpha with the symbol"
        raise InputError(f"with a model, only the priors may hold symbols such as {error.name}; {remedy}") from None
    return PosedProblem(statement.priors, weights=record["weights"], hamiltonian=record["hamiltonian"])


def _hamiltonian(text: str | None, dimension: int) -> Any:
    p = [sympy.Dummy(positive=True) for _ in range(dimension)]
    polynomial = (sympy.Mul(*p) if text is None else in_variables(text, "p", p)).as_poly(*p)
    if polynomial is None or any(map(is_negative, polynomial.coeffs())):
        raise InputError(f"hamiltonian={shown(text)} is not a polynomial with nonnegative coefficients; give one")
    return polynomial


def _weights(statement: PosedProblem, dimension: int) -> tuple[Any, ...]:
    if statement.alpha is not None:
        root = sympy.sqrt(_positive(statement.alpha, "alpha"))
        return root, 1 / root
    given = (1,) * dimension if statement.weights is None else statement.weights
    return tuple(sympy.S(_positive(entry, "weight")) for entry in one_per_axis(given, dimension, name="weights"))


def _positive(given: Any, name: str) -> Real:
    if not (value := symbolic(given, name=name)) or is_negative(value):
        raise InputError(f"{name}={spell(value)} is not positive; {name} must be greater than 0")
    return value
