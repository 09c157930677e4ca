"""Rigorous float64 bounds of ψ′ and ψ″ at many h at once, for searches. docs/bounds-psi.md has the rounding analysis.

The sums use only + − × ÷ √, which IEEE 754 rounds correctly, and each has a relative error below `_ROUNDING`.
"""

from fractions import Fraction
from functools import cache
from math import inf, nextafter, pi, sqrt
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from hjsym.numeric.balls import precision
from hjsym.numeric.exact import logarithm
from hjsym.priors.law import Law
from hjsym.priors.psi import a_priori_bounds, at_point, on_intervals
from hjsym.priors.psi.zero_free_strips import KAPPA, AtomStrip, SlabStrip

Floats: TypeAlias = NDArray[np.float64]

_ROUNDING = 1e-9
_NATS = 21.0  # the rule aims at a relative error of e^−NATS/KAPPA³
_FLOOR = 300  # exponents are raised to −FLOOR
_TINY = 1e-120  # covers that, and underflow, in units of the prior's size
_ENTRIES = 12_000
_MOST_NODES = 6_000
_MOST_TERMS = 400_000  # nodes times atoms, beyond which balls are quicker
_BALL_BITS = 24


class Scan(NamedTuple):
    """Bounds of ψ′ and of ψ″ at each point, and of ψ″ on each cell between two points."""

    slope_low: Floats
    slope_high: Floats
    curvature_low: Floats
    curvature_high: Floats
    cell_low: Floats
    cell_high: Floats


@cache
def _powers() -> Floats:
    with precision(64):
        return np.cumprod(np.r_[1.0, np.full(16 * _FLOOR, float(arb(-1 / 16).exp()))], dtype=np.float64)


def decay(x: Floats) -> Floats:
    """exp(−min(x, FLOOR)) for x ≥ 0, with a relative error below 3e-12."""
    rest = np.minimum(x, _FLOOR) * 16
    whole = np.rint(rest)
    np.subtract(whole, rest, out=rest)
    result: Floats = rest * (1 / 120 / 16**5)
    for coefficient in (1 / 24 / 16**4, 1 / 6 / 16**3, 1 / 2 / 16**2, 1 / 16):
        result += coefficient
        result *= rest
    result += 1
    result *= _powers().take(whole.astype(np.intp))
    return result


def _errors(half_width: Floats, step: Floats, reach: float) -> tuple[Floats, Floats, float]:
    """d; the rule's error for B = e^{d²/2}; and 2φ(R)/R. Both errors are rounded up by 1%."""
    d = np.minimum(half_width, np.minimum(2 * pi / step, 20))
    return d, 2.03 * decay(d * (2 * pi / step - d / 2)), 0.81 / reach * float(decay(np.array([reach * reach / 2]))[0])


def _step(half_width: Floats, nats: float) -> Floats:
    d: Floats = np.minimum(half_width, sqrt(2 * nats))
    return np.minimum(2 * pi * d / (nats + d * d / 2), 0.75)


