"""log 𝒵 and the Gibbs brackets for spherical and Gaussian priors, with no Markov chain.

x is on a sphere if either side is. At each node of the contour the posterior is a complex Gaussian, whose
moments are averaged with the nodes' weights.
"""

from collections.abc import Iterator
from math import sqrt
from typing import Any, NamedTuple, Self

import numpy as np

from hjsym.finite import contours
from hjsym.finite.draws import Brackets
from hjsym.finite.ensemble import Ensemble
from hjsym.finite.sites import log_sphere_mean
from hjsym.finite.spectrum import Diagonal, condensed
from hjsym.numeric.arrays import Floats

_GROUP = 9  # fields that try one contour; trying costs a twentieth of laying one


class Partition(NamedTuple):
    """log 𝒵 for the fields `a` and `b`, and the share of 𝒵 at each of the `nodes`."""

    log_partition: float
    shares: contours.Complexes
    nodes: contours.Contour
    a: Floats
    b: Floats

    @classmethod
    def of(cls, terms: contours.Complexes, top: float, nodes: contours.Contour, a: Floats, b: Floats) -> Self:
        """From terms in units of exp(`top`)."""
        total = terms.real.sum()
        return cls(float(top + np.log(total)), terms / total, nodes, a, b)


def _by_distance(points: Floats, centre: Floats) -> Any:
    return np.argsort(np.square(points - centre).sum(1), kind="stable")


class Rotational:
    """One draw at one t. Inside, both priors are rescaled to unit variance."""

    def __init__(self, ensemble: Ensemble, draw: Diagonal, t: float) -> None:
        self.ensemble, self._is_two_spheres = ensemble, ensemble.x.is_spherical and ensemble.y.is_spherical
        self.units = sqrt(ensemble.x.variance), sqrt(ensemble.y.variance)
        self.draw = draw._replace(X=draw.X / self.units[0], Y=draw.Y / self.units[1])
        self.c = t / ensemble.scale * (self.units[0] * self.units[1]) ** 2
        self.s = sqrt(2 * self.c) * draw.singular
        self.top = float(self.s.max() ** 2)
        self.poles, self.spread = condensed((self.s.max() - self.s) * (self.s.max() + self.s))
        self.counts = self.spread[:-2].sum(0)

    def log_partitions(self, fields: Floats) -> Floats:
        """log 𝒵 at each row (h₁, h₂)."""
        if self.c == 0 and self._is_two_spheres:  # the two sides are independent
            a, b = (self._field(side, fields[:, side, None]) for side in (0, 1))
            sizes = self.ensemble.m, self.ensemble.n
            sides = (log_sphere_mean(size, size * (u * u).sum(1))[0] for size, u in zip(sizes, (a, b), strict=True))
            return np.asarray(sum(sides) - self._cost(fields))
        return np.array([integral.log_partition for integral in self.integrals(fields)])

    def integrals(self, fields: Floats) -> list[Partition]:
        """One for each row (h₁, h₂). On two spheres nearby fields share a contour, which is most of the work."""
        found: dict[int, Partition] = {}
        roots = np.sqrt(fields)
        while len(found) < len(fields):
            pending = np.array([row for row in range(len(fields)) if row not in found])
            # The group of fields nearest to the first pending one, led by the one in its middle.
            group = pending[_by_distance(roots[pending], roots[pending[0]])][: _GROUP if self._is_two_spheres else 1]
            lead, *others = group[_by_distance(roots[group], roots[group].mean(0))].tolist()
            found[lead] = self._integral(*fields[lead])
            if others:
                shared = self._shared(found[lead], fields[lead], fields[others])
                found |= {row: integral for row, integral in zip(others, shared, strict=True) if integral}
        return [found[row] for row in range(len(fields))]

    def _integral(self, h1: float, h2: float) -> Partition:
        ensemble, (a, b) = self.ensemble, (self._field(0, h1), self._field(1, h2))
        sums = self._totals(a * a, b * b, self.s * a * b, (self.s * b) ** 2)
        poles = contours.Poles(ensemble.m, ensemble.n, self.top, self.poles, self.counts, sums)
        h1, h2 = h1 * self.units[0] ** 2, h2 * self.units[1] ** 2
        if self._is_two_spheres:
            nodes = contours.two_spheres(poles, self.c, h1, h2)
        else:
            rule = contours.on_sphere if ensemble.x.is_spherical else contours.over_radii
            nodes = rule(poles, lambda radius: (1 + 2 * h2 + 2 * self.c * radius, -h1 * radius))
        top = nodes.logs.real.max()
        return Partition.of(np.exp(nodes.logs - top), top, nodes, a, b)

    def _shared(self, lead: Partition, own: Floats, fields: Floats) -> Iterator[Partition | None]:
        """The integrals at other fields on the contour of `lead`, or None where it does not suit them."""
        nodes = lead.nodes
        a, b = self._field(0, fields[:, :1]), self._field(1, fields[:, 1:])
        # The exponent is linear in the totals of a², b² and s·a·b at each pole.
        changes = np.stack([a * a - lead.a**2, b * b - lead.b**2, self.s * (a * b - lead.a * lead.b)]) @ self.spread
        resolvent = 1 / (nodes.gap.ravel() + self.poles[:, None])
        in_a, in_b, cross = (changes @ resolvent.view(float)).view(complex).reshape(3, len(fields), *nodes.gap.shape)
        added = nodes.mu / 2 * in_a + nodes.lam / 2 * in_b + cross
        logs = nodes.logs + added
        tops = logs.real.max((1, 2))
        terms = np.exp(logs - tops[:, None, None])
        for row, top in enumerate(tops - self._cost(fields - own)):
            is_reliable = contours.is_reliable(terms[row], top, added[row].imag)
            yield Partition.of(terms[row], top, nodes, a[row], b[row]) if is_reliable else None

    def _field(self, side: int, h: Any) -> Floats:
        """a for side 0 and b for side 1: the coefficients of x and of y in the Hamiltonian."""
        signal, noise = ((self.draw.X, self.draw.U), (self.draw.Y, self.draw.V))[side]
        snr = 2 * h * self.units[side] ** 2
        return np.asarray(np.sqrt(snr) * noise + snr * signal)

    def _cost(self, fields: Floats) -> Floats:
        """h₁|x|² + h₂|y|² on two spheres."""
        return np.asarray(fields @ (np.square(self.units) * [self.ensemble.m, self.ensemble.n]))

    def _totals(self, *columns: Floats) -> Floats:
        return self.spread.T @ np.stack(columns, axis=1)

    def brackets(self, integral: Partition) -> Brackets:
        """As a batch of one draw. At a node, with R = 1/(λμ − s²), x has mean (μa + sb)R and variance μR."""
        log_partition, terms, nodes, a, b = integral
        matters = np.abs(terms) > contours.NEGLIGIBLE
        weights, (gap, lam, mu, xx, _) = terms[matters], (part[matters] for part in nodes)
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
