"""Piecewise polynomials for ψ and its kin, fitted where they are first needed. No bound is proved here.

The variable is u = log(1 + h/h₀). It is cut into *segments* of equal width, a segment is halved into *panels* until
22 samples resolve each, and a panel is cut into *parts* on which a short polynomial serves for look-up.
"""

from enum import IntEnum
from functools import cache
from math import expm1, log
from typing import NamedTuple

import numpy as np
from flint import arb

from hjsym.numeric.arrays import Flags, Floats
from hjsym.numeric.balls import precision
from hjsym.priors.psi import at_point
from hjsym.priors.psi.float_quadrature import Sampler, legendre

_ORIGIN = 1 / 32  # h₀, for a law of size 1
_WIDTH = 1.25  # of a segment, in u
_CHAINED = 12  # these first segments start from the one before, and later ones from a certified value
_SAMPLES = 22  # on a panel
_PARTS = 64  # of a panel
_TERMS = 6  # of the polynomial on a part
_INNER_NODES = 8  # between two samples, to integrate
_MOST_HALVINGS = 5
_SLOTS = _PARTS << _MOST_HALVINGS  # how many of the narrowest parts fill a segment
_RESOLVED = 3e-14  # the last Chebyshev coefficients of a finished panel, in units of its rounding noise
_POSITIVE = 1e-300  # samples are raised to this before their logarithm is taken
_EDGE = 1e-9  # a point this near the end of a segment, in segments, has both neighbours fitted


class Quantity(IntEnum):
    """What is fitted. Each is freed of its behaviour at 0 and ∞, with r = h/(1 + h), so that it keeps its digits."""

    INFORMATION = 0  # divided by r
    MMSE = 1  # times 1 + h
    PSI = 2  # divided by h r
    SLOPE = 3  # ψ′/r
    CURVATURE = 4  # ψ″ (1 + h)²; the quantities up to here are positive, and fitted by their logarithms
    THIRD = 5  # (1 + h) ψ‴/ψ″
    FOURTH = 6  # (1 + h)² ψ⁗/ψ″


class _Integrated(NamedTuple):
    """The quantities that come from the samples by integration, at one point or many."""

    psi: Floats
    slope: Floats
    information: Floats


class _Maps(NamedTuple):
    """Fixed linear maps from a panel's samples at the Chebyshev `points` of [−1, 1]."""

    points: Floats
    to_tail: Floats  # to the last two Chebyshev coefficients
    ends: Floats  # −1, the points and 1
    inner: Floats  # the nodes of a Gauss–Legendre rule between each two of these ends
    weights: Floats
    to_inner: Floats
    to_parts: Floats  # to the coefficients of the polynomial on each part
    centres: Floats  # of the parts


@cache
def _maps() -> _Maps:
    def chebyshev(count: int) -> Floats:
        return -np.cos(np.pi * (np.arange(count) + 0.5) / count)

    def interpolation(x: Floats) -> Floats:
        terms = np.sin(np.arccos(points)) * (-1.0) ** np.arange(_SAMPLES) / (x.reshape(-1, 1) - points)
        shares: Floats = terms / terms.sum(1, keepdims=True)
        return shares.T

    points, local = chebyshev(_SAMPLES), chebyshev(_TERMS)
    to_tail = np.cos(np.outer(np.arccos(points), [_SAMPLES - 2, _SAMPLES - 1])) * 2 / _SAMPLES
    nodes, weights = legendre(_INNER_NODES)
    ends = np.array([-1, *points, 1])
    lengths = np.diff(ends) / 2
    inner = ends[:-1] + lengths * (nodes[:, None] + 1)
    centres = (2 * np.arange(_PARTS) + 1) / _PARTS - 1
    on_parts = interpolation(centres[:, None] + local / _PARTS).reshape(_SAMPLES, _PARTS, _TERMS)
    level = on_parts[..., :1]  # taken out and put back, so that the ill-conditioned inverse sees small numbers
    to_parts = (on_parts - level) @ np.linalg.inv(np.vander(local, increasing=True)).T
    to_parts[..., :1] += level
    to_parts = to_parts.transpose(2, 0, 1).copy()
    return _Maps(points, to_tail, ends, inner, lengths * weights[:, None], interpolation(inner), to_parts, centres)


