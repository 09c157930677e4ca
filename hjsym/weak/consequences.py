"""What section 4 derives for the Hopf solution, each as an inequality that a few points can refute."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from hjsym.numeric.arrays import Floats
from hjsym.problem import Problem
from hjsym.weak.functions import Function, Hopf
from hjsym.weak.relations import Relation, Scene, is_exact


class PairRelation(Relation):
    """A relation between two points, (t, h) and (t′, h′)."""

    @property
    def parameters(self) -> Sequence[str]:
        return (*self.scene.names, *(f"{name}'" for name in self.scene.names))

    def examples(self, centres: Floats, lengths: Floats, random: Generator) -> Floats:
        moves = lengths * random.uniform(-1, 1, centres.shape) * (random.random(centres.shape) < 0.7)
        return self.scene.terrain.settle(centres - moves * random.integers(0, 2, len(lengths)), centres + moves)

    def split(self, x: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        return x[: self.size], x[self.size :]


class WithinLipschitzBound(PairRelation):
    """Remark 4.4 and (4.8), axis by axis."""

    claim = "H(ρ)|t′ − t| + Σ ρᵢ|hᵢ′ − hᵢ| ≥ |f(t′, h′) − f(t, h)|, with ρᵢ = sup ∂ᵢψ,"

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        a, b = self.split(x)
        steps = [abs(q - p) for p, q in zip(a, b, strict=True)]
        return self.scene.along(self.scene.steepest(x), [0 * step for step in steps], steps), abs(self.f(b) - self.f(a))


class Convex(PairRelation):
    claim = "f(t, h) + f(t′, h′) ≥ 2 f((t + t′)/2, (h + h′)/2)"

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        a, b = self.split(x)
        return self.f(a) + self.f(b), 2 * self.f([(p + q) / 2 for p, q in zip(a, b, strict=True)])


class OwnBiconjugate(PairRelation):
    """Lemma 4.5. f(t, ·)** is convex, nondecreasing and at most f, so it is below f where this fails."""

    def __init__(self, scene: Scene, lowered: bool) -> None:
        super().__init__(scene)
        self.lowered = lowered
        self.claim = (
            f"f(t, h) + f(t, h′) ≥ 2 f(t, {'min(h, h′)' if lowered else '(h + h′)/2'}), as f(t, ·)** = f(t, ·),"
        )

    @property
    def parameters(self) -> Sequence[str]:
        return [name for name in super().parameters if name != "t'"]

    def examples(self, centres: Floats, lengths: Floats, random: Generator) -> Floats:
        return np.delete(super().examples(centres, lengths, random), self.size, axis=0)

    def split(self, x: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        return x[: self.size], [x[0], *x[self.size :]]

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        a, b = self.split(x)
        below = [np.minimum(p, q) if self.lowered else (p + q) / 2 for p, q in zip(a, b, strict=True)]
        return self.f(a) + self.f(b), 2 * self.f(below)


class Semigroup(PairRelation):
    """(4.25): f(t + s, ·) = (f(t, ·)* − sH)*.

    For t′ > t the inequality says that the supremum over z is at most f(t′, ·), and for t′ < t that z = ∇f attains
    it. It is tight along characteristics, so half the examples follow them.
    """

    claim = "f(t′, h′) ≥ f(t, h) + z·(h′ − h) + (t′ − t) H(z), with z = ∇f(t, h),"

    def examples(self, centres: Floats, lengths: Floats, random: Generator) -> Floats:
        x = super().examples(centres, lengths, random)
        a, b = x[: self.size], x[self.size :]
        a[:] = self.scene.terrain.inward(random, a)
        aimed = random.random(len(lengths)) < 1 / 2
        if aimed.any():
            z = np.array([slope.value for slope in self.scene.f.float_gradient(a[:, aimed], self.scene.box)[1:]])
            velocity = np.nan_to_num([rate.value for rate in self.scene.hamiltonian.float_gradient(z)])
            b[1:, aimed] = a[1:, aimed] - (b[0, aimed] - a[0, aimed]) * velocity
        return self.scene.terrain.settle(a, b)

    def admits(self, x: Sequence[Any]) -> Any:
        return self._inside(x[: self.size])

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        a, b = self.split(x)
        return self.f(b), self.f(a) + self.scene.along(self.scene.gradient(self.scene.f, a)[1:], a, b)


class AboveTangents(Relation):
    """Remark 4.4 against the affine weak solutions that start below ψ and touch it at y."""

    claim = "f(t, h) ≥ ψ(y) + z·(h − y) + t H(z), with z = ∇ψ(y),"

    @property
    def parameters(self) -> Sequence[str]:
        return (*self.scene.names, *(f"y{axis}" for axis in range(1, self.size)))

    def examples(self, centres: Floats, lengths: Floats, random: Generator) -> Floats:
        """y = h + t∇H(∇ψ(y)) makes it tight. A few steps from a random start approach each stable solution."""
        x = centres
        z = np.array([rho.value * random.random(len(lengths)) ** 2 for rho in self.scene.steepest(list(x))])
        for _ in range(6):
            y = x[1:] + x[0] * np.array([rate.value for rate in self.scene.hamiltonian.float_gradient(z)])
            y = np.maximum(y, 1e-9 * self.scene.box)
            z = np.array([slope.value for slope in self.scene.psi.float_gradient(y, self.scene.box)])
        return np.vstack([x, y])

    def admits(self, x: Sequence[Any]) -> Any:
        return np.all([entry > 0 for entry in x[self.size :]], axis=0)

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        point, y = x[: self.size], x[self.size :]
        gain = self.scene.along(self.scene.gradient(self.scene.psi, y), [0 * x[0], *y], point)
        return self.f(point), self.scene.value(self.scene.psi, y) + gain


class BelowSteepest(Relation):
    """Remark 4.4 against the affine weak solution that starts above ψ."""

    claim = "ψ(0) + ρ·h + t H(ρ) ≥ f(t, h), with ρᵢ = sup ∂ᵢψ,"

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        origin = [0 * entry for entry in x]
        start = self.scene.value(self.scene.psi, [entry if is_exact(x) else entry[:1] for entry in origin[1:]])
        return start + self.scene.along(self.scene.steepest(x), origin, x), self.f(x)


class Against(Relation):
    """f is below another function, or equal to it."""

    def __init__(self, scene: Scene, other: Function, claim: str, is_equality: bool) -> None:
        super().__init__(scene)
        self.other, self.claim, self.is_equality = other, claim, is_equality
        self.functions.append(other)

    def sides(self, x: Sequence[Any]) -> tuple[Any, Any]:
        return self.scene.value(self.other, x), self.f(x)


def _equals_hopf(scene: Scene) -> list[Relation]:
    assert isinstance(scene.data, Problem)
    return [Against(scene, Hopf(scene.data), "the Hopf formula at (t, h) = f(t, h)", is_equality=True)]


CONSEQUENCES: dict[str, Callable[[Scene], list[Relation]]] = {
    "lipschitz_bound": lambda scene: [WithinLipschitzBound(scene)],
    "convexity": lambda scene: [Convex(scene)],
    "fenchel_moreau": lambda scene: [OwnBiconjugate(scene, lowered=False), OwnBiconjugate(scene, lowered=True)],
    "semigroup": lambda scene: [Semigroup(scene)],
    "comparison": lambda scene: [AboveTangents(scene), BelowSteepest(scene)],
    "hopf": _equals_hopf,
}
