"""The partition function of spherical and Gaussian priors, as an integral in at most two dimensions.

The uniform law on a sphere is a complex mixture of Gaussians: with |x|² = r in dimension m,

    E f(x) = Γ(m/2) (r/2)^(1−m/2) ∫ exp(λr/2) λ^(−m/2) E[f(x) | x ~ N(0, I/λ)] dλ/2πi.

Given precisions λ for x and μ for y the posterior is Gaussian, and singular where w = λμ meets the squared
singular values. Each contour passes through the saddle point, so that nothing cancels, and bends to the left,
so that the trapezoid rule converges geometrically. Both priors have unit variance here.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from math import ceil, cos, lgamma, log, pi, sin
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hjsym.errors import HjsymError
from hjsym.numeric.arrays import Floats

Complexes: TypeAlias = NDArray[np.complex128]
Shell: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
"""At given values of |x|²: the precision μ of y, and the part of the Hamiltonian that depends on |x|² alone."""

NEGLIGIBLE = 1e-12  # a node with less than this share of 𝒵 adds nothing to a bracket

_ANGLE = pi / 8  # from the vertical; the integrand falls along every ray from the saddle within π/4 of it
_STEP = 0.125
_REACH = 4.75
_SHORT_REACH = 3.2
_SHARED_STEP = 0.1  # on two spheres, where other fields use the contour too and oscillate along it
_CROSS_STEP = 0.14
_CROSS_NODES = 16  # on each side of the saddle
_RADII = 24
_RADIUS_STEP = 0.3  # at most, in log |x|², where a low dimension leaves a long tail beside the peak
_NATS = 23.0
_TOLERANCE = 2e-4  # between the rule and that of twice the step; the error of the rule is about its square
_SHARED_TOLERANCE = 1e-3  # there the error comes from oscillation, and falls faster than its square
_MOST_HALVINGS = 5
_LEAST_SUM = 1e-3  # of terms of size at most 1; below it they cancel too much
_LOST = 1e-8  # the share of a node at which the contour may end
_PROBES = 65
_FEW_POLES = 24  # whose product stays in the range of float64
_BLOCK = 1 << 13


class Poles(NamedTuple):
    """The spectrum as seen from its `top`: each pole is at w = top − depth, and stands for `counts` values.

    `sums` has a row for each pole: the totals of a², b², s·a·b and s²b² there, with s the singular value of A.
    """

    m: int
    n: int
    top: float
    depths: Floats
    counts: Floats
    sums: Floats

    def resolvent(self, gap: Any) -> Any:
        return 1 / (gap[..., None] + self.depths)

    def parts(self, gap: Any) -> tuple[Any, Any, Any]:
        """A, B and C at w = top + gap, such that log E exp(x·Ay + a·x + b·y) = (μA + λB)/2 + C."""
        if np.iscomplexobj(gap):
            is_few = len(self.counts) <= _FEW_POLES and set(self.counts.tolist()) <= {0, 1}
            sums, logs = (self._multiplied if is_few else self._off_axis)(gap.ravel())
            (a, b, cross), logs = sums.reshape(3, *gap.shape), logs.reshape(gap.shape)
        else:
            distances = gap[..., None] + self.depths
            sums, logs = 1 / distances @ self.sums, np.log(distances) @ self.counts
            a, b, cross = sums[..., 0], sums[..., 1], sums[..., 2]
        return a, b, cross + (min(self.m, self.n) * _log(self.top + gap) - logs) / 2

    def _multiplied(self, gap: Complexes) -> tuple[Complexes, Complexes]:
        """As `_off_axis` for simple poles, with one logarithm of their product in place of one for each."""
        size, side = np.abs(gap) + self.top, np.copysign(1, gap.imag)
        distances = gap + self.depths[:, None]
        products = np.cumprod(distances[self.counts == 1] * (1 / size), axis=0)
        # Each factor turns the product the same way, by less than π. So signs show each crossing of the cut.
        is_past = side * products.imag < 0
        turns = side * (is_past[1:] > is_past[:-1]).sum(0)
        sums = (self.sums[:, :3].T @ (1 / distances).view(float)).view(complex)
        return sums, _log(products[-1]) + len(products) * np.log(size) + 2j * pi * turns

    def _off_axis(self, gap: Complexes) -> tuple[Complexes, Complexes]:
        """Σ sums/(gap + depth) and Σ counts·log(gap + depth), in real arithmetic and in blocks that stay in cache."""
        sums, logs = np.empty((3, len(gap)), complex), np.empty(len(gap), complex)
        size, weights = max(64, _BLOCK // len(self.depths)), self.sums[:, :3].T
        for block in (slice(start, start + size) for start in range(0, len(gap), size)):
            x, y = gap.real[block] + self.depths[:, None], gap.imag[block].copy()
            squares = x * x + y * y
            logs.real[block], logs.imag[block] = self.counts @ np.log(squares) / 2, self.counts @ np.arctan2(y, x)
            inverse = 1 / squares
            sums.real[:, block], sums.imag[:, block] = weights @ (x * inverse), -y * (weights @ inverse)
        return sums, logs

    def exponent(self, gap: Any, lam: Any, mu: Any) -> Any:
        a, b, rest = self.parts(gap)
        return (mu * a + lam * b - self.m * _log(lam) - self.n * _log(mu)) / 2 + rest


def _log(z: Any) -> Any:
    """numpy vectorises the real functions, and not the complex logarithm."""
    if not np.iscomplexobj(z):
        return np.log(z)
    x, y = z.real.copy(), z.imag.copy()
    return np.log(x * x + y * y) / 2 + 1j * np.arctan2(y, x)


class Contour(NamedTuple):
    """𝒵 is the real part of Σ exp(logs). The other nodes are the conjugates of these. `radius` is |x|².

    Rows go across the saddle, and columns along it.
    """

    gap: Complexes
    lam: Complexes
    mu: Complexes
    radius: Floats
    logs: Complexes


def two_spheres(kernel: Poles, c: float, h1: float, h2: float) -> Contour:
    """√λ and √μ move on lines through the saddle: across it at fixed λμ, and along it on a hyperbola.

    While both keep a positive real part, λμ stays off the spectrum.
    """
    m, n = kernel.m, kernel.n
    gaps, values = _window(lambda logs: -_profile(kernel, np.exp(logs))[0], log(1e-13 * (1 + kernel.top)), 70, 0.1)
    best = int(np.clip(values.argmax(), 1, _PROBES - 2)) + np.arange(-1, 2)
    gap, (_, mus, stiffness) = np.exp(gaps[best[1]]), _profile(kernel, np.exp(gaps[best]))
    w, mu, spacing = kernel.top + gap, mus[1], gaps[1] - gaps[0]
    width = 0.75 * gap / w * spacing / np.sqrt(-np.diff(values[best], 2)[0])
    share = float(np.clip(np.log(mus[2] / mus[0]) / (2 * spacing * gap / w), 0, 1))
    constant = _normaliser(m) + _normaliser(n) - c * m * n - h1 * m - h2 * n + log(4 * w / (2 * pi) ** 2)

    bend = min(sin(_ANGLE), 0.5 / (width * max(share, 1 - share) * np.cosh(_REACH)))

    def rule(across: int, along: int, reach: float) -> Contour:
        step, last = _CROSS_STEP / 2**across, _CROSS_NODES << across
        u = step * np.arange(-last, last + 1)[:, None]
        q, dq = np.array([np.sinh(u), step * np.cosh(u)]) / np.sqrt(stiffness[1])
        p, dp = _hyperbola(along, bend, _SHARED_STEP, reach)
        first, second = 1 + (1 - share) * width * p + 1j * q, 1 + share * width * p - 1j * q
        lams, mus, gaps = w / mu * first**2, mu * second**2, gap + w * ((first * second) ** 2 - 1)
        logs = kernel.exponent(gaps, lams, mus) + (m * lams + n * mus) / 2 + _log(first * second * (width * dp * dq))
        return Contour(gaps, lams, mus, np.array(float(m)), logs + constant)

    # Only a saddle that is pressed against a pole has a long tail.
    nodes = rule(0, 0, _SHORT_REACH)
    is_whole = nodes.logs.real[:, -1].max() < nodes.logs.real.max() + log(_LOST) - 3
    return _refined(partial(rule, reach=_SHORT_REACH), nodes) if is_whole else _refined(partial(rule, reach=_REACH))


def _profile(kernel: Poles, gap: Floats) -> tuple[Floats, Floats, Floats]:
    """The least exponent at fixed λμ, the μ that attains it, and the curvature in log μ there."""
    a, b, rest = kernel.parts(gap)
    w, excess = kernel.top + gap, (kernel.n - kernel.m) / 2
    p, q = kernel.n + a, w * (kernel.m + b)
    z = np.sqrt(excess**2 + p * q)
    mu = (z + excess) / p if excess > 0 else q / (z - excess)
    return z - kernel.m / 2 * np.log(w) - excess * np.log(mu) + rest, mu, z


def on_sphere(kernel: Poles, shell: Shell) -> Contour:
    """x is spherical, and y is Gaussian."""
    radius = np.array([float(kernel.m)])
    mu, energy = shell(radius)
    return _refined(lambda _, along: _shells(kernel, radius, mu, energy + _normaliser(kernel.m), along))


def over_radii(kernel: Poles, given: Shell) -> Contour:
    """x is Gaussian too: a real integral over log |x|², with a contour on each sphere."""

    def shell(logs: Floats) -> tuple[Floats, Floats, Floats]:
        radius = np.exp(logs)
        mu, energy = given(radius)
        return radius, mu, logs - log(2) - radius / 2 + energy

    def laplace(logs: Floats) -> Floats:
        radius, mu, density = shell(logs)
        gap, width = _saddles(kernel, radius, mu)
        lam = (kernel.top + gap) / mu
        estimate: Floats = kernel.exponent(gap, lam, mu) + lam * radius / 2 + np.log(width / mu) + density
        return estimate

    low, high = log(kernel.m) - 20 - 3 * _NATS / kernel.m, log(kernel.m) + 20
    logs, values = _window(laplace, low, high, _NATS)
    first, last = _ends(values, _NATS)
    radii = max(_RADII, 2 * ceil((logs[last] - logs[first]) / (2 * _RADIUS_STEP)))

    def rule(across: int, along: int) -> Contour:
        nodes, step = np.linspace(logs[first], logs[last], (radii << across) + 1, retstep=True)
        radius, mu, density = shell(nodes)
        return _shells(kernel, radius, mu, density + log(step), along)

    return _refined(rule)


def _shells(kernel: Poles, radius: Floats, mu: Floats, constant: Floats, halvings: int) -> Contour:
    gap, width = (part[:, None] for part in _saddles(kernel, radius, mu))
    path, steps = _hyperbola(halvings, sin(_ANGLE))
    gaps, mus, radii = gap + 1.5 * width * path, mu[:, None], radius[:, None]
    lams = (kernel.top + gaps) / mus
    logs = kernel.exponent(gaps, lams, mus) + lams * radii / 2 + _log(1.5 * width * steps / (2 * pi * mus))
    return Contour(gaps, lams, mus.astype(complex), radii, logs + constant[:, None])


def _saddles(kernel: Poles, radius: Floats, mu: Floats) -> tuple[Floats, Floats]:
    """Where the Gaussian mean S of |x|² equals the radius, and the width of the saddle there.

    S^(−1/2) is concave and increasing in the gap, so Newton's method climbs to the root from the left.
    """
    pulls = np.stack([mu * mu, 2 * mu, np.ones_like(mu)], axis=1) @ kernel.sums[:, [0, 2, 3]].T
    gap, spare = mu / radius, kernel.m - min(kernel.m, kernel.n)
    for _ in range(100):
        resolvent, origin = kernel.resolvent(gap), 1 / (kernel.top + gap)
        pulled = pulls * resolvent**2
        mean = mu * (resolvent @ kernel.counts + spare * origin) + pulled.sum(1)
        slope = mu * (resolvent**2 @ kernel.counts + spare * origin**2) + 2 * (pulled * resolvent).sum(1)
        step, width = 2 * mean * (np.sqrt(mean / radius) - 1) / slope, np.sqrt(2 * mu / slope)
        gap = gap + step
        if (np.abs(step) <= 1e-3 * width + 1e-12 * gap).all():
            break
    return gap, width


def _normaliser(dimension: int) -> float:
    return lgamma(dimension / 2) + (1 - dimension / 2) * log(dimension / 2)


@lru_cache(maxsize=16)
def _hyperbola(halvings: int, bend: float, step: float = _STEP, reach: float = _REACH) -> tuple[Complexes, Complexes]:
    """The upper half of the path from 0, and the weights of dz/i, doubled for the lower half."""
    u = step / 2**halvings * np.arange((2 * ceil(reach / step / 2) << halvings) + 1)
    weights = step / 2**halvings * (1 + (u > 0)) * (cos(_ANGLE) * np.cosh(u) + 1j * bend * np.sinh(u))
    return 1j * cos(_ANGLE) * np.sinh(u) - bend * (np.cosh(u) - 1), weights


def _window(function: Callable[[Floats], Floats], low: float, high: float, nats: float) -> tuple[Floats, Floats]:
    """Probes that close in on a peak until several of them lie within `nats` of it, and their values."""
    for _ in range(30):
        probes = np.linspace(low, high, _PROBES)
        values = function(probes)
        first, last = _ends(values, nats)
        if last - first > (_PROBES // 2 if nats > 1 else 3):
            break
        low, high = probes[first], probes[last]
    return probes, values


def _ends(values: Floats, nats: float) -> tuple[int, int]:
    near = np.flatnonzero(values >= values.max() - nats)
    return max(0, int(near[0]) - 1), min(len(values) - 1, int(near[-1]) + 1)


def _refined(rule: Callable[[int, int], Contour], first: Contour | None = None) -> Contour:
    """Halve the step on each axis until every other node gives the same sum. `first` is rule(0, 0), if known."""
    halvings = np.zeros(2, dtype=int)
    while halvings.max() <= _MOST_HALVINGS:
        nodes = first if first and not halvings.any() else rule(*map(int, halvings))
        top = nodes.logs.real.max()
        is_rough = _is_rough(np.exp(nodes.logs - top).real, top)
        if not is_rough.any():
            return Contour(*np.broadcast_arrays(*nodes))
        halvings += is_rough
    raise HjsymError("the integral over the spheres did not converge")


def _is_rough(terms: Floats, top: float, tolerance: float = _TOLERANCE) -> Any:
    """For each axis, whether the rule of twice the step gives another sum."""
    coarse = np.array([terms[::2].sum() * min(2, len(terms)), terms[:, ::2].sum() * 2])
    return ~(np.abs(coarse - terms.sum()) <= (tolerance + 1e-14 * abs(top)) * terms.sum())


def is_reliable(terms: Complexes, top: float, phases: Floats) -> bool:
    """Whether a contour that was laid for other fields sums these terms too. The largest of them has size 1.

    `phases` are what the change of fields adds to their arguments. At a whole turn from one node to the next the
    terms would look smooth at both steps, so the comparison of the two sums is not enough.
    """
    row, column = np.unravel_index(np.abs(terms).argmax(), terms.shape)
    turn = np.ptp(phases[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2])
    total = terms.real.sum()
    ends = np.abs(np.concatenate([terms[0], terms[-1], terms[:, -1]])).max()
    is_whole = turn < pi and total > _LEAST_SUM and ends < _LOST * total
    return bool(is_whole and not _is_rough(terms.real, top, _SHARED_TOLERANCE).any())
