"""The conditions of Definition 4.1. None of them assumes another."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.random import Generator

from hjsym.numeric.arrays import Floats
from hjsym.weak.relations import Relation, Scene


class SolvesEquation(Relation):
    claim, is_equality = "∂f/∂t = H(∇f)", True

    def examples(self, centres: Floats, lengths: Floats, random: Generator) -> Floats:
        return self.scene.terrain.inward(random, centres)

    def admits(self, x: Sequence[Any]) -> Any:
        return self._inside(x)

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        rate, *z = self.scene.gradient(self.scene.f, x)
        return rate, self.scene.hamiltonian.of(z)

    def typical_error(self) -> float:
        """The median error of the two sides, at a few points that are spread evenly."""
        random, terrain = np.random.default_rng(0), self.scene.terrain
        points = terrain.inward(random, terrain.far_corner[:, None] * random.random((self.size, 15)))
        return float(np.median(np.nan_to_num(self.float_gap(points).error)))


class StartsAtPsi(Relation):
    claim, is_equality = "f(0, h) = ψ(h)", True

    def examples(self, centres: Floats, lengths: Floats, random: Generator) -> Floats:
        return centres * (np.arange(self.size) > 0)[:, None]

    def admits(self, x: Sequence[Any]) -> Any:
        return x[0] == 0

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        return self.f(x), self.scene.value(self.scene.psi, x[1:])


class Differences(Relation):
    """The first difference along one axis of h, or the second along two (4.4), is not negative."""

    def __init__(self, scene: Scene, *axes: int) -> None:
        super().__init__(scene)
        self.axes, self.claim = axes, difference_claim([f"λe{axis}" for axis in axes])

    @property
    def parameters(self) -> Sequence[str]:
        return (*self.scene.names, "lambda")

    def examples(self, centres: Floats, lengths: Floats, random: Generator) -> Floats:
        reach = np.bincount(self.axes, minlength=self.size)[:, None]
        step = lengths / reach.max() * (1 - 1e-15)
        behind = random.choice([0, 0.5, 0.5, 1], centres.shape) + random.choice([0, 0, 0.2, -0.2], centres.shape)
        farthest = (self.scene.box - reach * step) * np.where(reach, 1 - 1e-15, 1)
        return np.vstack([np.clip(centres - behind * reach * step, 0, farthest), step])

    def admits(self, x: Sequence[Any]) -> Any:
        return np.all([entry <= self.scene.box for entry in self._moved(x, self.axes)], axis=0)

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        far, near = self.f(self._moved(x, self.axes)), self.f(x[:-1])
        if len(self.axes) == 1:
            return far, near
        first, second = (self.f(self._moved(x, [axis])) for axis in self.axes)
        return far + near, first + second

    def _moved(self, x: Sequence[Any], axes: Sequence[int]) -> list[Any]:
        return [entry + axes.count(axis) * x[-1] for axis, entry in enumerate(x[:-1])]


def difference_claim(steps: Sequence[str]) -> str:
    if len(steps) == 1:
        return f"f(t, h + {steps[0]}) ≥ f(t, h)"
    return f"f(t, h + {steps[0]} + {steps[1]}) + f(t, h) ≥ f(t, h + {steps[0]}) + f(t, h + {steps[1]})"


def _second_differences(scene: Scene) -> list[Relation]:
    return [Differences(scene, *pair) for pair in combinations_with_replacement(range(1, len(scene.names)), 2)]


CONDITIONS: dict[str, Callable[[Scene], list[Relation]]] = {
    "equation": lambda scene: [SolvesEquation(scene)],
    "initial": lambda scene: [StartsAtPsi(scene)],
    "monotone": lambda scene: [Differences(scene, axis) for axis in range(1, len(scene.names))],
    "partial_convexity": _second_differences,
}
