"""ψ(y) = E log ∫ exp(Z·√(2y) x + 2x·yX − x·yx) P(dx) at a positive semidefinite matrix y, with two derivatives.

The Gaussian part of the prior is integrated exactly, which leaves the atoms in a weaker channel (docs/bounds-rank.md,
Lemma R1). With C the posterior covariance, ∇ψ = E XXᵀ − E C, and its derivative along Δ is 2 E CΔC.
"""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cached_property
from math import isqrt
from typing import Any, NamedTuple, Protocol

import numpy as np
from flint import arb, ctx

from hjsym.numeric import matrices
from hjsym.numeric.arrays import Floats
from hjsym.numeric.balls import ball
from hjsym.numeric.matrices import Array, dot, inverse, kronecker, like, norm, sandwich, times, to_balls
from hjsym.priors.vector import atom_integrals
from hjsym.priors.vector.atom_integrals import Atoms
from hjsym.priors.vector.grid_sums import Sums
from hjsym.priors.vector.mixture import Mixture

FLOAT_NATS = 33.0
TINY_FIELD = 1e-9  # times the variance; below it an estimate is better by Taylor's formula than by the integrals

_NULL_BITS = 8  # a direction whose snr lies this far below the accuracy is left out of the integral
_MOST_BITS_BY_SPAN = 10**6, 1200, 260, 112
_FEW_ATOMS = 32
_TAYLOR_BITS = 30  # the least accuracy of a Hessian that is taken from y = 0


class PsiValues(NamedTuple):
    """ψ and as many derivatives as were asked for, in floats or in balls, at one point.

    `hessian` acts on flattened matrices, and sees only their symmetric part. `information` is y·E XXᵀ − ψ, and
    `mmse` is E XXᵀ − ∇ψ; neither comes from that subtraction.
    """

    psi: Any
    information: Any
    gradient: Any = None
    mmse: Any = None
    hessian: Any = None


class VectorChannel(Hashable, Protocol):
    """All that the solvers see of a prior. The two matrices are exact."""

    @property
    def second_moment(self) -> Array: ...

    @property
    def covariance(self) -> Array: ...

    @property
    def most_bits(self) -> int:
        """The accuracy past which one value would take many minutes."""

    def estimate(self, y: Floats, order: int, nats: float = FLOAT_NATS) -> PsiValues:
        """In float64, to about e^−nats and with no bound."""

    def enclose(self, y: Array, order: int, bits: int, *, sharp: int = 1) -> PsiValues:
        """For each positive semidefinite matrix in the balls y, to about 2^−bits up to the order `sharp`."""

    def growth(self, y: Array) -> arb:
        """M such that the Hessian at y + Δ lies within a factor e^(M‖Δ‖) of that at y, as long as M‖Δ‖ ≤ 1."""


class _Parts(NamedTuple):
    """The prior in one kind of number. `gaussian` is None if there is no such part."""

    second_moment: Array
    gaussian: Array | None
    basis: Array
    weights: Array
    labels: Array


