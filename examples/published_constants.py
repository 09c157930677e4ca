"""Constants from the literature, beside the values that hjsym computes.

They are quoted at second hand, and several sources truncate, so allow one unit in the last digit.
A symmetric model of order p has the thresholds of H = p1*…*pp with its prior on every axis, at t = 1/(2Δ).
"""

from fractions import Fraction
from math import log, log10, sqrt

from scipy.optimize import brentq

import hjsym
from hjsym import Problem


def channel_limit():
    """Eb/N0 in dB at which a binary-input Gaussian channel carries half a bit."""
    h = brentq(lambda h: float(hjsym.prior("rademacher").mutual_information(h)) - log(2) / 2, 0.1, 1)
    return 10 * log10(2 * h)


def tricritical(prior, values):
    """The parameter and the time at which the first-order transition ends; `prior` is a function of the parameter."""
    (point,) = hjsym.phase_diagram(lambda p: Problem.nonsymmetric(prior(p), prior(p)), values, digits=8).tricritical
    return float(point.parameter), float(point.t)


def times(priors):
    return {threshold.name: float(threshold) for threshold in Problem.of(priors).thresholds(digits=8)}


def rows():
    yield "binary-input channel at rate 1/2, Eb/N0 in dB", "0.187", channel_limit()
    mmse = Problem.nonsymmetric("gaussian", "gaussian").solve(t=2).mmse
    yield "matrix MMSE, Gaussian prior, λ = 4 (Lelarge, Miolane)", "0.4375", float(mmse)
    rho, t = tricritical("sparse_rademacher({})".format, ["0.09", "0.1"])
    yield "tricritical ρ, sparse ±1 (Lesieur, Krzakala, Zdeborová)", "0.09641", rho
    yield "tricritical Δ, the same", "0.008935", 1 / (2 * t)
    t = times(["sparse_rademacher(0.08)"] * 2)["lower spinodal"]
    yield "dynamic Δ/ρ² at ρ = 0.08 (Antenucci, Franz, Urbani, Zdeborová)", "1.041", 1 / (2 * t * 0.08**2)
    for name, prior, static, dynamic in (
        ("Ising", "rademacher", "0.651385", "0.6815"),
        ("spherical", "spherical", "0.586054", "0.612372"),
    ):
        found = times([prior] * 3)
        yield f"{name} 3-spin, static temperature", static, sqrt(3 / (4 * found["first-order transition"]))
        yield f"{name} 3-spin, dynamic temperature", dynamic, sqrt(3 / (4 * found["lower spinodal"]))
    rho, _ = tricritical("bernoulli({})".format, ["0.04", "0.05"])
    yield "tricritical ρ, Bernoulli (recalled, not seen in print)", "0.04139", rho
    p, _ = tricritical(lambda p: {1 - p: p, -p: 1 - p}, ["0.2", "0.25"])
    yield "centred two-point prior, 1/2 − 1/(2√3) (recalled)", f"{1 / 2 - 1 / sqrt(12):.7f}", p


print(f"{'quantity':64}{'published':11}{'computed':12}agrees")
for quantity, published, computed in rows():
    unit = Fraction(1, 10 ** len(published.partition(".")[2]))
    agrees = abs(Fraction(published) - Fraction(computed)) <= unit
    print(f"{quantity:64}{published:11}{computed:<12.7g}{'yes' if agrees else 'NO'}")
