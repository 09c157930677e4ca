"""k communities: X = eᵢ − p with the weight pᵢ. For equal ones, ψ(y·I) takes two nested integrals whatever k is.

The logarithm of a sum of exponentials is the mean of a maximum of independent terms, each with a Gumbel variable
added. With F(v) = exp(−e^−v), let B(v) = E F(v − √(2y) Z) and A(v) = B(v − 2y). Then

    ψ(y·I) = ∫ (F − A B^(k−1)) dv − log k − y(1 + 1/k),    its derivative in y = ∫ A′ B^(k−1) dv − 1/k.

docs/bounds-rank.md, Lemma R7, bounds the errors.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil, floor, log, pi, sqrt
from typing import Any

import numpy as np
from flint import arb, ctx, fmpz_poly

from hjsym.numeric.arrays import Floats
from hjsym.numeric.balls import plus_or_minus
from hjsym.numeric.matrices import Array, like, to_fractions
from hjsym.numeric.trapezoid_bound import aliasing
from hjsym.priors.vector.atom_integrals import Rule
from hjsym.priors.vector.channel import FLOAT_NATS, TINY_FIELD, PsiValues, near_zero, taylor
from hjsym.priors.vector.mixture import Mixture

# These are the constants of Lemma R7.
_STRIP = 1.4  # below π/2, where F is bounded
_ON_STRIP = 13  # bounds F and three derivatives on the strip, and each integral along it, but for powers of its cosine
_TAILS, _TAILS_PER_CLASS = 55, 20
GROWTH = 6  # three times the squared diameter (Lemma R6)

_SPARE_NATS = 14


@dataclass(frozen=True)
class Communities:
    """The law, by the `shares` pᵢ of the communities."""

    shares: tuple[Fraction, ...]

    @cached_property
    def mean(self) -> Array:
        return np.full(len(self.shares), Fraction(0))

    @cached_property
    def second_moment(self) -> Array:
        shares = to_fractions(self.shares)
        return to_fractions(np.diag(shares) - np.outer(shares, shares))

    @cached_property
    def mixture(self) -> Mixture:
        atoms = np.eye(len(self.shares), dtype=int) - to_fractions(self.shares)
        return Mixture.of(zip(atoms, self.shares, strict=True))


@dataclass(frozen=True)
class EqualChannel:
    """A channel of rank one whose ψ(y) is that of `count` equal communities at y·I, over their k − 1 dimensions."""

    count: int
    most_bits = 450

    @property
    def second_moment(self) -> Array:
        return to_fractions([[Fraction(1, self.count)]])

    covariance = second_moment

    def growth(self, y: Array) -> arb:
        return arb(GROWTH)

    def estimate(self, y: Floats, order: int, nats: float = FLOAT_NATS) -> PsiValues:
        if (field := float(y[0, 0])) < TINY_FIELD:
            return taylor(self, y)
        if field > 2 * (nats + log(self.count)):
            return self._local(y, [log(self.count), 0.0, 0.0])
        with np.errstate(over="ignore", under="ignore"):
            return self._local(y, _Lattice(self.count, field, nats + log(self.count)).sums(order))

    def enclose(self, y: Array, order: int, bits: int, *, sharp: int = 1) -> PsiValues:
        if found := near_zero(self, y, bits):
            return found
        field, nats = y[0, 0].mid().max(y[0, 0].rad()), bits * log(2) + _SPARE_NATS
        overlap = (self.count - 1) * (-field / 2).exp() / 2
        if overlap < arb(-nats).exp():  # Lemma R2, with each atom a cluster
            sums = [entry + plus_or_minus(2 * overlap) for entry in (arb(self.count).log(), arb(0), arb(0))]
        else:
            sums = _Lattice(self.count, field, nats).sums(order)
        # The information, the MMSE and ψ″ ≤ 1/2 have slopes of at most 1, 1/2 and GROWTH/2.
        moved = plus_or_minus(GROWTH * (y[0, 0] - field))
        return self._local(y, [entry + moved for entry in sums])

    def _local(self, y: Array, sums: list[Any]) -> PsiValues:
        """From the information, the MMSE and ψ″ in all the dimensions together."""
        information, *others = (entry / (self.count - 1) for entry in sums)
        mmse, hessian = [np.array([[entry]]) for entry in others] + [None] * (2 - len(others))
        gradient = None if mmse is None else like(self.second_moment, y) - mmse
        return PsiValues(y[0, 0] / self.count - information, information, gradient, mmse, hessian)


class _Lattice:
    """The trapezoid rule in v, on nodes that the rule for √(2y) Z shares, so that each mean is a convolution."""

    def __init__(self, count: int, y: Any, nats: float) -> None:
        self.count, self.y, self.nats, self.model = count, y, nats, np.array([y])
        self.deviation = np.sqrt(2 * self.model)[0]
        deviation, self.reach = float(self.deviation), sqrt(2 * nats)
        self.step = float(np.float32(2 * pi * _STRIP / nats))
        self.inner = Rule.of_strip(min(_STRIP / deviation, self.reach) * (1 - 1e-9), nats)
        self.refinement = ceil(self.step / (deviation * self.inner.step))
        margin = deviation * self.reach + 1
        self.first = floor(-(margin + log(2 * nats)) / self.step)
        self.last = ceil((2 * float(y) + margin + log(count) + nats) / self.step)

    def sums(self, order: int) -> list[Any]:
        """The information, and up to `order` the MMSE and ψ″."""
        k, y = self.count, self.y
        planted, others = self._means(2 * y, (1, 2, 4)[order]), self._means(0 * y, (1, 1, 3)[order])
        most = _power(others[0], k - 2)
        every, gumbel = most * others[0], _derivatives(self._nodes(self.first, self.last, 0), 1)[0]
        integrands = [planted[0] * every - gumbel]
        if order:
            integrands.append(-planted[1] * every)
        if order == 2:
            integrands.append((planted[3] - 2 * planted[2]) * every + (k - 1) * planted[1] * others[2] * most)
        constants = 2 * y + np.log(like([k], self.model))[0], 1, 0
        return [
            each.sum() * self.step + c + self._outer_error() for each, c in zip(integrands, constants, strict=False)
        ]

    def _nodes(self, first: int, last: int, offset: int) -> Array:
        nodes: Array = like(np.arange(first, last + 1) * self.step, self.model) - offset * self._fine_step
        return nodes

    @property
    def _fine_step(self) -> Any:
        return like([self.step], self.model)[0] / self.refinement

    def _means(self, shift: Any, count: int) -> list[Array]:
        """The means of F(v − shift − √(2y) Z) and its next derivatives in v, at each node."""
        centre, half = round(float(shift / self._fine_step)), ceil(float(self.reach * self.deviation / self._fine_step))
        steps, ratio = range(centre - half - 2, centre + half + 3), self._fine_step / self.deviation
        normal = like(list(steps), self.model) * ratio - shift / self.deviation
        root = (2 * arb.pi()).sqrt() if self.model.dtype == object else sqrt(2 * pi)
        weights, totals = np.exp(normal * normal / -2) * (ratio / root), [self._inner_error()] * count
        for start in range(min(self.refinement, len(steps))):  # the steps that fall on one shifted copy of the nodes
            kernel, (whole, offset) = weights[start :: self.refinement], divmod(steps[start], self.refinement)
            values = _derivatives(self._nodes(self.first - whole - len(kernel) + 1, self.last - whole, offset), count)
            totals = [total + _convolved(each, kernel) for total, each in zip(totals, values, strict=True)]
        return totals

    def _inner_error(self) -> Any:
        return self.model.dtype == object and plus_or_minus(_ON_STRIP * self.inner.error() / arb(_STRIP).cos() ** 3)

    def _outer_error(self) -> Any:
        if self.model.dtype != object:
            return 0.0
        length = 1 + 2 * self.y + arb(self.count).log() + self.deviation * self.reach
        aliased = 2 * _ON_STRIP / arb(_STRIP).cos() ** 3 * aliasing(arb(_STRIP), arb(self.step))
        return plus_or_minus(
            length * (aliased + (_TAILS + _TAILS_PER_CLASS * self.count) * arb(1e-9 - self.nats).exp())
        )


def _derivatives(v: Array, count: int) -> list[Array]:
    """F(v) and its next derivatives, up to three."""
    x = np.exp(-v if v.dtype == object else np.minimum(-v, 10))  # past that, F is 0 in float64
    found = [np.exp(-x)]
    found += [x * found[0]] if count > 1 else []
    found += [(x - 1) * found[1]] if count > 2 else []
    found += [(x - 2) * found[2] - found[1]] if count > 3 else []
    return found


def _convolved(values: Array, kernel: Array) -> Array:
    """The entries of the convolution to which the whole kernel contributes."""
    if values.dtype != object or len(kernel) == 1:
        return np.convolve(values, kernel, "valid")
    # In fixed point, since Arb's own product is slow for coefficients of very different sizes.
    unit = arb(2) ** -ctx.prec
    first, second = (fmpz_poly([(x.mid() / unit).floor().unique_fmpz() for x in each]) for each in (values, kernel))
    blur, kernel_blur = (max(x.rad() for x in each) + 2 * unit for each in (values, kernel))
    error = plus_or_minus(blur * kernel.sum() + (_ON_STRIP + blur) * kernel_blur * len(kernel))
    product, square = first * second, unit * unit
    return np.array([square * product[n] + error for n in range(len(kernel) - 1, len(values))])


def _power(base: Array, exponent: int) -> Any:
    """By squaring, since the power of a ball around 0 is nan."""
    if exponent < 2:
        return base if exponent else 1
    half = _power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half