class _Atoms:
    def __init__(self, strip: AtomStrip) -> None:
        law = strip.law
        self.strip, self.is_even = strip, law.is_even
        self.values = np.array([float(piece.centre) for piece in law.pieces])
        rests = np.array([_rounded_off(piece.centre) for piece in law.pieces])
        self.squares = (np.subtract.outer(self.values, self.values) + np.subtract.outer(rests, rests)) ** 2
        self.places = np.array(list(map(float, strip.places)))
        self.weights = np.array([float(piece.weight) for piece in law.pieces])
        self.reach = sqrt(2 * (_NATS + 4 - 2 * logarithm(law.lightest)))
        self.size, self.second = len(self.values), float(law.moment(2))

    def shortcut(self, h: Floats) -> tuple[Floats, Floats]:
        """Bounds from the overlaps of pairs of atoms, and the nodes needed where those are not sharp."""
        squares, weights = self.squares.ravel(), np.sqrt(np.outer(self.weights, self.weights)).ravel()
        if self.size > 8:
            squares, weights = self.squares.diagonal(1).min(keepdims=True), np.array([self.size * self.squares.max()])
            mmse = weights @ decay(np.outer(squares / 4, h)) * 0.26
        else:
            mmse = (squares * weights) @ decay(np.outer(squares / 4, h)) * 0.26
        bounds = np.array([self.second - mmse, self.second + 0 * h, 0 * h, mmse * (self.squares[0, -1] / 2)])
        length = np.sqrt(2 * h * self.squares[0, -1]) + 2 * self.reach
        nodes = np.where(length < 200, length / (1 + self.is_even) / _step(self.strip.half_width(h), _NATS), inf)
        return bounds, np.where(mmse < 1e-8 * float(self.strip.law.variance), 0, nodes)

    def rule(self, h: Floats, count: int) -> Floats:
        places = self.places[:, None] * np.sqrt(2 * h)
        start = 0 * h if self.is_even else places[0] - self.reach
        step = (places[-1] + self.reach - start) / count
        z = np.arange(count + 1.0)[:, None] * step + (start - places)[:, None, :]
        terms = (decay(z * z * 0.5) * self.weights[:, None, None]).reshape(self.size, -1)
        density = terms.sum(0)
        shares = terms / density
        mean, bulk = self.values @ shares, abs(self.values) @ shares
        variance = (self.squares @ shares * shares).sum(0)  # twice the variance
        sums = (np.array([mean, bulk, variance]) ** 2 * density).reshape(3, count + 1, -1)
        slope, bulk, curvature = (sums.sum(1) - sums[:, 0] * (self.is_even / 2)) * (
            step * (1 + self.is_even) / sqrt(2 * pi)
        )
        _, aliasing, tail = _errors(self.strip.half_width(h), step, self.reach)
        share = aliasing / KAPPA**3 + _ROUNDING
        omitted = (tail + _TINY) * abs(self.values).max() ** 2
        # Sums of one sign keep their digits; ⟨x⟩ may not, and its errors scale with ∫ p ⟨|x|⟩².
        error = omitted + (bulk + omitted) * (aliasing * (1.02 / KAPPA) + 1e-20) + _ROUNDING * np.sqrt(bulk * slope)
        lost = (tail + _TINY) * self.squares[0, -1] ** 2 / 8
        return np.array(
            [slope - error, slope + error, curvature / 2 * (1 - share) - lost, (curvature / 2 + lost) * (1 + 2 * share)]
        )


class _SpikeAndSlab:
    """Up to τ = 9 the integrands are summed as they are; beyond, less what the Gaussian alone would give."""

    def __init__(self, strip: SlabStrip) -> None:
        self.strip, self.size, self.spike, self.slab = strip, 2, float(strip.spike.weight), float(strip.slab.weight)
        self.nats = _NATS + 6 - logarithm(strip.slab.weight)
        self.reach, self.mean_square = sqrt(2 * (self.nats + 6)), float(strip.spike.centre**2)

    def shortcut(self, h: Floats) -> tuple[Floats, Floats]:
        tau = 1 + 2 * h * self.strip.variance
        nodes = self.reach * np.sqrt(np.where(tau < 9, tau, 1)) / _step(self.strip.half_width(h), self.nats)
        return np.outer([0, inf, 0, inf], tau), np.where(tau < 1e40, nodes, inf)

    def rule(self, h: Floats, count: int) -> Floats:
        signal = 2 * h * self.strip.variance
        tau = 1 + signal
        is_direct, beta, sigma2 = tau < 9, signal / tau, self.strip.variance / tau
        width = np.where(is_direct, tau, 1)
        step = self.reach * np.sqrt(width) / count
        square = np.arange(count + 1.0)[:, None] ** 2 * (step * step)
        u = square * beta
        against = decay(u / 2) * (self.spike / self.slab * np.sqrt(tau))
        weights = decay(square / (2 * width)) / (1 + against)
        weights[0] /= 2
        weights *= np.where(is_direct, self.slab / np.sqrt(tau), self.spike) * step * sqrt(2 / pi)
        scaled = u / (1 + against)
        tilt = scaled * against
        plain, first = weights.sum(0), (weights * u).sum(0)
        second = (weights * np.where(is_direct, tilt, scaled) * (2 + tilt)).sum(0)
        d, aliasing, tail = _errors(self.strip.half_width(h), step, self.reach)
        error = aliasing * (d * d + 3 * width) ** 2 / KAPPA**3 + (2 * tail + _TINY) * (1 + width * self.reach**2) ** 2
        error *= np.where(is_direct, self.slab, 1)
        rounding = _ROUNDING * (plain + second + np.where(is_direct, 0, self.slab))
        slope = np.where(is_direct, first, self.slab * signal - first)
        slack = beta * error + _ROUNDING * (first + abs(slope))
        curvature = np.where(is_direct, plain, self.slab - plain) + second
        slopes = np.array([slope - slack, slope + slack]) * sigma2 + self.mean_square
        return np.concatenate(
            [slopes, np.array([curvature - error - rounding, curvature + error + rounding]) * 2 * sigma2**2]
        )


