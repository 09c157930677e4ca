"""ψ of a scalar prior at one point, from `acb.integral`. docs/value-certificates.md derives Lemma V1."""

from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import ceil, sqrt
from typing import NamedTuple

from flint import acb, arb, ctx, fmpq

from .document import Rejected

MAX_SNR = 10**60

MAX_PANEL_TERMS = 50_000

# These affect the time taken and the radius reached, and not whether an enclosure is right.
GUARD_BITS = 40
PANEL_WIDTH = 4  # in standard deviations
NARROW = 1  # the radius below which a uniform component is treated by Lemma V2


class PriorPart(NamedTuple):
    """A part of a mixture: N(centre, variance), the uniform law on centre ± radius, or an atom if both are 0."""

    weight: Fraction
    centre: Fraction
    variance: Fraction
    radius: Fraction

    def __str__(self) -> str:
        if self.radius:
            return f"uniform on [{self.centre - self.radius}, {self.centre + self.radius}]"
        return f"N({self.centre}, {self.variance})" if self.variance else str(self.centre)


Mixture = tuple[PriorPart, ...]


def as_ball(number: Fraction) -> arb:
    return arb(fmpq(number.numerator, number.denominator))


def second_moment(prior: Mixture) -> Fraction:
    return sum((part.weight * (part.centre**2 + part.variance + part.radius**2 / 3) for part in prior), Fraction(0))


@lru_cache(maxsize=10_000)
def psi(prior: Mixture, y: Fraction, bits: int) -> arb:
    """Enclose ψ(y), with a radius near 2^-bits. By Lemma V1 it is ∫ p log p + log(2πe)/2 + y E X²."""
    if y == 0:
        return arb(0)
    size = y * max(part.centre**2 + part.variance + part.radius**2 for part in prior)
    if size > MAX_SNR:
        raise Rejected(f"a node y times the second moment of a component exceeds {MAX_SNR:.0e}")
    with ctx.workprec(bits + GUARD_BITS + ceil(size).bit_length()):
        return _psi(prior, y, bits)


def _psi(prior: Mixture, y: Fraction, bits: int) -> arb:
    density = _Density(prior, y)
    reach = 2 + ceil(sqrt(2 * bits))
    panels = density.panels(reach)
    if len(panels) * len(prior) > MAX_PANEL_TERMS:
        raise Rejected(f"the panels of one integral times the parts of its prior exceed {MAX_PANEL_TERMS:,}")
    total = sum((density.integral(left, right, bits) for left, right in panels), arb(0))
    tails = 3 * sum(density.deviations, arb(0)) * (arb(-7 * reach**2) / 16).exp()
    return total + arb(0, tails.upper()) + ((2 * arb.pi()).log() + 1) / 2 + as_ball(y * second_moment(prior))


class _Density:
    """The density p of the output √(2y) X + Z."""

    def __init__(self, prior: Mixture, y: Fraction) -> None:
        gain = as_ball(2 * y).sqrt()
        self.weights = [as_ball(part.weight) for part in prior]
        self.centres = [gain * as_ball(part.centre) for part in prior]
        self.radii = [gain * as_ball(part.radius) for part in prior]
        self.deviations = [as_ball(1 + 2 * y * part.variance).sqrt() for part in prior]
        self.parts = list(zip(self.weights, self.centres, self.radii, self.deviations, strict=True))

    def panels(self, reach: int) -> list[tuple[int, int]]:
        """Disjoint intervals that cover each component to `reach` of its standard deviations."""
        windows, cuts = [], set()
        for _, centre, radius, deviation in self.parts:
            step = 2 ** (_floor(PANEL_WIDTH * deviation).bit_length() - 1)
            marks: list[int] = []
            for end in (centre - radius, centre + radius):
                first, last = _floor((end - reach * deviation) / step), -_floor(-(end + reach * deviation) / step)
                marks += range(first * step, last * step + 1, step)
            windows.append((min(marks), max(marks)))
            cuts.update(marks)
        return [(a, b) for a, b in pairwise(sorted(cuts)) if any(low <= a and b <= high for low, high in windows)]

    def integral(self, left: int, right: int, bits: int) -> arb:
        """∫ p log p over one panel."""
        middle = arb(left + right) / 2
        bells, slabs = [], []
        for weight, centre, radius, deviation in self.parts:
            height, offset = weight / (deviation * (2 * arb.pi()).sqrt()), (middle - centre) / deviation
            if radius.is_zero():  # the logarithm of this term, as a polynomial in the distance d from the middle
                bells.append((height.log() - offset * offset / 2, -offset / deviation, -1 / (2 * deviation**2)))
            else:
                slabs.append((weight, offset, radius))
        # p = e^q · rest for any polynomial q. With the largest term as e^q, wide balls keep `rest` away from 0.
        q0, q1, q2 = (arb(0),) * 3 if slabs else max(bells, key=lambda bell: bell[0].mid())
        bells = [(c0 - q0, c1 - q1, c2 - q2) for c0, c1, c2 in bells]

        def integrand(d: acb, analytic: bool) -> acb:
            rest = sum(((c0 + d * (c1 + d * c2)).exp() for c0, c1, c2 in bells), acb(0))
            rest += sum(weight * _blurred_uniform(offset + d, radius) for weight, offset, radius in slabs)
            q = q0 + d * (q1 + d * q2)
            return q.exp() * rest * (q + rest.log(analytic=analytic))

        tolerance = arb(2) ** -bits
        return acb.integral(integrand, left - middle, right - middle, rel_tol=tolerance, abs_tol=tolerance).real


def _blurred_uniform(u: acb, radius: arb) -> acb:
    """The mean of the standard normal density φ(u − x) over x in [−radius, radius]."""
    if u.real.mid() < 0:  # it is even, and erfc loses no digits on the right
        u = -u
    # The two terms cancel if the radius is small, so they are then taken at a real point and carried to u (Lemma V2).
    is_narrow = radius < NARROW
    point = acb(u.real.mid()) if is_narrow else u
    root_two = arb(2).sqrt()
    value = (((point - radius) / root_two).erfc() - ((point + radius) / root_two).erfc()) / (4 * radius)
    step = u - point
    return value * (step * (arb(0, radius.upper()) - point - step / 2)).exp() if is_narrow else value


def _floor(number: arb) -> int:
    """An integer that is at most every point of the ball."""
    mantissa, exponent = map(int, number.lower().man_exp())
    return mantissa << exponent if exponent >= 0 else mantissa >> -exponent
