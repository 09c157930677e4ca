"""The integrals behind ψ of a pair (X, Y) with finite support, each with a bound. See docs/bounds-general.md.

The same lines run on float64 arrays, where a rounding bound is added, and on arrays of balls.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, log, pi, sqrt
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb, arb_mat

from hjsym.balls import ball, plus_or_minus

Atom: TypeAlias = tuple[tuple[Fraction, Fraction], Fraction]

FLOAT_BITS = 44  # up to this accuracy the sums run in float64
PAIRS = ((0, 0), (0, 1), (1, 1))

_MOST_NODES = 3_000_000
_BLOCK = 100_000
_UNIT = 2.0**-53


class Integrals(NamedTuple):
    """ψ − h·ρ, the MMSE of each entry, and half of ∂ᵢ∂ⱼψ for each of `PAIRS`."""

    psi: arb
    mmse: list[arb]
    bends: list[arb]


class _Axis:
    """One coordinate of a cluster of atoms, centred and scaled to [−1/2, 1/2], with its trapezoid rule."""

    def __init__(self, values: Sequence[Fraction], h: arb, nats: float) -> None:
        low, high = min(values), max(values)
        self.diameter = ball(high - low)
        self.values = [ball((value - (low + high) / 2) / (high - low or 1)) for value in values]
        self.spread = (2 * h).sqrt() * self.diameter
        spread, reach = float(self.spread.upper()), sqrt(2 * nats)
        self.strip = min(0.9 * pi / max(spread, 1e-9), reach)
        self.step = min(2.0, float(np.float32(2 * pi * self.strip / (nats + self.strip**2 / 2))))
        self.half = 0 if self.spread.is_zero() else ceil((spread / 2 + reach) / self.step) + 1
        self.reach = reach

    def table(self) -> tuple[Any, Any]:
        """η φ(y − s x) for each node y and atom x, and −log(η φ(y)) for each node. With no signal, one node does."""
        if not self.half:
            return np.full((1, len(self.values)), arb(1)), np.array([arb(0)])
        nodes = np.array([arb(self.step) * k for k in range(-self.half, self.half + 1)])
        offset = ((2 * arb.pi()).sqrt() / self.step).log()
        gaps = nodes[:, None] - np.array(self.values) * self.spread
        return np.exp(-offset - gaps * gaps / 2), offset + nodes * nodes / 2

    def bounds(self) -> tuple[arb, arb]:
        """The rule's error for an integrand below φ(z)(1 + |z|) on the real line, and κ = cos θ on the strip."""
        if not self.half:
            return arb(0), arb(1)
        strip, reach = arb(self.strip), arb(self.reach)
        aliasing = 4 * (strip * strip / 2).exp() / (2 * arb.pi() * strip / self.step).expm1()
        return aliasing + 2 * (-reach * reach / 2).exp(), (strip * self.spread / 2).cos()


def integrals(atoms: Sequence[Atom], h: Sequence[arb], bits: int, *, bends: bool) -> Integrals:
    """Enclose the integrals at an exact h to about `bits` bits of the atoms' range. `bends` may be left out."""
    nats = bits * log(2) + 6
    clusters, overlap = _clusters(atoms, h, nats)
    parts = [_cluster(cluster, h, nats, in_floats=bits <= FLOAT_BITS, bends=bends) for cluster in clusters]
    ranges = [ball((max(values) - min(values)) ** 2) for values in zip(*(pair for pair, _ in atoms), strict=True)]
    return Integrals(
        sum((part.psi for part in parts), plus_or_minus(2 * overlap)),
        [sum((part.mmse[i] for part in parts), plus_or_minus(ranges[i] * overlap)) for i in range(2)],
        [
            sum((part.bends[k] for part in parts), plus_or_minus(2 * ranges[i] * ranges[j] * overlap))
            for k, (i, j) in enumerate(PAIRS if bends else ())
        ],
    )


def _clusters(atoms: Sequence[Atom], h: Sequence[arb], nats: float) -> tuple[list[list[Atom]], arb]:
    """Groups of atoms that the posterior all but never confuses, and the sum of the overlaps between groups."""

    def distance(a: Atom, b: Atom) -> arb:
        return (h[0] * ball((a[0][0] - b[0][0]) ** 2) + h[1] * ball((a[0][1] - b[0][1]) ** 2)) / 4

    clusters: list[list[Atom]] = []
    for atom in atoms:
        near = [cluster for cluster in clusters if any(distance(atom, other) < nats for other in cluster)]
        clusters = [cluster for cluster in clusters if cluster not in near]
        clusters.append([atom, *(other for cluster in near for other in cluster)])
    apart = ((a, b) for k, cluster in enumerate(clusters) for later in clusters[:k] for a in cluster for b in later)
    return clusters, sum((ball(a[1] * b[1]).sqrt() * (-distance(a, b)).exp() for a, b in apart), arb(0))


