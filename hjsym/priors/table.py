"""ψ and its kin in float64 on arrays, from piecewise polynomials that are fitted where they are first needed.

The variable is u = log(1 + h/h₀), cut into segments of equal width. Each column is the logarithm of a positive
quantity, less its behaviour at 0 and ∞, so that values are accurate relative to themselves.
"""

import threading
from collections.abc import Sequence
from functools import cache
from math import factorial, isfinite
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import ArrayLike

from hjsym.balls import precision
from hjsym.errors import InputError, LimitError, shown
from hjsym.priors import values
from hjsym.priors.law import Law
from hjsym.priors.samples import Floats, Sampler, legendre, normalised

MAX_FLOAT_ORDER = 4

_ORIGIN = 1 / 32  # h₀, for a law of size 1
_WIDTH = 1.25  # of a segment, in u
_CHAINED = 12  # these first segments start from the one before, and later ones from a certified value
_NODES, _PARTS, _TERMS = 22, 32, 8  # a panel's samples; the parts it is cut into for look-up; terms on each
_MOST_HALVINGS = 5
_CHUNK = 8192
_UNDERFLOW = 800.0
_INFORMATION, _MMSE = -2, -1  # columns, after those of ψ's derivatives


class _Maps(NamedTuple):
    """Fixed linear maps from a panel's samples at the Chebyshev `points` of [−1, 1]."""

    points: Floats
    tail: Floats  # to the last Chebyshev coefficients
    inner: Floats  # the nodes of a rule from −1 to each point, and to 1
    weights: Floats
    to_inner: Floats
    to_parts: Floats  # to the powers of a local variable on each part


@cache
def _maps() -> _Maps:
    def chebyshev(count: int) -> Floats:
        return -np.cos(np.pi * (np.arange(count) + 0.5) / count)

    def interpolation(x: Floats) -> Floats:
        terms = np.sin(np.arccos(points)) * (-1.0) ** np.arange(_NODES) / (x.reshape(-1, 1) - points)
        return (terms / terms.sum(1, keepdims=True)).T  # type: ignore[no-any-return]

    points, (nodes, weights), local = chebyshev(_NODES), legendre(24), chebyshev(_TERMS)
    lengths = (np.append(points, 1.0)[:, None] + 1) / 2
    inner = lengths * (nodes + 1) - 1
    tail = np.cos(np.outer(np.arccos(points), np.arange(_NODES - 2, _NODES))) * 2 / _NODES
    on_parts = interpolation((2 * np.arange(_PARTS)[:, None] + 1 + local) / _PARTS - 1).reshape(_NODES, _PARTS, _TERMS)
    middle = on_parts[..., :1]
    to_parts = (on_parts - middle) @ np.linalg.inv(np.vander(local, increasing=True)).T
    to_parts[..., :1] += middle
    return _Maps(points, tail, inner, lengths * weights, interpolation(inner), to_parts.reshape(_NODES, -1))


