"""ψ in float64 against adaptive quadrature point by point, and how certified values grow with atoms and digits."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from math import erfc, exp, log, pi, sqrt
from random import Random

import numpy as np
from harness import Row, cpu, process
from scipy.integrate import quad

from hjsym import Prior, prior

BASELINE = "scipy.integrate.quad"
SAMPLE = 100  # the baseline's cost is linear in the points, so it is timed on this many


def output_density(law: Prior, s: float) -> Callable[[float], float]:
    """The density of s X + Z, in scalar arithmetic, which is what quad runs fastest."""
    pieces = [tuple(map(float, piece)) for piece in law.law.pieces]
    bells = [(s * c, 2 + 2 * s * s * v, w / sqrt(2 * pi * (1 + s * s * v))) for c, v, r, w in pieces if not r]
    slabs = [(s * c, s * r, w / (4 * s * r)) for c, _, r, w in pieces if r]

    def density(y: float) -> float:
        total = 0.0
        for place, width, height in bells:
            total += height * exp(-((y - place) ** 2) / width)
        for place, radius, height in slabs:
            total += height * (erfc((abs(y - place) - radius) / sqrt(2)) - erfc((abs(y - place) + radius) / sqrt(2)))
        return total

    return density


def by_quad(law: Prior, h: float) -> float:
    """ψ = h E X² less the mutual information, which is the output's entropy less the noise's."""
    s, (low, high) = sqrt(2 * h), map(float, law.law.hull)
    density, reach = output_density(law, s), 9 * sqrt(1 + s * s * float(law.law.widest))

    def integrand(y: float) -> float:
        p = density(y)
        return -p * log(p) if p > 0 else 0.0

    entropy = quad(integrand, s * low - reach, s * high + reach, epsabs=1e-13, epsrel=1e-13, limit=200)[0]
    return h * float(law.moment(2)) - entropy + log(2 * pi) / 2 + 0.5


def atoms(random: Random, count: int) -> dict[Fraction, Fraction]:
    counts = {value: random.randint(1, 99) for value in random.sample(range(-(10**6), 10**6), count)}
    total = sum(counts.values())
    return {Fraction(value, 10**6): Fraction(weight, total) for value, weight in counts.items()}


def race(source: str | dict[Fraction, Fraction], h: np.ndarray) -> tuple[float, float]:
    """The CPU time of each side for all of h, from a prior that has not been used, once they are seen to agree."""
    values, stride = [], len(h) // SAMPLE
    ours = cpu(lambda: values.append(prior(source).floats(h)[0]))
    law = prior(source)
    theirs = cpu(lambda: values.append([by_quad(law, point) for point in h[::stride].tolist()]))
    assert np.allclose(values[0][::stride], values[1], rtol=1e-13, atol=1e-13), source
    return ours, theirs * stride


def measure(random: Random) -> Iterator[Row]:
    prior("bernoulli(1/3)").floats([1.0])  # imports
    for points in (1_000, 10_000):
        sources = {
            "5 atoms": atoms(random, 5),
            "sparse": f"sparse_rademacher({random.randint(20, 300)}/1000)",
            "Gauss–Bernoulli": f"gauss_bernoulli({random.randint(50, 500)}/1000)",
            "uniform": f"uniform(-1, {random.randint(500, 2000)}/1000)",
        }
        for kind, source in sources.items():
            ours, theirs = race(source, np.array([random.uniform(0, 10) for _ in range(points)]))
            yield Row(f"ψ in float64, {points:,} points, {kind}", ours, BASELINE, theirs, "100× faster")
    yield from _growth(random)
    imports = process(["-c", "import numpy, mpmath, flint"])
    whole = process(["-m", "hjsym", "psi", "sparse_rademacher(1/20)", "--h", "1.5", "--digits", "30"])
    yield Row("hjsym psi, 30 digits, whole process", whole, "importing numpy, mpmath, flint", imports)
    formulas = process(["-m", "hjsym", "psi", "spherical"], repeats=1)
    yield Row("hjsym psi spherical, whole process", formulas, "importing sympy", process(["-c", "import sympy"]))


def _growth(random: Random) -> Iterator[Row]:
    h = Fraction(random.randint(500, 3000), 1000)
    few, many, four = (atoms(random, count) for count in (1_000, 10_000, 4))

    def certified(source: str | dict[Fraction, Fraction], **options: int) -> float:
        return cpu(lambda: prior(source).psi(h, **options))

    yield Row("certified ψ, 10,000 atoms", certified(many), "1,000 atoms", certified(few))
    ours, tenth = (cpu(lambda source=source: prior(source).floats(np.linspace(0, 10, 1000))) for source in (many, few))
    yield Row("ψ in float64, 10,000 atoms", ours, "1,000 atoms", tenth)
    yield Row("certified ψ, 1,000 digits", certified(four, digits=1000), "100 digits", certified(four, digits=100))
    sphere = [certified("spherical", size=size) for size in (100_000, 10_000)]
    yield Row("spherical ψ at size 100,000", sphere[0], "size 10,000", sphere[1])