class Scanner:
    def __init__(self, law: Law, strip: AtomStrip | SlabStrip | None) -> None:
        self.law, self.most_nodes = law, min(_MOST_NODES, _MOST_TERMS // len(law.pieces))
        strip = strip if law.lightest * 10**30 >= 1 else None  # rarer pieces would underflow
        self.rules = strip and (_Atoms(strip) if isinstance(strip, AtomStrip) else _SpikeAndSlab(strip))
        self.is_closed = law.is_gaussian and law.moment(2) < 1e40 and (not law.widest or law.widest > 1e-40)

    def __call__(self, h: Floats) -> Scan:
        with np.errstate(all="ignore"):
            bounds = np.full((4, len(h)), np.nan)
            moderate = slice(h.searchsorted(1e60))
            if self.is_closed:
                bounds[:, moderate] = self._gaussian(h[moderate])
            elif self.rules and moderate.stop:
                bounds[:, moderate] = self._summed(self.rules, h[moderate])
            for index in np.isnan(bounds.sum(0)).nonzero()[0]:
                with precision(_BALL_BITS):
                    found = at_point.derivatives(self.law, arb(float(h[index])), (1, 2))
                bounds[:, index] = (*_ends(found[1]), *_ends(found[2]))
            bounds = np.maximum(bounds, 0) * np.array([[1 - 1e-15], [1 + 1e-15]] * 2)
            low, high = self._cells(h, bounds)
            if ((high - low) * h[:-1] > 35 * low * (h[1:] - h[:-1])).any():  # otherwise it cannot be sharper
                floor, ceiling = _scale_free(h, bounds)
                low, high = np.fmax(low, floor), np.fmin(high, ceiling)
            return Scan(bounds[0], bounds[1], bounds[2], bounds[3], low, high)

    def curvature(self, low: arb, high: arb) -> arb | None:
        """ψ″ on [low, high] from a scan, unless the interval is too narrow or too wide for that to be sharp."""
        start, stop = max(0.0, _ends(low)[0]), _ends(high)[1]
        if not (self.rules and stop < 1e60):
            return None
        with np.errstate(all="ignore"):
            swing = min(float(self._rates(np.array([start, stop]))[0][0]), 80 / (start + 1e-300)) * (stop - start)
            is_long = self.rules.shortcut(np.array([stop]))[1][0] > self.most_nodes
        if is_long or not 1e-5 < swing < 100 or stop - start < 1e-9 * stop:
            return None
        found = self(np.linspace(start, stop, 16 if swing < 4 else 64))
        return arb(float(found.cell_low.min())).union(float(found.cell_high.max()))

    def _gaussian(self, h: Floats) -> Floats:
        variance = float(self.law.variance)
        mmse = variance / (1 + 2 * h * variance)
        slope, curvature = 2 * variance * mmse * h + float(self.law.moment(1) ** 2), 2 * mmse * mmse
        return np.array(
            [
                slope * (1 - 1e-14) - 1e-300,
                slope * (1 + 1e-14) + 1e-300,
                curvature * (1 - 1e-14),
                curvature * (1 + 1e-14),
            ]
        )

    def _summed(self, rules: _Atoms | _SpikeAndSlab, h: Floats) -> Floats:
        """NaN where the rule would be too long."""
        # Below this h a point is moved up to it, and `_near_zero` brings the bounds back.
        least = 1e-30 / float(self.law.size)
        raised = np.maximum(h, least)
        bounds, nodes = rules.shortcut(raised)
        bounds[:, nodes > self.most_nodes] = np.nan
        pending = [((nodes > 0) & (nodes <= self.most_nodes)).nonzero()[0]]
        while pending:
            if not len(batch := pending.pop()):
                continue
            count = int(nodes[batch].max()) + 1
            if count * len(batch) * rules.size > _ENTRIES and len(batch) > 1:
                pending += np.array_split(batch, 2)
            else:
                bounds[:, batch] = rules.rule(raised[batch], count)
        return self._near_zero(h, bounds, least)

    def _near_zero(self, h: Floats, bounds: Floats, least: float) -> Floats:
        """ψ′(h) = ψ′(0) + ∫ ψ″, and ψ″ stays close to ψ″(0)."""
        near = h < least * 1e25
        if near.any():
            down, up = self._rates(np.array([0, least * 1e25])) if h[near].any() else (0, 0)
            factor = 1 + (down + up) * 2 * h[near] + 1e-14
            curvature = 2 * float(self.law.variance) ** 2 * np.array([1 / factor, factor])
            slope = (
                curvature * h[near] + float(self.law.moment(1) ** 2) + np.array([[-1e-300], [1e-300]]) * (h[near] > 0)
            )
            series = np.concatenate([slope, curvature])
            sharper = np.where(
                [[True], [False]] * 2, np.maximum(bounds[:, near], series), np.minimum(bounds[:, near], series)
            )
            bounds[:, near] = np.where(h[near] < least, series, sharper)
        return bounds

    def _rates(self, h: Floats) -> tuple[Floats, Floats]:
        """−down ≤ (log ψ″)′ ≤ up on each cell."""
        if isinstance(self.rules, _Atoms):
            return self.rules.squares[0, -1:] * 1.001, self.rules.squares[0, -1:] * 2.001
        with precision(_BALL_BITS):
            rates = a_priori_bounds.growth(self.law, arb(float(h[-1])), arb(float(h[-1])))
        assert rates
        # Both rates are σ² times a constant that grows with h.
        scale = (1 + 2 * float(self.law.widest) * h[-1]) / (1 + 2 * float(self.law.widest) * h[:-1]) * 1.001
        return _ends(rates[0])[1] * scale, _ends(rates[1])[1] * scale

    def _cells(self, h: Floats, bounds: Floats) -> tuple[Floats, Floats]:
        if self.law.is_gaussian or len(h) < 2:
            return bounds[2, 1:], bounds[3, :-1]
        if self.rules and h[-1] < 1e60:
            down, up = self._rates(h)
        else:
            with precision(_BALL_BITS):
                rates = [
                    a_priori_bounds.growth(self.law, arb(a), arb(b))
                    for a, b in zip(h[:-1].tolist(), h[1:].tolist(), strict=True)
                ]
                if rates[0] is None:
                    cells = zip(h[:-1].tolist(), h[1:].tolist(), strict=True)
                    low, high = np.array([_ends(on_intervals.over(self.law, arb(a), arb(b), 2)) for a, b in cells]).T
                    return np.maximum(low, 0), high
            down, up = np.array([[_ends(rate)[1] for rate in pair or ()] for pair in rates]).T
        swing = _at_most_decay((h[1:] - h[:-1]) / (1 / down + 1 / up) * 1.001)
        # ψ″ = 2 E V² ≤ 2 max V · MMSE, where down = 4 max V.
        mmse = np.minimum(_up(self.law.moment(2)) - bounds[0, :-1], 0.5 / h[:-1])
        high = np.fmin(np.maximum(bounds[3, 1:], bounds[3, :-1]) / swing, down * mmse * 0.501 + 1e-300)
        return np.minimum(bounds[2, 1:], bounds[2, :-1]) * swing, np.fmin(high, inf)


def _scale_free(h: Floats, bounds: Floats) -> tuple[Floats, Floats]:
    """ψ″ on each cell, for any law: (log(ψ″ + η))′ lies in [−2R²/h, 4.5R²/h], where η = (448/R + 5R) φ(R)/h²."""
    start, least, most = h[:-1], np.minimum(bounds[2, 1:], bounds[2, :-1]), np.maximum(bounds[3, 1:], bounds[3, :-1])
    square = np.fmin(np.fmax(2 * np.log(1e5 / (start * start * most)), 25), 100)
    slack = 0.4 * (448 + 5 * square) / np.sqrt(square) * decay(square / 2) / (start * start)
    swing = _at_most_decay(1.39 * square * (h[1:] - start) / start)
    return least * swing - slack, (most + slack) / swing


def _at_most_decay(x: Floats) -> Floats:
    """A lower bound of exp(−x)."""
    return np.where(x < _FLOOR, decay(np.fmin(x, _FLOOR)) * (1 - 1e-11), 0)


def _rounded_off(number: Fraction) -> float:
    """What `float` leaves out of a number."""
    (top, bottom), (near_top, near_bottom) = number.as_integer_ratio(), float(number).as_integer_ratio()
    return (top * near_bottom - near_top * bottom) / (bottom * near_bottom)


def _up(number: Fraction) -> float:
    return nextafter(float(number), inf) if number < 10**300 else inf


def _ends(value: arb) -> tuple[float, float]:
    """Floats on either side of a ball."""
    if not value.is_finite():
        return -inf, inf
    with precision(53):
        return nextafter(float(value.lower()), -inf), nextafter(float(value.upper()), inf)