class _Fit:
    """The panels fitted so far, for derivatives up to `top`, of a centred law of size about 1."""

    def __init__(self, sampler: Sampler, top: int) -> None:
        self.sampler, self.top = sampler, top
        self.segments: set[int] = set()
        self.covered, self.carried = -1.0, np.zeros(3)
        # One column for each part: its left end in h, 1/(its middle + h₀), 1/(its half-width in u); then for each
        # quantity a scale and the coefficients.
        self.places, self.numbers = np.zeros((3, 0)), np.zeros((top + 3, _TERMS + 1, 0))

    def cover(self, h: Floats) -> None:
        needed = np.log(h + _ORIGIN) / _WIDTH - np.log(_ORIGIN) / _WIDTH
        present = np.flatnonzero(np.bincount(np.concatenate([needed - 1e-9, needed + 1e-9]).astype(np.int64)))
        last = int(present[present < _CHAINED].max(initial=-1))
        if chain := [index for index in range(last + 1) if index not in self.segments]:
            self.carried = self._add(chain, self.carried)
            self.covered = float(_field(np.array((last + 1) * _WIDTH))) * (1 - 1e-8)
        for index in sorted(set(present.tolist()) - self.segments):
            self._add([index], self._anchor(float(_field(np.array(index * _WIDTH)))))

    def _anchor(self, h: float) -> Floats:
        with precision(56):
            found = values.derivatives(self.sampler.law, arb(h), (0, 1))
            return np.array([float(found[0]), float(found[1]), float(values.deficit(self.sampler.law, arb(h), 0))])

    def _add(self, segments: list[int], start: Floats) -> Floats:
        """Fit consecutive segments, given ψ, ψ′ and the information at their left end; return those at the right."""
        middles, halves, samples = self._panels((np.array(segments) + 0.5) * _WIDTH)
        maps, decay = _maps(), self.sampler.decay
        h = _on_panels(middles, halves, maps.points)
        integrals, end = self._integrals(middles, halves, samples, start)
        ramp = h / (1 + h)
        positive = np.array(
            [integrals[0] / (h * ramp), integrals[1] / ramp, samples[1], integrals[2] / ramp, samples[0]]
        )
        scales = np.maximum(positive[..., _NODES // 2, None], 1e-300)
        columns = np.log(np.maximum(positive, 1e-300) / scales)
        columns[[2, 4]] -= decay * h
        columns = np.concatenate([columns[:3], samples[2:] / samples[1], columns[3:]])
        scales = np.concatenate([scales[:3], np.ones((self.top - 2, len(h), 1)), scales[3:]])
        coefficients = (columns @ maps.to_parts).reshape(len(columns), -1, _TERMS).transpose(0, 2, 1)
        numbers = np.concatenate([np.repeat(scales[:, None, :, 0], _PARTS, axis=2), coefficients], axis=1)
        lefts = 2 * np.arange(_PARTS) / _PARTS - 1
        centres = _ORIGIN * np.exp(middles)[:, None] * np.exp(halves[:, None] * (lefts + 1 / _PARTS))
        places = [_on_panels(middles, halves, lefts).ravel(), 1 / centres.ravel(), np.repeat(_PARTS / halves, _PARTS)]
        places[0][0] *= bool(segments[0])
        at = int(np.searchsorted(self.places[0], places[0][0]))
        self.places = np.concatenate([self.places[:, :at], places, self.places[:, at:]], axis=1)
        self.numbers = np.concatenate([self.numbers[..., :at], numbers, self.numbers[..., at:]], axis=2)
        self.segments.update(segments)
        return end

    def _panels(self, middles: Floats) -> tuple[Floats, Floats, Floats]:
        """Halve panels until the samples on each are resolved. Return their middles, half-widths and samples."""
        maps, half, done = _maps(), _WIDTH / 2, []
        for halvings in range(_MOST_HALVINGS + 1):
            halves = np.full(len(middles), half)
            h = _on_panels(middles, halves, maps.points)
            samples = np.maximum(found := self.sampler(h.ravel(), self.top).reshape(self.top, *h.shape), 1e-300)
            samples[2:] = found[2:]
            logs, ratios = np.log(samples[:2] / samples[:2, :, :1]), samples[2:] / samples[1]
            ratios /= 100 * np.maximum(abs(ratios).max(2, keepdims=True), 1e-300)
            errors = abs(np.concatenate([logs, ratios]) @ maps.tail).max((0, 2))
            noise = 1 + self.sampler.decay * h[:, -1] + abs(logs).max((0, 2)) / 4
            is_done = (errors < 3e-14 * noise) | (halvings == _MOST_HALVINGS)
            done.append((middles[is_done], halves[is_done], samples[:, is_done]))
            half /= 2
            if not len(middles := np.add.outer(middles[~is_done], (-half, half)).ravel()):
                break
        all_middles, all_halves, all_samples = zip(*done, strict=True)
        order = np.argsort(middles := np.concatenate(all_middles))
        return middles[order], np.concatenate(all_halves)[order], np.concatenate(all_samples, axis=1)[:, order]

    def _integrals(self, middles: Floats, halves: Floats, samples: Floats, start: Floats) -> tuple[Floats, Floats]:
        """ψ and ψ′ from ψ″, and the information from the MMSE: at every sample, and at the far end."""
        maps, shape = _maps(), (len(halves), *_maps().inner.shape)
        ends = _on_panels(middles, halves, np.append(maps.points, 1.0))
        x = _on_panels(middles, halves, maps.inner.ravel()).reshape(shape)
        scales = samples[:2, :, _NODES // 2, None]
        logs = (np.log(samples[:2] / scales) @ maps.to_inner).reshape(2, *shape) - self.sampler.decay * x
        measure = (x + _ORIGIN) / (1 + x) * maps.weights * halves[:, None, None]
        mmse, curvature = np.exp(np.maximum(logs, -600)) * scales[..., None] * measure
        curvature /= 1 + x
        gains = np.array([(curvature * (ends[..., None] - x)).sum(2), curvature.sum(2), mmse.sum(2)])
        runs = ends - _on_panels(middles, halves, np.array([-1.0]))
        for index in range(len(halves)):
            gains[0, index] += start[1] * runs[index]
            gains[:, index] += start[:, None]
            start = gains[:, index, -1]
        return gains[..., :-1], start

    def columns(self, h: Floats, columns: Sequence[int]) -> list[Floats]:
        index = self.places[0].searchsorted(h, "right") - 1
        x = np.log((h + _ORIGIN) * self.places[1].take(index)) * self.places[2].take(index)
        results = []
        for column in columns:
            scale, *coefficients = self.numbers[column].take(index, axis=1)
            value = coefficients.pop()
            for coefficient in reversed(coefficients):
                value *= x
                value += coefficient
            results.append(value if column > 2 else np.exp(value) * scale)
        return results


def _field(u: Floats) -> Floats:
    return _ORIGIN * np.expm1(u)


def _on_panels(middles: Floats, halves: Floats, x: Floats) -> Floats:
    """h at the points x of [−1, 1] on the panels with these middles in u. Rounding a large u would cost digits."""
    u, offsets = middles[:, None], halves[:, None] * x
    return np.where(u < 2, _field(u + offsets), _ORIGIN * (np.exp(u) * np.exp(offsets) - 1))


class Table:
    """Float64 values for one law."""

    def __init__(self, law: Law) -> None:
        if 0 < law.size * 10**60 < 1 or law.size > 10**60 or law.moment(2) > 10**100 or law.lightest * 10**100 < 1:
            raise LimitError("float64 needs a prior of size 1e-30 to 1e30 and weights above 1e-100; use digits instead")
        self.law, self.mean_square = law, float(law.moment(1) ** 2)
        self.fits: dict[int, _Fit] = {}
        self.lock = threading.Lock()
        if not law.is_gaussian:
            self.unit, self.sampler = normalised(law)
            self.saturation = _UNDERFLOW / self.sampler.decay if self.sampler.decay else 1e300

    def derivatives(self, h: ArrayLike, orders: Sequence[int]) -> list[Floats]:
        if not set(orders) <= set(range(MAX_FLOAT_ORDER + 1)):
            raise InputError(f"orders={shown(orders)}: float64 has orders 0 to {MAX_FLOAT_ORDER}; use psi for more")
        return self._evaluate(h, orders)

    def deficit(self, h: ArrayLike, order: int) -> Floats:
        """The information (order 0) or the MMSE (order 1)."""
        return self._evaluate(h, [_MMSE if order else _INFORMATION])[0]

    def _evaluate(self, h: ArrayLike, columns: Sequence[int]) -> list[Floats]:
        points = _points(h)
        flat, results = points.ravel(), [np.empty(points.size) for _ in columns]
        compute = self._gaussian if self.law.is_gaussian else self._fitted
        for start in range(0, len(flat), _CHUNK):
            part = flat[start : start + _CHUNK]
            if not (part.min() >= 0 and isfinite(part.max())):
                raise InputError(
                    f"h={part[~(np.isfinite(part) & (part >= 0))][0]} is not allowed; h must be finite and 0 or more"
                )
            for column, result, value in zip(columns, results, compute(part, columns), strict=True):
                if self.mean_square and column in (0, 1):
                    value = value + self.mean_square * (1 if column else part)
                result[start : start + _CHUNK] = value
        return [result.reshape(points.shape) for result in results]

    def _gaussian(self, h: Floats, columns: Sequence[int]) -> list[Floats]:
        variance = float(self.law.variance)
        snr = 2 * variance * h
        mmse = variance / (1 + snr)

        def value(column: int) -> Floats:
            if column == 0:
                # x − log(1 + x) = x q − 2 (atanh q − q), with q = x/(2 + x), does not cancel for small x.
                q = snr / (2 + snr)
                rest = np.polyval(1 / np.arange(19.0, 2, -2), q * q) * q**3
                return np.where(snr < 0.25, snr * q / 2 - rest, (snr - np.log1p(snr)) / 2)
            if column > 1:
                return (-2 * mmse) ** column * (factorial(column - 1) / 2)
            return np.log1p(snr) / 2 if column == _INFORMATION else mmse if column == _MMSE else mmse * snr

        return list(map(value, columns))

    def _fitted(self, h: Floats, columns: Sequence[int]) -> list[Floats]:
        top = MAX_FLOAT_ORDER if max(columns, default=0) > 2 else 2
        whole = h * self.unit
        h = np.minimum(whole, self.saturation)
        with self.lock:
            fit = self.fits.get(top) or self.fits.setdefault(top, _Fit(self.sampler, top))
            if h.max() > fit.covered:
                fit.cover(h)
            needed = list(
                {*columns, *(2 for column in columns if column > 2), *(1 for column in columns if not column)}
            )
            found = dict(zip(needed, fit.columns(h, needed), strict=True))
        damping = 1 / (1 + h)
        ramp = h * damping

        def value(column: int) -> Floats:
            if column == 0:  # past saturation ψ is a straight line
                return ramp * (found[0] * h + found[1] * (whole - h))
            if column == _INFORMATION:
                return found[column] * ramp
            if column in (1, _MMSE):
                return found[column] * self.unit * (ramp if column == 1 else damping)
            return found[2] * (self.unit * damping) ** column * (found[column] if column > 2 else 1)

        return list(map(value, columns))


def _points(h: ArrayLike) -> Floats:
    try:
        return np.asarray(h).astype(np.float64, casting="unsafe" if np.isrealobj(h) else "safe", copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"h={shown(h)} is not an array of real numbers; give numbers that are 0 or more") from None
