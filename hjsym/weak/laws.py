"""A property is a list of laws: inequalities between a few values, written once for rough arrays and balls."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.random import Generator

from hjsym.equation.equation import Floats
from hjsym.numeric.balls import ball, precision
from hjsym.problem import Problem
from hjsym.results.grids import variable_names
from hjsym.weak.data import Data, initial_condition, nonlinearity
from hjsym.weak.functions import Function
from hjsym.weak.hunt import Terrain
from hjsym.weak.rough import Rough


class Scene:
    """A function f with the data of its equation. A point is a list of arrays, or else of fractions."""

    def __init__(self, data: Data, f: Function, terrain: Terrain) -> None:
        self.data, self.f, self.terrain, self.box = data, f, terrain, terrain.box
        self.hamiltonian, self.psi = nonlinearity(data), initial_condition(data)
        self.names = variable_names(data.dimension)

    def value(self, function: Function, x: Sequence[Any]) -> Any:
        return function.ball(x) if is_exact(x) else function.floats(np.array(x))

    def gradient(self, function: Function, x: Sequence[Any]) -> Sequence[Any]:
        return function.ball_gradient(x, self.box) if is_exact(x) else function.float_gradient(np.array(x), self.box)

    def steepest(self, like: Sequence[Any]) -> list[Any]:
        """sup ∂ᵢψ on each axis, in the arithmetic of the point `like`."""
        assert isinstance(self.data, Problem)
        if is_exact(like):
            return self.data.initial.slopes()
        with precision(64):
            return [Rough.of(np.array([float(slope.upper())])) for slope in self.data.initial.slopes()]

    def along(self, z: Sequence[Any], start: Sequence[Any], end: Sequence[Any]) -> Any:
        """How much z·h + t H(z), an affine solution, gains from `start` to `end`."""
        return _dot([self.hamiltonian.of(z), *z], [b - a for a, b in zip(start, end, strict=True)])


def is_exact(x: Sequence[Any]) -> bool:
    return isinstance(x[0], Fraction)


def _dot(rates: Sequence[Any], steps: Sequence[Any]) -> Any:
    return sum(rate * (ball(step) if is_exact(steps) else step) for rate, step in zip(rates, steps, strict=True))


class Law(ABC):
    """`claim`, which is left ≥ right or else an equality. An example gives a value to each of `parameters`."""

    claim: str
    is_equality = False
    total: int | None = None  # set if `draw` goes through a finite list of examples

    def __init__(self, scene: Scene) -> None:
        self.scene, self.size = scene, len(scene.names)
        self.functions = [scene.f]

    @property
    def parameters(self) -> Sequence[str]:
        return self.scene.names

    def draw(self, random: Generator, count: int) -> Floats:
        return self.scene.terrain.draw(random, count)[0]

    def admits(self, x: Sequence[Any]) -> Any:
        """Whether an example with entries from 0 to the box's side is one of this law."""
        return True

    @abstractmethod
    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]: ...

    def f(self, x: Sequence[Any]) -> Any:
        return self.scene.value(self.scene.f, x)

    def _inside(self, x: Sequence[Any]) -> Any:
        return np.all([(entry > 0) & (entry < self.scene.box) for entry in x], axis=0)
