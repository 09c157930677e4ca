"""Hopf solutions for H = Π pᵢ in the notation of section 4, and strategies that draw them."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import prod

import numpy as np
from hypothesis import HealthCheck, assume, settings
from hypothesis import strategies as st

import hjsym
from hjsym import weak

PRIORS = ["rademacher", "spherical", "bernoulli(1/3)", "sparse_rademacher(1/2)", "discrete(-1:1/4, 1/2:3/4)"]
ROUNDING = 1e-12

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
brief = settings(seeded, max_examples=12)


class Smooth:
    """ψ = Σ ψ_P(xᵢ) for priors P. Every number is a certified value, rounded to float64."""

    def __init__(self, *names):
        self.priors = [hjsym.prior(name) for name in names]
        self.problem = hjsym.Problem.of(self.priors)
        self.lipschitz = np.linalg.norm([float(prior.moment(2)) for prior in self.priors])

    def __repr__(self):
        return repr(self.problem)

    def f(self, t, x):
        return float(self.problem.solve(t, tuple(x)))

    def maximiser(self, t, x):
        gradient = self.problem.solve(t, tuple(x)).grad
        assume(gradient is not None)
        return np.array(gradient, dtype=float)

    def psi(self, y):
        return sum(float(prior.psi(entry)) for prior, entry in zip(self.priors, y, strict=True))

    def objective(self, z, t, x):
        """z·x − ψ*(z) + t H(z)."""
        conjugate = sum(float(prior.conjugate(entry)) for prior, entry in zip(self.priors, z, strict=True))
        return z @ x - conjugate + t * z.prod()


class Polygonal:
    """ψ = Σ ψᵢ(xᵢ) with piecewise-linear ψᵢ, in exact arithmetic.

    Between the slopes of the ψᵢ, ψ* − tH is linear in each zᵢ, so those corners determine its transform.
    """

    def __init__(self, *axes):
        parts = (", ".join(f"{slope}*h{i} - {drop}" for slope, drop in lines) for i, lines in enumerate(axes, 1))
        self.psi = " + ".join(f"max({part})" for part in parts)
        self.conjugate = weak.fenchel(self.psi, dimension=len(axes))
        self.corners = list(product(*({0, *(slope for slope, _ in lines)} for lines in axes)))
        self.top = max(self.corners)

    def __repr__(self):
        return self.psi

    def f(self, t):
        """(ψ* − tH)*, as a function of x."""
        return weak.fenchel({z: self.conjugate(*z) - t * prod(z) for z in self.corners})


def eighths(least=0, most=16):
    return st.integers(least, most).map(lambda count: count / 8)


def fractions(least=0, most=8):
    return st.integers(least, most).map(lambda count: Fraction(count, 4))


@st.composite
def smooth_cases(draw, dimensions=(2, 3), least=0):
    """(solution, t, x), with t and each xᵢ at least `least` eighths."""
    size = draw(st.sampled_from(dimensions))
    solution = cached_smooth(*(draw(st.sampled_from(PRIORS)) for _ in range(size)))
    return solution, draw(eighths(least)), np.array([draw(eighths(least)) for _ in range(size)])


def polygonals(dimension=2):
    lines = st.lists(st.tuples(fractions(1), fractions()), min_size=2, max_size=3)
    return st.builds(Polygonal, *[lines] * dimension)


cached_smooth = cache(Smooth)