class MixtureChannel:
    """The channel of an atom plus a Gaussian."""

    def __init__(self, mixture: Mixture) -> None:
        self.mixture, self.second_moment = mixture, mixture.second_moment
        self.covariance = self.second_moment - np.outer(mixture.mean, mixture.mean)
        basis, labels = mixture.span
        gaussian = mixture.gaussian if mixture.gaussian.any() else None
        self._exact = _Parts(self.second_moment, gaussian, basis, mixture.weights, labels)
        self._float_variance = float(self.covariance.trace())
        self.most_bits = _MOST_BITS_BY_SPAN[basis.shape[1]]
        self._converted: dict[int | None, _Parts] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return MixtureChannel, (self.mixture,)

    def _parts(self, y: Array) -> _Parts:
        key = ctx.prec if y.dtype == object else None
        if key not in self._converted:
            self._converted[key] = _Parts(*(None if each is None else like(each, y) for each in self._exact))  # type: ignore[arg-type]
        return self._converted[key]

    def estimate(self, y: Floats, order: int, nats: float = FLOAT_NATS) -> PsiValues:
        def integrate(parts: _Parts, snr: Floats) -> Sums:
            factor = matrices.float_factor(snr)
            factor = factor[:, : max(1, ((factor * factor).sum(axis=0) > np.exp(-nats)).sum())]
            return atom_integrals.estimate(Atoms(parts.weights, parts.labels, parts.labels @ factor), nats, order)

        is_tiny = self.mixture.span.basis.size and abs(y).max() * self._float_variance < TINY_FIELD
        return taylor(self, y) if is_tiny else self._local(y, order, integrate)

    def enclose(self, y: Array, order: int, bits: int, *, sharp: int = 1) -> PsiValues:
        def integrate(parts: _Parts, snr: Array) -> Sums:
            factor = matrices.near_factor(snr, arb(2) ** -(bits + _NULL_BITS))
            atoms = Atoms(parts.weights, parts.labels, times(parts.labels, factor))
            missed, span = norm(snr - times(factor, factor.T)) * ball(self._label_variance), len(snr)
            moved = [arb(0, missed * slope) for slope in (0.5, span / 4, span * span / 2)]  # Lemma R5
            return atom_integrals.enclose(atoms, bits, order, sharp=sharp).plus(Sums(*moved[: order + 1]))

        return (self.mixture.span.basis.size and near_zero(self, y, bits)) or self._local(y, order, integrate)

    def _local(self, y: Array, order: int, integrate: Callable[[_Parts, Array], Sums]) -> PsiValues:
        parts = self._parts(y)
        information, rest, basis = 0 * y[0, 0], 0 * y, parts.basis
        if parts.gaussian is not None:
            gain = np.eye(len(y), dtype=int) + 2 * times(parts.gaussian, y)
            shrink = inverse(gain)
            information, rest = matrices.log_det(gain) / 2, times(shrink, parts.gaussian)
            basis = times(shrink, basis) if basis.size else basis
        sums = integrate(parts, 2 * times(times(parts.basis.T, y), basis)) if basis.size else None
        information += sums.doubt if sums else 0
        psi = dot(y, parts.second_moment) - information
        if not order:
            return PsiValues(psi, information)
        mmse = rest + sandwich(basis, sums.errors) if sums else rest
        found = PsiValues(psi, information, parts.second_moment - mmse, mmse)
        if order == 1:
            return found
        square = sandwich(kronecker(basis, basis), sums.bends) if sums else 0 * kronecker(y, y)
        if parts.gaussian is not None:
            square = square + kronecker(rest, mmse) + kronecker(mmse - rest, rest)
        return found._replace(hessian=_symmetrised(square))

    def growth(self, y: Array) -> arb:
        """Lemma R6."""
        gaussian = self._parts(y).gaussian
        if gaussian is None:
            return 3 * ball(self._squared_diameter)
        identity = np.eye(len(y), dtype=int)
        stretch = 1 + norm(inverse(identity + 2 * times(gaussian, y)) - identity)
        return 6 * ball(self._squared_diameter) * stretch * stretch + 8 * norm(gaussian)

    @cached_property
    def _label_variance(self) -> Fraction:
        weights, labels = self.mixture.weights, self.mixture.span.labels
        total: Fraction = (weights @ (labels * labels) - (weights @ labels) ** 2).sum()
        return total

    @cached_property
    def _squared_diameter(self) -> Fraction:
        """Of the atoms, or a bound on it if they are many."""
        points = self.mixture.points
        bound: Fraction = 4 * max(dot(row, row) for row in points - self.mixture.mean)
        if len(points) > _FEW_ATOMS:
            return bound
        return max(dot(row - other, row - other) for i, row in enumerate(points) for other in points[: i + 1])  # type: ignore[no-any-return]


def _symmetrised(square: Array) -> Array:
    """From the matrix of Δ ↦ CΔC, that of Δ ↦ C(Δ + Δᵀ)C."""
    size = isqrt(len(square))
    both: Array = square + square[:, np.arange(len(square)).reshape(size, size).T.ravel()]
    return both


def taylor(channel: VectorChannel, y: Array, error: Any = 0, size: Any = 0) -> PsiValues:
    """To second order at 0, with the exact Hessian. It moves by at most `error` on the way to y, of norm `size`."""
    covariance = like(channel.covariance, y)
    squared_mean, gain = like(channel.second_moment - channel.covariance, y), 2 * sandwich(covariance, y)
    curved, gain = dot(y, gain) / 2 + error * size * size, gain + error * size
    psi, information = dot(y, squared_mean) + curved, dot(y, covariance) - curved
    hessian = _symmetrised(kronecker(covariance, covariance)) + error
    return PsiValues(psi, information, squared_mean + gain, covariance - gain, hessian)


def near_zero(channel: VectorChannel, y: Array, bits: int) -> PsiValues | None:
    """Taylor's formula in balls, if y is so small that this leaves no more to be had (Lemma R6)."""
    size = norm(y)
    if size > 2.0**-_TAYLOR_BITS or not (drift := channel.growth(0 * y) * size) < 2.0**-_TAYLOR_BITS:
        return None
    error = drift.expm1() * 2 * norm(to_balls(channel.covariance)) ** 2
    return taylor(channel, y, arb(0, error), size) if error * size < arb(2) ** -bits else None
