"""The distances of Theorem 2.1 at one size, on a grid over the box [0, M]³."""

from fractions import Fraction
from functools import lru_cache
from math import sqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.legendre import Legendre

from hjsym.finite.averages import controlled
from hjsym.finite.draws import triangular
from hjsym.finite.ensemble import Ensemble
from hjsym.finite.sampling import Draws, Job
from hjsym.numeric.arrays import Floats
from hjsym.priors import Prior
from hjsym.support.tasks import one_thread

_REPLICAS = 400
_FIELDS = 16
_DIGITS = 12


class Distance(NamedTuple):
    """As in `Series`."""

    value: float
    stderr: float = 0.0
    noise: float = 0.0


class BoxGrid(NamedTuple):
    """Rows (t, h₁, h₂) with t slowest, and the weights of ∫dh at one t."""

    points: Floats
    weights: Floats

    @classmethod
    def of(cls, side: float, nodes: int) -> Self:
        """t is evenly spaced. F is smooth in √h and bends most near h = 0, so √h takes Gauss–Lobatto nodes."""
        top = Legendre.basis(nodes - 1)
        roots = np.concatenate([[-1], top.deriv().roots().real, [1]])
        h, weights = side * ((1 + roots) / 2) ** 2, side * (1 + roots) / (nodes * (nodes - 1) * top(roots) ** 2)
        grid = np.meshgrid(np.linspace(0, side, nodes), h, h, indexing="ij")
        return cls(np.stack(grid, axis=-1).reshape(-1, 3), np.outer(weights, weights).ravel())

    def integrated(self, errors: Floats) -> Floats:
        """The L^∞_t L¹_h norm of each row."""
        norms: Floats = (abs(errors).reshape(len(errors), -1, len(self.weights)) @ self.weights).max(1)
        return norms


def sampled(job: Job, draws: Draws, box: BoxGrid, limit: Floats) -> dict[str, Distance]:
    """K of (2.2), and the distance from F̄_n to `limit` in the norms of Theorem 2.1 and of Remark 2.3."""
    with one_thread():
        rows = controlled(job.unplanted(draws), draws.controls)
        mean, random = rows.mean(0), np.random.default_rng(job.seed)
        root = job.widening() * triangular(rows - mean) / sqrt(job.samples * (job.samples - 1))
        # Errors with the covariance of the mean show what sampling does to a norm.
        noise = random.standard_normal((_REPLICAS, len(root))) @ root
    noise += random.standard_normal((_REPLICAS, 1)) * job.unseen()[:, 0]
    found = {"K": _concentration(draws.values[:, :, 0] - mean)}
    for name, norm in (("error", box.integrated), ("uniform", lambda errors: abs(errors).max(1))):
        value = norm((mean - limit)[None])[0]
        stderr = sqrt(np.square(norm(mean - limit + noise) - value).mean())  # with the bias of a norm
        found[name] = Distance(float(value), stderr, float(norm(noise).mean()))
    return found


def _concentration(deviations: Floats) -> Distance:
    squares = np.square(deviations).max(1)
    value = sqrt(squares.mean())
    return Distance(value, value and float(squares.std(ddof=1)) / sqrt(len(squares)) / (2 * value))


def decoupled(ensemble: Ensemble, alpha: Fraction, side: float) -> dict[str, Distance]:
    """L of (2.3), and for spheres the largest left side of (6.2) over h. At t = 0 nothing needs sampling."""
    h, ratio = side * (np.arange(1, _FIELDS + 1) / _FIELDS) ** 2, ensemble.m / ensemble.n
    gaps, spheres = [], []
    for law, size, power in ((ensemble.x, ensemble.m, 0.5), (ensemble.y, ensemble.n, -0.5)):
        (psi,), excess = law.floats(h), _excess(law, size, tuple(h.tolist()))
        gaps.append(np.append(ratio**power * excess + (ratio**power - float(alpha) ** power) * psi, 0))
        spheres += [Distance(float(abs(excess / h).max()))] * law.is_spherical
    found = {"L": Distance(float(abs(np.add.outer(*gaps)).max()))}
    return found | ({"sphere": spheres[0]} if spheres else {})


@lru_cache(maxsize=2)
def _excess(law: Prior, size: int, h: tuple[float, ...]) -> Floats:
    """ψ of a vector of this size, per entry, less its limit."""
    if not law.is_spherical:
        return np.zeros(len(h))
    return np.array(
        [float(law.psi(entry, size=size, digits=_DIGITS).value) - float(law.psi(entry).value) for entry in h]
    )
