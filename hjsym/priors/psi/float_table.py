"""ψ and its kin in float64 on arrays, from piecewise polynomials that are fitted where they are first needed.

The variable is u = log(1 + h/h₀), cut into segments of equal width. Each column is the logarithm of a positive
quantity, less its behaviour at 0 and ∞, so that values are accurate relative to themselves.
"""

import threading
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import expm1, factorial, isfinite, log
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import ArrayLike

from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.balls import precision
from hjsym.priors.law import Law
from hjsym.priors.psi import at_point
from hjsym.priors.psi.float_quadrature import Floats, Sampler, legendre, normalised

MAX_FLOAT_ORDER = 4

_LEAST_SIZE, _LEAST_WEIGHT = Fraction(1, 10**60), Fraction(1, 10**100)
_ORIGIN = 1 / 32  # h₀, for a law of size 1
_WIDTH = 1.25  # of a segment, in u
_CHAINED = 12  # these first segments start from the one before, and later ones from a certified value
_NODES, _PARTS, _TERMS = 22, 64, 6  # a panel's samples; the parts it is cut into for look-up; terms on each
_INNER = 8  # nodes between two samples, to integrate
_MOST_HALVINGS = 5
_SLOTS = _PARTS << _MOST_HALVINGS  # the narrowest parts in a segment
_CHUNK = 4096
_UNDERFLOW = 800.0
_ATANH = np.append(1 / np.arange(11.0, 2, -2), 0)  # atanh(q)/q − 1, in q²
_INFORMATION, _MMSE = -2, -1  # columns, after those of ψ's derivatives


class _Maps(NamedTuple):
    """Fixed linear maps from a panel's samples at the Chebyshev `points` of [−1, 1]."""

    points: Floats
    tail: Floats  # to the last Chebyshev coefficients
    sites: Floats  # −1, the points, 1, and then the nodes of a rule from each of those to the next
    weights: Floats
    to_inner: Floats  # to those nodes
    to_parts: Floats  # to the powers of a local variable on each part
    centres: Floats  # of the parts


@cache
def _maps() -> _Maps:
    def chebyshev(count: int) -> Floats:
        return -np.cos(np.pi * (np.arange(count) + 0.5) / count)

    def interpolation(x: Floats) -> Floats:
        terms = np.sin(np.arccos(points)) * (-1.0) ** np.arange(_NODES) / (x.reshape(-1, 1) - points)
        return (terms / terms.sum(1, keepdims=True)).T  # type: ignore[no-any-return]

    points, (nodes, weights), local = chebyshev(_NODES), legendre(_INNER), chebyshev(_TERMS)
    ends, centres = np.array([-1, *points, 1]), (2 * np.arange(_PARTS) + 1) / _PARTS - 1
    lengths = np.diff(ends) / 2
    inner = ends[:-1] + lengths * (nodes[:, None] + 1)
    tail = np.cos(np.outer(np.arccos(points), np.arange(_NODES - 2, _NODES))) * 2 / _NODES
    on_parts = interpolation(centres[:, None] + local / _PARTS).reshape(_NODES, _PARTS, _TERMS)
    middle = on_parts[..., :1]
    to_parts = (on_parts - middle) @ np.linalg.inv(np.vander(local, increasing=True)).T
    to_parts[..., :1] += middle
    to_parts = to_parts.transpose(2, 0, 1).copy()
    return _Maps(
        points, tail, np.append(ends, inner), lengths * weights[:, None], interpolation(inner), to_parts, centres
    )


