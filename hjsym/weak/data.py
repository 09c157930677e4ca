"""What a candidate is tested against: H and ψ, from a problem or from two plain formulas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from hjsym.equation.read_hamiltonian import axes_used, variables
from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.exact import Typed, positive, spell
from hjsym.problem import Problem
from hjsym.support.float_errors import default_errstate
from hjsym.syntax.parser import parse_expression
from hjsym.weak.functions import FLOAT_TOLERANCE, Callback, Function, Hopf, Psi
from hjsym.weak.typed_formula import TypedFormula

MAX_BOX = 1e6  # and its inverse is the least


@default_errstate
@dataclass(frozen=True)
class Formulas:
    """Any H in p1, p2, … and any ψ in h1, h2, …, also those that `Problem.of` refuses. They have no Hopf solution."""

    hamiltonian: str
    psi: str

    def __post_init__(self) -> None:
        for text in (self.hamiltonian, self.psi):
            parse_expression(text)

    @cached_property
    def dimension(self) -> int:
        return max(1, axes_used(parse_expression(self.hamiltonian), "p"), axes_used(parse_expression(self.psi), "h"))

    def record(self) -> dict[str, Any]:
        return {"psi": self.psi, "hamiltonian": self.hamiltonian}


Data: TypeAlias = Problem | Formulas
Candidate: TypeAlias = str | Callable[..., Any] | Problem


def read_size(value: Typed, name: str, least: float = 1 / MAX_BOX, most: float = MAX_BOX) -> float:
    number = positive(value, name=name)
    if number > most or float(number) < least:
        raise LimitError(f"{name}={spell(number)} is out of range; give a number from {least:g} to {most:g}")
    return float(number)


def nonlinearity(data: Data) -> TypedFormula:
    if not isinstance(data, Data):
        raise InputError(f"{shown(data)} is not a problem; give hjsym.Problem.of(…) or hjsym.weak.Formulas(H, ψ)")
    hamiltonian = TypedFormula(str(data.hamiltonian), variables("p", data.dimension), "H")
    with np.errstate(all="ignore"):
        if np.isfinite(hamiltonian.floats(np.outer(np.ones(data.dimension), [0, 0.3, 0.7, 1.9])).value).any():
            return hamiltonian
    raise InputError(
        f"H={shown(hamiltonian.text)} has no finite value in float64 on the orthant; correct or rescale it"
    )


def initial_condition(data: Data) -> Function:
    if isinstance(data, Problem):
        data.cone.require_orthant("the test of weak solutions")
    return (
        Psi(data.initial) if isinstance(data, Problem) else TypedFormula(data.psi, variables("h", data.dimension), "ψ")
    )


def function_of(
    candidate: Candidate | None, data: Data, tolerance: float = FLOAT_TOLERANCE, vectorized: bool = False
) -> Function:
    """A candidate in t, h1, …; None, or a problem, stands for its Hopf solution."""
    source = data if candidate is None else candidate
    if isinstance(source, str):
        axes = {name: axis + 1 for name, axis in variables("h", data.dimension).items()}
        return TypedFormula(source, {"t": 0, **axes}, "the candidate")
    if isinstance(source, Problem):
        source.cone.require_orthant("the test of weak solutions")
        if source.dimension != data.dimension:
            raise InputError(f"{source!r} has {source.dimension} axes; give a problem with {data.dimension}")
        return Hopf(source)
    if callable(source):
        return Callback(source, data.dimension, tolerance, vectorized)
    if candidate is None:
        raise InputError("plain formulas for H and ψ have no Hopf solution; give a candidate")
    raise InputError(f"{shown(source)} is no candidate; give a formula in t, h1, …, a function, a Grid or a Problem")
