"""ψ and its kin by mpmath's quadrature between breakpoints. It shares no integrand with the package."""

from functools import cache
from itertools import combinations, pairwise

import mpmath
from mpmath import mpf

import hjsym


def number(fraction):
    return mpf(fraction.numerator) / fraction.denominator


def holds(enclosure, expected, slack=0):
    """Whether the digits asked for were reached, and are right."""
    return enclosure.certified and abs(enclosure.value - expected) <= enclosure.radius + slack


def _piece(piece, s):
    """y ↦ ∫ xᵏ φ(y − s x) P(dx) over one piece, for k = 0, 1, 2."""
    centre, variance, radius, weight = map(number, piece)
    tau, low, high = 1 + s * s * variance, centre - radius, centre + radius

    def bell(y):
        density = weight * mpmath.npdf(y, s * centre, mpmath.sqrt(tau))
        mean = (centre + s * variance * y) / tau
        return density, density * mean, density * (mean * mean + variance / tau)

    @mpmath.extradps(30)  # a narrow piece cancels
    def slab(y):
        a, b = s * low - y, s * high - y
        mass = mpmath.ncdf(b) - mpmath.ncdf(a) if a < 0 else mpmath.ncdf(-a) - mpmath.ncdf(-b)
        first, second = mpmath.npdf(a) - mpmath.npdf(b), mass + a * mpmath.npdf(a) - b * mpmath.npdf(b)
        moments = mass, (y * mass + first) / s, (y * y * mass + 2 * y * first + second) / s**2
        return [moment * weight / (2 * radius * s) for moment in moments]

    return slab if radius else bell


def _breakpoints(pieces, s, reach):
    """A ladder of points around every centre and edge, and around every switch between two atoms."""
    ladder = [side * rung for side in (-1, 1) for rung in (0, 1.5, 3, 5, 8, reach)]
    points = set()
    for centre, variance, radius, _ in (map(number, piece) for piece in pieces):
        width = mpmath.sqrt(1 + s * s * variance)
        points |= {s * (centre + side * radius) + rung * width for side in (-1, 1) for rung in ladder}
    for left, right in combinations([piece for piece in pieces if piece.is_atom], 2):
        gap = s * number(right.centre - left.centre)
        switch = s * number(left.centre + right.centre) / 2 + mpmath.log(number(left.weight / right.weight)) / gap
        if gap > 2:
            points |= {switch + side * 3**k / gap for side in (-1, 1) for k in range(6)}
    return sorted(points)


@cache
def reference(text, h, digits=21):
    """The information, the MMSE, ψ, ψ′ and ψ″, with absolute errors of about 10^−digits."""
    prior = hjsym.prior(text)
    with mpmath.workdps(digits + 5):
        s = mpmath.sqrt(2 * mpf(h))
        pieces = [_piece(piece, s) for piece in prior.law.pieces]

        @cache
        def integrands(y):
            density, first, second = map(mpmath.fsum, zip(*(piece(y) for piece in pieces), strict=True))
            variance = second / density - (first / density) ** 2
            return -density * mpmath.log(density), density * variance, 2 * density * variance**2

        points = _breakpoints(prior.law.pieces, s, mpmath.sqrt(5 * digits + 30))
        entropy, mmse, curvature = (
            mpmath.fsum(
                mpmath.quad(lambda y, k=k: integrands(y)[k], ends, method="gauss-legendre") for ends in pairwise(points)
            )
            for k in range(3)
        )
        information, square = entropy - mpmath.log(2 * mpmath.pi * mpmath.e) / 2, number(prior.moment(2))
        return information, mmse, mpf(h) * square - information, square - mmse, curvature