class _Fit:
    """The panels fitted so far, for derivatives up to `top`, of a centred law of size about 1."""

    def __init__(self, sampler: Sampler, top: int) -> None:
        self.sampler, self.top = sampler, top
        self.segments: set[int] = set()
        self.covered, self.carried = -1.0, np.zeros(3)
        # One column for each part: 1/(its middle + h₀) and 1/(its half-width in u); then for each quantity the
        # coefficients and a scale. `parts` says which column serves each slot of u.
        self.places, self.numbers = np.zeros((2, 0)), np.zeros((top + 3, _TERMS + 1, 0))
        self.parts = np.zeros(0, np.intp)

    def cover(self, h: Floats, most: float) -> None:
        """Fit the segments of h, whose largest entry is `most`."""
        last = int(log(1 + most / _ORIGIN) / _WIDTH + 1e-9)
        present = {last}
        if last >= _CHAINED:
            needed = (np.log(h + _ORIGIN) - log(_ORIGIN)) / _WIDTH
            present = set(np.flatnonzero(np.bincount(np.append(needed - 1e-9, needed + 1e-9).astype(np.intp))).tolist())
        if (lacking := (last + 1) * _SLOTS - self.parts.size) > 0:
            self.parts = np.concatenate([self.parts, np.zeros(lacking, np.intp)])
        last = max((index for index in present if index < _CHAINED), default=-1)
        if chain := [index for index in range(last + 1) if index not in self.segments]:
            self.carried = self._add(chain, self.carried)
            self.covered = _ORIGIN * expm1((last + 1) * _WIDTH) * (1 - 1e-8)
        for index in sorted(present - self.segments):
            self._add([index], self._anchor(_ORIGIN * expm1(index * _WIDTH)))

    def _anchor(self, h: float) -> Floats:
        with precision(56):
            found = at_point.derivatives(self.sampler.law, arb(h), (0, 1))
            return np.array([float(found[0]), float(found[1]), float(at_point.deficit(self.sampler.law, arb(h), 0))])

    def _add(self, segments: list[int], start: Floats) -> Floats:
        """Fit consecutive segments, given ψ, ψ′ and the information at their left end; return those at the right."""
        middles, halves, samples = self._panels((np.array(segments) + 0.5) * _WIDTH)
        maps, fields = _maps(), _on_panels(middles, halves, _maps().sites)
        (psi, slope, nats), end = self._integrals(fields, halves, samples, start)
        h = fields[:, 1 : _NODES + 1]
        ramp = h / (1 + h)
        positive = np.maximum(
            [psi / (h * ramp), slope / ramp, *[samples[1]] * (self.top - 1), nats / ramp, samples[0]], 1e-300
        )
        scales = positive[..., _NODES // 2, None]
        columns = np.log(positive / scales)
        columns[2 :: self.top] -= self.sampler.decay * h  # ψ″ and the MMSE
        columns[3:-2] = samples[2:] / samples[1]
        numbers = np.empty((len(columns), _TERMS + 1, len(h), _PARTS))
        np.matmul(columns[:, None], maps.to_parts, out=numbers[:, :-1])
        numbers[:, -1] = scales
        places = np.empty((2, len(h), _PARTS))
        places[0] = np.exp(-middles)[:, None] / _ORIGIN * np.exp(-halves[:, None] * maps.centres)
        places[1] = _PARTS / halves[:, None]
        widths = np.rint(halves * (2 * _SLOTS / _PARTS / _WIDTH)).astype(np.intp).repeat(_PARTS)
        slots = slice(segments[0] * _SLOTS, (segments[-1] + 1) * _SLOTS)
        self.parts[slots] = (self.places.shape[1] + np.arange(widths.size)).repeat(widths)
        self.places = np.concatenate([self.places, places.reshape(2, -1)], axis=1)
        self.numbers = np.concatenate([self.numbers, numbers.reshape(len(columns), _TERMS + 1, -1)], axis=2)
        self.segments.update(segments)
        return end

    def _panels(self, middles: Floats) -> tuple[Floats, Floats, Floats]:
        """Halve panels until the samples on each are resolved. Return their middles, half-widths and samples."""
        maps, half = _maps(), _WIDTH / 2
        done: list[tuple[Floats, Floats, Floats]] = []
        for halvings in range(_MOST_HALVINGS + 1):
            halves = np.full(len(middles), half)
            h = _on_panels(middles, halves, maps.points)
            samples = self.sampler(h.ravel(), self.top).reshape(self.top, *h.shape)
            np.maximum(samples[:2], 1e-300, out=samples[:2])
            logs = np.log(samples[:2] / samples[:2, :, :1])
            errors = abs(logs @ maps.tail).max((0, 2))
            for ratios in samples[2:] / samples[1]:
                errors = np.fmax(errors, abs(ratios @ maps.tail).max(1) / (100 * abs(ratios).max(1) + 1e-300))
            noise = 1 + self.sampler.decay * h[:, -1] + abs(logs).max((0, 2)) / 4
            is_done = (errors < 3e-14 * noise) | (halvings == _MOST_HALVINGS)
            if not done and is_done.all():
                return middles, halves, samples
            done.append((middles[is_done], halves[is_done], samples[:, is_done]))
            half /= 2
            if not len(middles := np.add.outer(middles[~is_done], (-half, half)).ravel()):
                break
        all_middles, all_halves, all_samples = zip(*done, strict=True)
        order = np.argsort(middles := np.concatenate(all_middles))
        return middles[order], np.concatenate(all_halves)[order], np.concatenate(all_samples, axis=1)[:, order]

    def _integrals(self, fields: Floats, halves: Floats, samples: Floats, start: Floats) -> tuple[Floats, Floats]:
        """ψ and ψ′ from ψ″, and the information from the MMSE: at every sample, and at the far end."""
        maps = _maps()
        ends, x = fields[:, : _NODES + 2], fields[:, _NODES + 2 :].reshape(-1, *maps.weights.shape)
        scales = samples[:2, :, _NODES // 2, None]
        logs = (np.log(samples[:2] / scales) @ maps.to_inner).reshape(2, *x.shape) - self.sampler.decay * x
        damping = 1 / (1 + x)
        terms = np.exp(np.maximum(logs, -600)) * ((x + _ORIGIN) * damping * maps.weights)
        terms *= (scales * halves[:, None])[..., None]
        mmse, curvature = terms[0], terms[1] * damping
        gains = np.array([(curvature * (ends[:, None, 1:] - x)).sum(1), curvature.sum(1), mmse.sum(1)])
        totals = gains.reshape(3, -1).copy()
        totals[1:] = totals[1:].cumsum(1) + start[1:, None]
        steps = (ends[:, 1:] - ends[:, :-1]).ravel()
        totals[0] = (totals[0] + steps * np.concatenate([start[1:2], totals[1, :-1]])).cumsum() + start[0]
        return totals.reshape(gains.shape)[..., :-1], totals[:, -1]

    def columns(self, h: Floats, first: int, stop: int) -> Floats:
        """These consecutive quantities, without the factors that `Table` restores."""
        shifted = h + _ORIGIN
        index = self.parts.take(((np.log(shifted) - log(_ORIGIN)) * (_SLOTS / _WIDTH)).astype(np.intp))
        inverse, stretch = self.places.take(index, axis=1)
        x = np.log(shifted * inverse) * stretch
        numbers = self.numbers[first:stop].take(index, axis=2)
        value: Floats = numbers[:, _TERMS - 1] * x
        for power in range(_TERMS - 2, 0, -1):
            value += numbers[:, power]
            value *= x
        value += numbers[:, 0]
        logs = value[: 3 - first] if 0 <= first < 3 else value  # the others are ratios to ψ″
        np.exp(logs, out=logs)
        logs *= numbers[: len(logs), _TERMS]
        return value


def _on_panels(middles: Floats, halves: Floats, x: Floats) -> Floats:
    """h at the points x of [−1, 1] on the panels with these middles in u. Rounding a large u would cost digits."""
    lefts = (middles - halves)[:, None]
    fields: Floats = _ORIGIN * np.expm1(lefts) + _ORIGIN * np.exp(lefts) * np.expm1(halves[:, None] * (x + 1))
    return fields


class Table:
    """Float64 values for one law."""

    def __init__(self, law: Law) -> None:
        is_sized = not law.size or _LEAST_SIZE <= law.size <= 10**60
        if not is_sized or law.moment(2) > 10**100 or law.lightest < _LEAST_WEIGHT:
            raise LimitError("float64 needs a prior of size 1e-30 to 1e30 and weights above 1e-100; use digits instead")
        self.law, self.mean_square, self.variance = law, float(law.moment(1)) ** 2, float(law.widest)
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
        if points.ndim == 1 and 0 < points.size <= _CHUNK:
            return self._chunk(points, columns)
        flat, results = points.ravel(), [np.empty(points.size) for _ in columns]
        for start in range(0, len(flat), _CHUNK):
            for result, value in zip(results, self._chunk(flat[start : start + _CHUNK], columns), strict=True):
                result[start : start + _CHUNK] = value
        return [result.reshape(points.shape) for result in results]

    def _chunk(self, h: Floats, columns: Sequence[int]) -> list[Floats]:
        if not (isfinite(most := float(h.max())) and h.min() >= 0):
            raise InputError(f"h={h[~(np.isfinite(h) & (h >= 0))][0]} is not allowed; h must be finite and 0 or more")
        found = self._gaussian(h, columns) if self.law.is_gaussian else self._fitted(h, most, columns)
        if not self.mean_square:
            return found
        pairs = zip(columns, found, strict=True)
        return [value + self.mean_square * (1 if k else h) if k in (0, 1) else value for k, value in pairs]

    def _gaussian(self, h: Floats, columns: Sequence[int]) -> list[Floats]:
        snr = 2 * self.variance * h
        mmse = self.variance / (1 + snr)

        def value(column: int) -> Floats:
            if column == 0:
                # x − log(1 + x) = x q − 2 (atanh q − q), with q = x/(2 + x), does not cancel for small x.
                psi: Floats = (snr - np.log1p(snr)) / 2
                if (small := np.flatnonzero(snr < 0.1)).size:
                    q = (x := snr[small]) / (2 + x)
                    psi[small] = q * (x / 2 - np.polyval(_ATANH, q * q))
                return psi
            if column > 1:
                return mmse**column * float((-2) ** column * factorial(column - 1) / 2)
            return np.log1p(snr) / 2 if column == _INFORMATION else mmse if column == _MMSE else mmse * snr

        return list(map(value, columns))

    def _fitted(self, h: Floats, most: float, columns: Sequence[int]) -> list[Floats]:
        first, last = min(columns, default=0), max(columns, default=0)
        top, whole = MAX_FLOAT_ORDER if last > 2 else 2, h * self.unit
        is_saturated = most * self.unit > self.saturation
        h = np.minimum(whole, self.saturation) if is_saturated else whole
        with self.lock:
            fit = self.fits.get(top) or self.fits.setdefault(top, _Fit(self.sampler, top))
            if (most := min(most * self.unit, self.saturation)) > fit.covered:
                fit.cover(h, most)
            first, last = min(first, 2), 1 if is_saturated and not last else last
            found: dict[int, Floats] = dict(enumerate(fit.columns(h, first, last + 1 or top + 3), first))
        damping: Floats = 1 / (1 + h)
        ramp: Floats = h * damping

        def value(column: int) -> Floats:
            if column == 0:  # past saturation ψ is a straight line
                return ramp * (found[0] * h + found[1] * (whole - h) if is_saturated else found[0] * h)
            if column == _INFORMATION:
                return found[column] * ramp
            if column in (1, _MMSE):
                return found[column] * self.unit * (ramp if column == 1 else damping)
            curvature = found[2] * (self.unit * damping) ** column
            return curvature * found[column] if column > 2 else curvature

        return list(map(value, columns))


def _points(h: ArrayLike) -> Floats:
    try:
        return np.asarray(h).astype(np.float64, casting="unsafe" if np.isrealobj(h) else "safe", copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"h={shown(h)} is not an array of real numbers; give numbers that are 0 or more") from None
