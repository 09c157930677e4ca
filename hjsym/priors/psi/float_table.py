"""ψ and its kin in float64 on arrays, each accurate relative to itself. No bound is proved here."""

import threading
from collections.abc import Sequence
from fractions import Fraction
from math import factorial, isfinite

import numpy as np
from numpy.typing import ArrayLike

from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.arrays import Floats
from hjsym.priors.law import Law
from hjsym.priors.psi.float_fit import PiecewiseFit, Quantity
from hjsym.priors.psi.float_quadrature import normalised

MAX_FLOAT_ORDER = 4

_LEAST_SIZE, _LEAST_WEIGHT = Fraction(1, 10**60), Fraction(1, 10**100)
_CHUNK = 4096  # points at a time, so that the arrays stay in the cache
_UNDERFLOW = 800.0  # exp(−800) is 0 in float64
_SMALL_SNR = 0.1  # below this x − log(1 + x) would cancel
_ATANH = np.append(1 / np.arange(11.0, 2, -2), 0)  # atanh(q)/q − 1, in q²


class FloatTable:
    """For one law: by closed forms if it is Gaussian, and otherwise from a fit of the centred law in its own unit."""

    def __init__(self, law: Law) -> None:
        is_sized = not law.size or _LEAST_SIZE <= law.size <= 1 / _LEAST_SIZE
        if not is_sized or law.moment(2) > 10**100 or law.lightest < _LEAST_WEIGHT:
            raise LimitError("float64 needs a prior of size 1e-30 to 1e30 and weights above 1e-100; use digits instead")
        self.law, self.mean_square, self.variance = law, float(law.moment(1)) ** 2, float(law.widest)
        self.fits: dict[int, PiecewiseFit] = {}
        self.lock = threading.Lock()
        if not law.is_gaussian:
            self.unit, self.sampler = normalised(law)
            self.saturation = _UNDERFLOW / self.sampler.decay if self.sampler.decay else 1e300

    def derivatives(self, h: ArrayLike, orders: Sequence[int]) -> list[Floats]:
        if not set(orders) <= set(range(MAX_FLOAT_ORDER + 1)):
            raise InputError(f"orders={shown(orders)}: float64 has orders 0 to {MAX_FLOAT_ORDER}; use psi for more")
        return self._evaluate(h, [Quantity.PSI + order for order in orders])

    def deficit(self, h: ArrayLike, order: int) -> Floats:
        """The information (order 0) or the MMSE (order 1)."""
        return self._evaluate(h, [Quantity.MMSE if order else Quantity.INFORMATION])[0]

    def _evaluate(self, h: ArrayLike, wanted: Sequence[int]) -> list[Floats]:
        points = _real_array(h)
        if points.ndim == 1 and 0 < points.size <= _CHUNK:
            return self._chunk(points, wanted)
        flat, results = points.ravel(), [np.empty(points.size) for _ in wanted]
        for start in range(0, len(flat), _CHUNK):
            for result, value in zip(results, self._chunk(flat[start : start + _CHUNK], wanted), strict=True):
                result[start : start + _CHUNK] = value
        return [result.reshape(points.shape) for result in results]

    def _chunk(self, h: Floats, wanted: Sequence[int]) -> list[Floats]:
        if not (isfinite(most := float(h.max())) and h.min() >= 0):
            raise InputError(f"h={h[~(np.isfinite(h) & (h >= 0))][0]} is not allowed; h must be finite and 0 or more")
        if self.law.is_gaussian:
            found = {quantity: self._gaussian(h, quantity) for quantity in wanted}
        else:
            found = self._fitted(h, most, wanted) if wanted else {}
        if self.mean_square and Quantity.PSI in found:
            found[Quantity.PSI] += self.mean_square * h
        if self.mean_square and Quantity.SLOPE in found:
            found[Quantity.SLOPE] += self.mean_square
        return [found[quantity] for quantity in wanted]

    def _gaussian(self, h: Floats, quantity: int) -> Floats:
        snr = 2 * self.variance * h
        if quantity == Quantity.INFORMATION:
            return np.log1p(snr) / 2
        if quantity == Quantity.PSI:
            psi: Floats = (snr - np.log1p(snr)) / 2
            if (small := np.flatnonzero(snr < _SMALL_SNR)).size:
                q = snr[small] / (2 + snr[small])  # x − log(1 + x) = x q − 2 (atanh q − q)
                psi[small] = q * (snr[small] / 2 - np.polyval(_ATANH, q * q))
            return psi
        mmse = self.variance / (1 + snr)
        if quantity == Quantity.MMSE:
            return mmse
        if quantity == Quantity.SLOPE:
            return mmse * snr
        order = quantity - Quantity.PSI
        return mmse**order * float((-2) ** order * factorial(order - 1) / 2)

    def _fitted(self, given: Floats, most: float, wanted: Sequence[int]) -> dict[int, Floats]:
        """The quantities of the centred law. Past `saturation` the MMSE has underflowed, and ψ is a straight line."""
        unclipped, most = given * self.unit, most * self.unit
        is_saturated = most > self.saturation
        h = np.minimum(unclipped, self.saturation) if is_saturated else unclipped
        first, last = min(*wanted, Quantity.CURVATURE), max(wanted)
        if is_saturated:
            last = max(last, Quantity.SLOPE)
        top = MAX_FLOAT_ORDER if last > Quantity.CURVATURE else 2
        with self.lock:
            fit = self.fits.get(top) or self.fits.setdefault(top, PiecewiseFit(self.sampler, top))
            if min(most, self.saturation) > fit.covered:
                fit.cover(h, min(most, self.saturation))
            rows = dict(enumerate(fit.values(h, first, last), first))
        damping: Floats = 1 / (1 + h)
        ramp: Floats = h * damping

        def restored(quantity: int) -> Floats:
            row: Floats = rows[quantity]
            if quantity == Quantity.INFORMATION:
                return row * ramp
            if quantity == Quantity.MMSE:
                return row * self.unit * damping
            if quantity == Quantity.PSI:
                beyond = rows[Quantity.SLOPE] * (unclipped - h) if is_saturated else 0
                return ramp * (row * h + beyond)
            if quantity == Quantity.SLOPE:
                return row * self.unit * ramp
            curvature: Floats = rows[Quantity.CURVATURE] * (self.unit * damping) ** (quantity - Quantity.PSI)
            return curvature if quantity == Quantity.CURVATURE else curvature * row

        return {quantity: restored(quantity) for quantity in wanted}


def _real_array(h: ArrayLike) -> Floats:
    try:
        return np.asarray(h).astype(np.float64, casting="unsafe" if np.isrealobj(h) else "safe", copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"h={shown(h)} is not an array of real numbers; give numbers that are 0 or more") from None