class PiecewiseFit:
    """The panels fitted so far, for derivatives up to order `top`, of a centred law of size about 1."""

    def __init__(self, sampler: Sampler, top: int) -> None:
        self.sampler, self.top = sampler, top
        self.segments: set[int] = set()
        self.covered = -1.0  # every h up to here is fitted
        self.carried = _Integrated(*np.zeros(3))  # at the end of the chained segments
        self.part_of_slot = np.zeros(0, np.intp)
        # The last axis of these four runs over the parts.
        self.inverse_middles, self.stretches = np.zeros(0), np.zeros(0)  # of h + h₀; from u to [−1, 1]
        self.scales = np.zeros((Quantity.PSI + top + 1, 0))
        self.coefficients = np.zeros((Quantity.PSI + top + 1, _TERMS, 0))

    def cover(self, h: Floats, most: float) -> None:
        """Fit the segments of h, whose largest entry is `most`."""
        last = int(log(1 + most / _ORIGIN) / _WIDTH + _EDGE)
        present = {last}
        if last >= _CHAINED:
            places = (np.log(h + _ORIGIN) - log(_ORIGIN)) / _WIDTH
            counts = np.bincount(np.append(places - _EDGE, places + _EDGE).astype(np.intp))
            present = set(np.flatnonzero(counts).tolist())
        if (lacking := (last + 1) * _SLOTS - self.part_of_slot.size) > 0:
            self.part_of_slot = np.concatenate([self.part_of_slot, np.zeros(lacking, np.intp)])
        chained = 1 + max((index for index in present if index < _CHAINED), default=-1)
        if chain := [index for index in range(chained) if index not in self.segments]:
            self.carried = self._add(chain, self.carried)
            self.covered = _ORIGIN * expm1(chained * _WIDTH) * (1 - 10 * _EDGE)
        for index in sorted(present - self.segments):
            self._add([index], self._anchor(_ORIGIN * expm1(index * _WIDTH)))

    def values(self, h: Floats, first: int, last: int) -> Floats:
        """A row for each `Quantity` from `first` to `last`, at points that are covered."""
        shifted = h + _ORIGIN
        parts = self.part_of_slot.take(((np.log(shifted) - log(_ORIGIN)) * (_SLOTS / _WIDTH)).astype(np.intp))
        x = np.log(shifted * self.inverse_middles.take(parts)) * self.stretches.take(parts)
        coefficients = self.coefficients[first : last + 1].take(parts, axis=2)
        rows: Floats = coefficients[:, _TERMS - 1] * x
        for power in range(_TERMS - 2, 0, -1):
            rows += coefficients[:, power]
            rows *= x
        rows += coefficients[:, 0]
        logarithms = rows[: Quantity.THIRD - first]
        np.exp(logarithms, out=logarithms)
        logarithms *= self.scales[first : first + len(logarithms)].take(parts, axis=1)
        return rows

    def _anchor(self, h: float) -> _Integrated:
        with precision(56):
            found = at_point.derivatives(self.sampler.law, arb(h), (0, 1))
            information = at_point.deficit(self.sampler.law, arb(h), 0)
        return _Integrated(*np.array([float(found[0]), float(found[1]), float(information)]))

    def _add(self, segments: list[int], start: _Integrated) -> _Integrated:
        """Fit consecutive segments, given the integrals at their left end, and return those at their right end."""
        middles, halves, samples = self._panels((np.array(segments) + 0.5) * _WIDTH)
        mmse, curvature, *higher = samples
        ends = _on_panels(middles, halves, _maps().ends)
        totals = self._integrals(middles, halves, ends, samples[:2], start)
        h = ends[:, 1:-1]
        psi, slope, information = (total[:, :-1] for total in totals)
        ramp = h / (1 + h)
        positive = np.maximum([information / ramp, mmse, psi / (h * ramp), slope / ramp, curvature], _POSITIVE)
        scales = np.ones((len(self.scales), len(h)))
        scales[: Quantity.THIRD] = positive[..., _SAMPLES // 2]
        rows = np.array([*np.log(positive / scales[: Quantity.THIRD, :, None]), *(row / curvature for row in higher)])
        for quantity in (Quantity.MMSE, Quantity.CURVATURE):  # their samples carry a factor exp(decay·h)
            rows[quantity] -= self.sampler.decay * h
        self._store(segments, middles, halves, rows, scales)
        return _Integrated(*(total[-1, -1] for total in totals))

    def _store(self, segments: list[int], middles: Floats, halves: Floats, rows: Floats, scales: Floats) -> None:
        """Cut each panel into its parts, and enter them in the index of slots."""
        maps = _maps()
        slots_of_part = np.rint(halves * (2 * _SLOTS / _PARTS / _WIDTH)).astype(np.intp).repeat(_PARTS)
        numbers = self.stretches.size + np.arange(slots_of_part.size)
        self.part_of_slot[segments[0] * _SLOTS : (segments[-1] + 1) * _SLOTS] = numbers.repeat(slots_of_part)
        inverse_middles = np.exp(-middles)[:, None] / _ORIGIN * np.exp(-halves[:, None] * maps.centres)
        coefficients = (rows[:, None] @ maps.to_parts).reshape(len(rows), _TERMS, -1)
        self.inverse_middles = np.append(self.inverse_middles, inverse_middles)
        self.stretches = np.append(self.stretches, (_PARTS / halves).repeat(_PARTS))
        self.scales = np.concatenate([self.scales, scales.repeat(_PARTS, axis=1)], axis=1)
        self.coefficients = np.concatenate([self.coefficients, coefficients], axis=2)
        self.segments.update(segments)

    def _panels(self, middles: Floats) -> tuple[Floats, Floats, Floats]:
        """Halve panels until the samples on each are resolved. Return their middles, half-widths and samples."""
        half = _WIDTH / 2
        done: list[tuple[Floats, Floats, Floats]] = []
        for halvings in range(_MOST_HALVINGS + 1):
            halves = np.full(len(middles), half)
            h = _on_panels(middles, halves, _maps().points)
            samples = self.sampler(h.ravel(), self.top).reshape(self.top, *h.shape)
            np.maximum(samples[:2], _POSITIVE, out=samples[:2])
            is_done = self._is_resolved(h, samples) | (halvings == _MOST_HALVINGS)
            if not done and is_done.all():
                return middles, halves, samples
            done.append((middles[is_done], halves[is_done], samples[:, is_done]))
            half /= 2
            if not len(middles := np.add.outer(middles[~is_done], (-half, half)).ravel()):
                break
        all_middles, all_halves, all_samples = zip(*done, strict=True)
        order = np.argsort(middles := np.concatenate(all_middles))
        return middles[order], np.concatenate(all_halves)[order], np.concatenate(all_samples, axis=1)[:, order]

    def _is_resolved(self, h: Floats, samples: Floats) -> Flags:
        """Higher derivatives are held to a hundred times the error of the MMSE and ψ″."""
        positive, higher, curvature = samples[:2], samples[2:], samples[1]
        logarithms, to_tail = np.log(positive / positive[..., :1]), _maps().to_tail
        errors = abs(logarithms @ to_tail).max((0, 2))
        for ratios in higher / curvature:
            errors = np.fmax(errors, abs(ratios @ to_tail).max(1) / (100 * abs(ratios).max(1) + _POSITIVE))
        noise = 1 + self.sampler.decay * h[:, -1] + abs(logarithms).max((0, 2)) / 4
        resolved: Flags = errors < _RESOLVED * noise
        return resolved

    def _integrals(
        self, middles: Floats, halves: Floats, ends: Floats, positive: Floats, start: _Integrated
    ) -> _Integrated:
        """ψ′ and ψ from ψ″, and the information from the MMSE, at each panel's samples and at its right end."""
        maps = _maps()
        h = _on_panels(middles, halves, maps.inner.ravel()).reshape(-1, *maps.inner.shape)
        scales = positive[..., _SAMPLES // 2, None]
        logarithms = (np.log(positive / scales) @ maps.to_inner).reshape(2, *h.shape) - self.sampler.decay * h
        damping = 1 / (1 + h)
        terms = np.exp(np.maximum(logarithms, -600)) * ((h + _ORIGIN) * damping * maps.weights)
        terms *= (scales * halves[:, None])[..., None]
        mmse, curvature = terms[0], terms[1] * damping
        slope = start.slope + curvature.sum(1).cumsum()
        information = start.information + mmse.sum(1).cumsum()
        # From one end a to the next b, ψ gains (b − a) ψ′(a) + ∫ (b − h) ψ″(h) dh.
        gains = np.diff(ends).ravel() * np.append(start.slope, slope[:-1])
        gains += (curvature * (ends[:, None, 1:] - h)).sum(1).ravel()
        psi = start.psi + gains.cumsum()
        return _Integrated(*(total.reshape(len(ends), -1) for total in (psi, slope, information)))


def _on_panels(middles: Floats, halves: Floats, x: Floats) -> Floats:
    """h at the points x of [−1, 1] on the panels with these middles in u. Rounding a large u would cost digits."""
    lefts = (middles - halves)[:, None]
    h: Floats = _ORIGIN * np.expm1(lefts) + _ORIGIN * np.exp(lefts) * np.expm1(halves[:, None] * (x + 1))
    return h
