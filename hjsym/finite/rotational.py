"""log 𝒵 and the Gibbs brackets for spherical and Gaussian priors, with no Markov chain.

x is on a sphere if either side is. At each node of the contour the posterior is a complex Gaussian, whose
moments are averaged with the nodes' weights.
"""

from math import sqrt
from typing import Any

import numpy as np

from hjsym.finite import contours
from hjsym.finite.draws import Brackets, Floats
from hjsym.finite.ensemble import Ensemble
from hjsym.finite.spectrum import Diagonal, condensed


class Rotational:
    """One draw at one t. Inside, both priors are rescaled to unit variance."""

    def __init__(self, ensemble: Ensemble, draw: Diagonal, t: float) -> None:
        self.ensemble = ensemble
        self.units = sqrt(ensemble.x.variance), sqrt(ensemble.y.variance)
        self.draw = draw._replace(X=draw.X / self.units[0], Y=draw.Y / self.units[1])
        self.c = t / ensemble.scale * (self.units[0] * self.units[1]) ** 2
        self.s = sqrt(2 * self.c) * draw.singular
        self.top = float(self.s.max() ** 2)
        self.poles, self.spread = condensed((self.s.max() - self.s) * (self.s.max() + self.s))
        self.counts = self.spread[:-2].sum(0)

    def log_partition(self, h1: float, h2: float) -> float:
        return self._integral(h1, h2)[0]

    def _integral(self, h1: float, h2: float) -> tuple[float, Any, contours.Nodes, Floats, Floats]:
        """log 𝒵, the nodes' weights, the nodes, and the fields a and b."""
        ensemble, (_, X, Y, U, V), s = self.ensemble, self.draw, self.s
        h1, h2 = h1 * self.units[0] ** 2, h2 * self.units[1] ** 2
        a, b = sqrt(2 * h1) * U + 2 * h1 * X, sqrt(2 * h2) * V + 2 * h2 * Y
        sums = self._totals(a * a, b * b, s * a * b, (s * b) ** 2)
        kernel = contours.Kernel(ensemble.m, ensemble.n, self.top, self.poles, self.counts, sums)
        rules = (contours.two_gaussians, contours.sphere_and_gaussian, contours.two_spheres)
        nodes = rules[ensemble.x.is_spherical + ensemble.y.is_spherical](kernel, self.c, h1, h2)
        top = nodes.logs.real.max()
        terms = np.exp(nodes.logs - top)
        return float(top + np.log(terms.real.sum())), terms / terms.real.sum(), nodes, a, b

    def _totals(self, *columns: Floats) -> Floats:
        return self.spread.T @ np.stack(columns, axis=1)

    def brackets(self, h1: float, h2: float) -> Brackets:
        """As a batch of one draw. At a node, with R = 1/(λμ − s²), x has mean (μa + sb)R and variance μR."""
        log_partition, weights, (gap, lam, mu, xx, _), a, b = self._integral(h1, h2)
        (_, X, Y, _, _), s, spread = self.draw, self.s, self.spread
        R = 1 / (gap[:, None] + self.poles)
        plain, with_lam, with_mu = (np.stack([weights, weights * lam, weights * mu]) @ R).real @ spread.T
        x, y = a * with_mu + s * b * plain, b * with_lam + s * a * plain
        middle = (np.hstack([mu[:, None] * R, R]).T * weights) @ np.hstack([lam[:, None] * R, R])
        left, right = (np.hstack([u[:, None] * spread, (s * v)[:, None] * spread]) for u, v in ((a, b), (b, a)))
        xy = left @ np.ascontiguousarray(middle.real) @ right.T
        xy.flat[:: len(xy) + 1] += s * plain
        sums = (R @ self._totals(X * a, X * s * b, Y * b, Y * s * a, X * X, Y * Y, s * X * Y, s * s)).T
        p, q, var_p, var_q, cov = mu * sums[0] + sums[1], lam * sums[2] + sums[3], mu * sums[4], lam * sums[5], sums[6]
        yy: Any = self.ensemble.n
        if not self.ensemble.y.is_spherical:
            squares = (R * R @ self._totals(b * b, s * a * b, (s * a) ** 2)).T
            yy = (yy + sums[7]) / mu + lam * lam * squares[0] + 2 * lam * squares[1] + squares[2]
        pp, qq = p * p + var_p, q * q + var_q
        u, v = self.units[0] ** 2, self.units[1] ** 2
        scalars = [u * xx, v * yy, u * v * xx * yy, u * u * pp, v * v * qq, u * v * (p * q + cov)]
        scalars.append((u * v) ** 2 * (pp * qq + 4 * p * q * cov + 2 * cov * cov))
        vectors = (sqrt(u) * x, sqrt(v) * y, sqrt(u * v) * xy)
        means = ((weights * scalar).real.sum() for scalar in scalars)
        return Brackets(*(np.asarray(part)[None] for part in (log_partition, *vectors, *means)))
