"""Both sides of a claim on one system, at every value of what the claim leaves unaveraged."""

from collections.abc import Collection
from fractions import Fraction
from functools import cached_property
from random import Random

import numpy as np

from hjsym.evaluator.arithmetic import Arithmetic, Array
from hjsym.evaluator.compiled import POSTERIOR, TRUTH, Formula
from hjsym.evaluator.disorder import Disorder
from hjsym.evaluator.system import System, Vector
from hjsym.evaluator.world import World
from hjsym.model import Model
from hjsym.model.model import names_in
from hjsym.model.shapes import resolve
from hjsym.syntax import tree
from hjsym.syntax.tree import Claim, Node

_NOISE_LEVELS = (1, -1, 0, 10, -10, 100)
_MIXED_NOISES = 4


class Comparison:
    """A claim made ready for many systems."""

    def __init__(self, claim: Claim, model: Model, real: Collection[str] = ()) -> None:
        self.relation = claim.relation
        self.formula = Formula([resolve(claim, model, real, free_indices=True)], model, real)
        (self.claim,) = self.formula.nodes
        self.profile = self.formula.profile(self.claim)
        self.names = frozenset(names_in(claim))


class Sides:
    """`left` and `right` have one shape, and an entry for each choice of slots, indices, replicas, truth and noise."""

    def __init__(self, comparison: Comparison, system: System, arithmetic: Arithmetic, digits: int) -> None:
        self.comparison, self.system = comparison, system
        self.disorder = disorder = Disorder(comparison.formula, system, arithmetic, digits)
        profile = comparison.profile
        if profile.noises or profile.gibbs:
            self.world = disorder.world(arithmetic.array(self._noise)[:, None, :])
        else:
            self.world = World(disorder, {})
        left, right = (disorder.at(side, self.world) for side in tree.children(comparison.claim))
        arithmetic.afford(left, right)
        self.left, self.right = np.broadcast_arrays(left, right)

    def excess(self) -> Array:
        """Positive where the claim fails."""
        difference = self.right - self.left if self.comparison.relation == ">=" else self.left - self.right
        return np.asarray(np.abs(difference) if self.comparison.relation == "=" else difference)

    def size(self) -> Array:
        """The sum of the absolute values of the outermost terms, against which an excess is large or small."""
        terms = [term for side in tree.children(self.comparison.claim) for term in _terms(side)]
        return np.asarray(sum(np.abs(self.disorder.at(term, self.world)) for term in terms))

    def choices(self, entry: int) -> dict[str, Vector]:
        """What is fixed at one entry of the flattened sides. Indices count from 1."""
        formula, model, shape = self.comparison.formula, self.system.model, self.left.shape
        place = [int(k) for k in np.unravel_index(entry, shape)]
        found: dict[str, Vector] = {}
        if len(shape) > formula.axes:
            found["entry"] = tuple(Fraction(k + 1) for k in place[: -formula.axes])
        found |= {index: (Fraction(place[axis] + 1),) for index, axis in formula.index_axes.items() if shape[axis] > 1}
        for primes, axis in formula.replica_axes.items():
            if shape[axis] > 1:
                found |= {name + "'" * primes: rows[place[axis]] for name, rows in self.system.atoms.items()}
        if shape[TRUTH] > 1:
            found |= {truth: self.system.atoms[signal][place[TRUTH]] for truth, signal in model.truths.items()}
        if shape[POSTERIOR] > 1:
            profile = self.comparison.profile
            for noise, entries in self.disorder.entries.items():
                if noise in profile.noises or (profile.gibbs and noise in self.disorder.live):
                    found[noise] = tuple(map(Fraction, self._noise[entries, place[POSTERIOR]].tolist()))
        return found

    @cached_property
    def _noise(self) -> Array:
        """Values at which to try a claim that holds for every noise. Both sides are continuous in it."""
        random, width = Random(0), self.disorder.width
        mixed = [random.choices(range(-2, 3), k=width) for _ in range(_MIXED_NOISES)]
        return np.array([*([level] * width for level in _NOISE_LEVELS), *mixed]).T


def _terms(node: Node) -> list[Node]:
    if isinstance(node, tree.Add | tree.Neg):
        return [term for child in tree.children(node) for term in _terms(child)]
    return [node]
