"""A problem at one h, in the fewest coordinates that hold its maximisers, and the way back from them.

Each prior gets coordinates in which its second moment is near the identity, so that one tolerance suits every scale.
Equal communities under an isotropic h get a single coordinate (docs/bounds-rank.md, Theorem R10).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from hjsym.equation.equation import Equation, Weight
from hjsym.equation.vectors import Vectors
from hjsym.numeric.matrices import Array, like, pivoted, sandwich, to_fractions
from hjsym.priors.vector.channel import MixtureChannel, VectorChannel
from hjsym.priors.vector.communities import EqualChannel
from hjsym.priors.vector.mixture import Mixture, solved
from hjsym.priors.vector.vector_prior import VectorPrior

_ROOT_BITS = 8
_CACHED_PRIORS = 16


class ReducedSignal(NamedTuple):
    """One signal: its channel, its field and its weight.

    An overlap u stands for lift·u·liftᵀ in the user's coordinates; with no `lift`, for u itself.
    """

    channel: VectorChannel
    field: Array
    weight: Weight
    lift: Array | None = None


@dataclass(frozen=True, eq=False)
class Reduction:
    """H(z) is `coefficient` times the weights times tr(u₁ B u₂ Bᵀ), with B the `coupling`; u₂ is u₁ for one axis."""

    axes: tuple[ReducedSignal, ...]
    coupling: Array
    coefficient: Fraction

    @property
    def is_gaussian(self) -> bool:
        channels = (axis.channel for axis in self.axes)
        return all(isinstance(channel, MixtureChannel) and len(channel.mixture.atoms) == 1 for channel in channels)

    def value(self, own: Any) -> Any:
        """f, from the value of the reduced problem in a float or a ball."""
        return own

    def overlaps(self, own: Sequence[Array]) -> list[Any]:
        """The flat z, from the reduced overlaps in floats or in balls."""
        lifted = (self._lifted(index, u) * weight_like(self.axes[index].weight, u) for index, u in enumerate(own))
        return [entry for matrix in lifted for entry in ((matrix + matrix.T) / 2).flat]

    def _lifted(self, index: int, u: Array) -> Array:
        lift = self.axes[index].lift
        return u if lift is None else sandwich(like(lift, u), u)


def weight_like(weight: Weight, model: Array) -> Any:
    return weight.ball() if model.dtype == object else float(weight)


@dataclass(frozen=True, eq=False)
class Isotropic(Reduction):
    """Each overlap is a multiple of the projection P = I − J/k, with J the matrix of ones.

    A Gaussian partner may have a part along J. Its scalar channel, `along_ones`, takes no part in the maximum.
    """

    count: int = 2
    along_ones: tuple[ReducedSignal | None, ...] = ()

    def value(self, own: Any) -> Any:
        model = np.array([own])
        sides = (self._side(axis, model).psi * weight_like(axis.weight, model) for axis in self.along_ones if axis)
        return sum(sides, own * (self.count - 1))

    def _lifted(self, index: int, u: Array) -> Array:
        axis = self.along_ones[index]
        side = self._side(axis, u).gradient[0, 0] if axis else 0
        lifted: Array = np.eye(self.count, dtype=int) * u[0, 0] + (side - u[0, 0]) / self.count
        return lifted

    @staticmethod
    def _side(axis: ReducedSignal, model: Array) -> Any:
        field = like(axis.field, model)
        return axis.channel.enclose(field, 1, 0) if model.dtype == object else axis.channel.estimate(field, 1)


def reduced(equation: Equation, h: Sequence[Fraction]) -> Reduction:
    """The reduction at the flat point h. It refuses priors whose ψ is out of reach there."""
    initial = equation.initial
    assert isinstance(initial, Vectors)
    coefficient = sum((coefficient for _, coefficient in equation.hamiltonian.terms), Fraction(0))
    given = list(zip(initial.priors, initial.matrices(h), initial.weights, strict=True))
    if all(prior.is_gaussian for prior in initial.priors):
        axes = tuple(ReducedSignal(prior.channel, field, weight) for prior, field, weight in given)
        return Reduction(axes, to_fractions(np.eye(initial.rank, dtype=int)), coefficient)
    if len(parts := [part for each in given if (part := _isotropic(*each))]) == len(given):
        axes, sides = zip(*parts, strict=True)
        return Isotropic(axes, to_fractions([[1]]), coefficient, initial.rank, sides)
    channels, lifts = zip(*map(_whitened, initial.priors), strict=True)
    fields = (lift.T @ field @ lift for lift, field in zip(lifts, initial.matrices(h), strict=True))
    axes = tuple(map(ReducedSignal, channels, fields, initial.weights, lifts))
    return Reduction(axes, lifts[0].T @ lifts[-1], coefficient)


def _isotropic(prior: VectorPrior, field: Array, weight: Weight) -> tuple[ReducedSignal, ReducedSignal | None] | None:
    """The axis on P and the one on J, if the prior and its field treat all the communities alike."""
    if (y := prior.isotropic_field(field)) is not None:
        return ReducedSignal(EqualChannel(prior.rank), to_fractions([[y]]), weight), None
    if not prior.is_gaussian or any(prior.mean) or prior.rank < 2:
        return None
    variances, fields = _eigenvalues(to_fractions(prior.second_moment)), _eigenvalues(field)
    if not (variances and fields and variances[0]):
        return None
    channels = (MixtureChannel(Mixture.centred_gaussian([[variance]])) for variance in variances)
    first, second = (ReducedSignal(each, to_fractions([[y]]), weight) for each, y in zip(channels, fields, strict=True))
    return first, second


def _eigenvalues(matrix: Array) -> tuple[Fraction, Fraction] | None:
    """a and b, if the matrix is a·P + b·J/k."""
    on, off = matrix[0, :2]
    is_equal = (matrix == off + (on - off) * np.eye(len(matrix), dtype=int)).all()
    return (on - off, on + off * (len(matrix) - 1)) if is_equal else None


@lru_cache(_CACHED_PRIORS)
def _whitened(prior: VectorPrior) -> tuple[VectorChannel, Array]:
    """The channel of X̂, where X = lift·X̂ and E X̂X̂ᵀ is diagonal and near the identity. X = 0 has the lift 0."""
    mixture = prior.mixture
    lower, sizes, pivots, _ = pivoted(mixture.second_moment)
    if not pivots:
        return MixtureChannel(Mixture.of([([Fraction(1)], Fraction(1))])), np.full((prior.rank, 1), Fraction(0))
    roots = np.array([_near_root(size) for size in sizes])

    def own(columns: Array) -> Array:
        found: Array = solved(lower[pivots], columns[pivots]) / roots[:, None]
        return found

    atoms = zip(own(mixture.points.T).T, mixture.weights, strict=True)
    return MixtureChannel(Mixture.of(atoms, own(own(mixture.gaussian).T))), lower * roots


def _near_root(number: Fraction) -> Fraction:
    """A short fraction within 2^−`_ROOT_BITS` of the root, relative to it."""
    unit = Fraction(2) ** ((number.numerator.bit_length() - number.denominator.bit_length()) // 2 - _ROOT_BITS - 1)
    return isqrt(int(number / unit**2)) * unit
