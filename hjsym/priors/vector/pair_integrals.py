"""The integrals behind ψ of a pair (X, Y) with finite support, each with a bound. See docs/bounds-general.md."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations
from math import ceil, log, pi, sqrt
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb

from hjsym.numeric.balls import ball, plus_or_minus
from hjsym.priors.vector.plane_sums import PAIRS, Table, sums

Atom: TypeAlias = tuple[tuple[Fraction, Fraction], Fraction]

FLOAT_BITS = 44  # up to this accuracy the sums run in float64

_MOST_NODES = 30_000_000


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

    def table(self, log_weights: Any) -> Table:
        """w η φ(y − s x) for each node y and atom x. With no signal, one node does."""
        values, logs = np.array(self.values), log_weights[None, :]
        if self.half:
            nodes = np.array([arb(self.step) * k for k in range(-self.half, self.half + 1)])
            gaps = nodes[:, None] - values * self.spread
            logs = gaps * gaps * -0.5 + (logs + (self.step / (2 * arb.pi()).sqrt()).log())
        return Table(np.exp(logs), logs, values)

    def bounds(self) -> tuple[arb, arb]:
        """The rule's error for an integrand below φ(z) on the real line, and κ = cos θ on the strip."""
        if not self.half:
            return arb(0), arb(1)
        strip, reach = arb(self.strip), arb(self.reach)
        aliasing = 2 * (strip * strip / 2).exp() / (2 * arb.pi() * strip / self.step).expm1()
        return aliasing + (-reach * reach / 2).exp(), (strip * self.spread / 2).cos()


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
    clusters: list[list[Atom]] = []
    for atom in atoms:
        near = [cluster for cluster in clusters if any(_distance(atom, other, h) < nats for other in cluster)]
        clusters = [cluster for cluster in clusters if cluster not in near]
        clusters.append([atom, *(other for cluster in near for other in cluster)])
    apart = ((a, b) for k, cluster in enumerate(clusters) for later in clusters[:k] for a in cluster for b in later)
    return clusters, _overlap(apart, h)


def _distance(a: Atom, b: Atom, h: Sequence[arb]) -> arb:
    return (h[0] * ball((a[0][0] - b[0][0]) ** 2) + h[1] * ball((a[0][1] - b[0][1]) ** 2)) / 4


def _overlap(pairs: Iterable[tuple[Atom, Atom]], h: Sequence[arb]) -> arb:
    """Σ ∫√(pⱼpₖ)."""
    return sum((ball(a[1] * b[1]).sqrt() * (-_distance(a, b, h)).exp() for a, b in pairs), arb(0))


def _cluster(atoms: Sequence[Atom], h: Sequence[arb], nats: float, *, in_floats: bool, bends: bool) -> Integrals:
    """Every integrand is at most a multiple of Σ √(pⱼpₖ), so the rule's error is relative to the overlap."""
    weights = np.array([ball(weight) for _, weight in atoms])
    log_weights, overlap = np.log(weights), _overlap(combinations(atoms, 2), h)
    entropy = -weights.dot(log_weights)
    if len(atoms) == 1:
        return Integrals(-entropy, [arb(0)] * 2, [arb(0)] * 3)
    relative = max(8.0, nats + float(overlap.log()))
    while True:
        axes = [_Axis([pair[i] for pair, _ in atoms], h[i], relative) for i in range(2)]
        if (2 * axes[0].half + 1) * (2 * axes[1].half + 1) < _MOST_NODES or relative < 8:
            break
        relative *= 0.8
    tolerance = float((overlap * arb(4 - relative).exp()).upper())
    tables = axes[0].table(log_weights), axes[1].table(0 * log_weights)
    doubt, *moments = sums(tables, tolerance, in_floats=in_floats, bends=bends)
    (first, kappa_1), (second, kappa_2) = (axis.bounds() for axis in axes)
    error, kappa = plus_or_minus(1.1 * (first + second) * overlap), kappa_1.min(kappa_2)
    ranges = [axis.diameter * axis.diameter for axis in axes]
    return Integrals(
        doubt - entropy + error * (12 - 3 * kappa.log()),
        [ranges[i] * (moments[i] + error / kappa / 2) for i in range(2)],
        [
            ranges[i] * ranges[j] * (moment + error / kappa**3 / 4)
            for (i, j), moment in zip(PAIRS, moments[2:], strict=False)
        ],
    )