def _cluster(atoms: Sequence[Atom], h: Sequence[arb], nats: float, *, in_floats: bool, bends: bool) -> Integrals:
    axes = [_Axis([pair[i] for pair, _ in atoms], h[i], nats) for i in range(2)]
    if (2 * axes[0].half + 1) * (2 * axes[1].half + 1) > _MOST_NODES and nats > 8:
        return _cluster(atoms, h, nats * 0.8, in_floats=nats * 0.8 < FLOAT_BITS, bends=bends)
    mass = sum(weight for _, weight in atoms)
    shares = [ball(weight / mass) for _, weight in atoms]
    is_rare = min(weight for _, weight in atoms) < mass / 10**15
    entropy, *moments = _sums(axes, shares, in_floats=in_floats and not is_rare, bends=bends)
    (first, kappa_1), (second, kappa_2) = (axis.bounds() for axis in axes)
    error, kappa = 5 * (first + second), kappa_1.min(kappa_2)
    size = sum((axis.spread * (3 * axis.spread + 4) / 8 for axis in axes), 2 - kappa.log())
    squares = [sum((w * x * x for w, x in zip(shares, axis.values, strict=True)), arb(0)) for axis in axes]
    energy = sum((axis.spread * axis.spread * square / 2 for axis, square in zip(axes, squares, strict=True)), arb(0))
    ranges = [axis.diameter * axis.diameter for axis in axes]
    return Integrals(
        ball(mass) * (entropy + plus_or_minus(error * size) - energy + ball(mass).log()),
        [ball(mass) * ranges[i] * (squares[i] - moments[i] + plus_or_minus(error / kappa / 4)) for i in range(2)],
        [
            ball(mass) * ranges[i] * ranges[j] * (moment + plus_or_minus(error / kappa**3 / 16))
            for (i, j), moment in zip(PAIRS, moments[2:], strict=False)
        ],
    )


def _sums(axes: Sequence[_Axis], shares: Sequence[arb], *, in_floats: bool, bends: bool) -> list[arb]:
    """The trapezoid sums of p log L, of p⟨x⟩² and p⟨y⟩², and with `bends` of p Cov² for each of `PAIRS`."""
    (across, left), (down, right) = (axis.table() for axis in axes)
    x, y, weights = np.array(axes[0].values), np.array(axes[1].values), np.array(shares)
    arrays = [across, down, left, right, x, y, weights]
    across, down, left, right, x, y, weights = (array.astype(float) if in_floats else array for array in arrays)
    if in_floats:
        across, down = np.maximum(across, 1e-140), np.maximum(down, 1e-140)
    product, logarithm = (np.matmul, _log) if in_floats else (_product, np.log)
    rows, height = [], max(1, _BLOCK // len(down))
    for start in range(0, len(across), height):
        block, depth = across[start : start + height] * weights, left[start : start + height]
        p = product(block, down.T)
        firsts = [product(block * values, down.T) for values in (x, y)]
        means = [first / p for first in firsts]
        terms = [p * logarithm(p), firsts[0] * means[0], firsts[1] * means[1]]
        for i, j in PAIRS if bends else ():
            covariance = product(block * (x, y)[i] * (x, y)[j], down.T) / p - means[i] * means[j]
            terms.append(p * covariance * covariance)
        lift = depth * (block * down.sum(axis=0)).sum(axis=1) + (block * (down.T * right).sum(axis=1)).sum(axis=1)
        rows.append([terms[0].sum(axis=1) + lift, *(term.sum(axis=1) for term in terms[1:])])
    sums = [np.concatenate(column).sum() for column in zip(*rows, strict=True)]
    if not in_floats:
        return sums
    # Σ p (|log p| + the lifts + 1) is at most `size`, and every other integrand is at most p.
    rounding = 4 * _UNIT * (len(across) + len(down) + 2 * len(shares) + 30)
    size = 2 * log(len(across) * len(down)) + sum(float(axis.spread.upper()) ** 2 for axis in axes) / 4 + 30
    return [arb(total, rounding * (size if k == 0 else 1)) for k, total in enumerate(map(float, sums))]


def _product(left: Any, right: Any) -> Any:
    entries = (arb_mat(left.tolist()) * arb_mat(right.tolist())).entries()
    return np.fromiter(entries, dtype=object, count=len(entries)).reshape(len(left), -1)


def _log(p: Any) -> Any:
    """log p within 8u(1 + |log p|), from IEEE operations alone: numpy promises nothing of its own logarithm."""
    mantissa, exponent = np.frexp(p)
    centre = sqrt(0.5)
    ratio = (mantissa - centre) / (mantissa + centre)
    series = np.polynomial.polynomial.polyval(ratio * ratio, [2 / k for k in range(1, 23, 2)])
    return ratio * series + (exponent - 0.5) * 0.6931471805599453
