"""Certified values against the mpmath baseline, with the reading of the priors and all other set-up included."""

from collections.abc import Iterator
from fractions import Fraction
from random import Random
from statistics import geometric_mean
from typing import NamedTuple

import mpmath
import mpmath_baseline as baseline
from harness import Row, cpu, peak_megabytes, process

from hjsym import Problem

BASELINE = "mpmath_baseline.py"
ORDINARY = ("discrete", "sparse", "Gauss–Bernoulli", "first order")


class Case(NamedTuple):
    x: str
    y: str
    alpha: Fraction
    t: Fraction
    h: tuple[Fraction, Fraction]

    def solve(self, digits: int) -> mpmath.mpf:
        solution = Problem.nonsymmetric(self.x, self.y, alpha=self.alpha).solve(self.t, self.h, digits=digits)
        assert solution.certified
        return solution.f

    def race(self, digits: int) -> tuple[float, float]:
        """The CPU time of each side, once their values are seen to agree."""
        values = []
        ours = cpu(lambda: values.append(self.solve(digits)))
        with mpmath.workdps(digits):
            priors = map(baseline.Prior, (self.x, self.y))
            theirs = cpu(lambda: values.append(baseline.hopf(*priors, self.alpha, self.t, list(self.h), digits)))
            assert abs(values[0] - values[1]) <= mpmath.mpf(10) ** (2 - digits) * (1 + values[0]), self
        return ours, theirs


def draw(random: Random, atoms: int = 3) -> dict[str, Case]:
    def number(low: float, high: float) -> Fraction:
        return Fraction(round(1000 * random.uniform(low, high)), 1000)

    def discrete() -> str:
        counts = {x: random.randint(1, 9) for x in random.sample(range(-3 * atoms, 3 * atoms + 1), atoms)}
        return f"discrete({', '.join(f'{x}/{3 * atoms}:{n}/{sum(counts.values())}' for x, n in counts.items())})"

    def case(x: str, y: str, t: Fraction, field: float) -> Case:
        return Case(x, y, number(0.7, 2), t, (number(0, field), number(0, field)))

    rare = number(0.03, 0.06)
    return {
        "discrete": case(discrete(), discrete(), number(1, 6), 0.5),
        "sparse": case("rademacher", f"sparse_rademacher({number(0.05, 0.3)})", number(12, 20), 0),
        "Gauss–Bernoulli": case(*(f"gauss_bernoulli({number(0.2, 0.5)})" for _ in "xy"), number(8, 20), 0.2),
        "first order": case(*[f"sparse_rademacher({rare})"] * 2, number(9, 11) / rare, 0),
        "high snr": case("rademacher", discrete(), number(30, 200), 2),
        "near a threshold": case("rademacher", "rademacher", number(0.51, 0.6), 0),
        "below a threshold": case("rademacher", "rademacher", number(0.1, 0.5), 0),
    }


def measure(random: Random) -> Iterator[Row]:
    warm_up = cpu(lambda: [case.solve(50) for case in draw(random).values()])
    yield Row(f"one value of each kind, cold, in {peak_megabytes():.0f} MB", warm_up, goal="under 200 MB")
    races = {digits: {kind: case.race(digits) for kind, case in draw(random).items()} for digits in (15, 50, 100)}
    ordinary = [races[50][kind] for kind in ORDINARY]
    ordinary += [cases[kind].race(50) for cases in (draw(random), draw(random)) for kind in ORDINARY]
    ours, theirs = map(geometric_mean, zip(*ordinary, strict=True))
    yield Row("certified value, 50 digits, geometric mean", ours, BASELINE, theirs, "150× faster")
    for digits, times in races.items():
        kind, (ours, theirs) = min(times.items(), key=lambda item: item[1][1] / item[1][0])
        yield Row(f"certified value, {digits} digits, worst kind ({kind})", ours, BASELINE, theirs, "30× faster")
    # The baseline's float64 scan finds no maximum here, so it integrates nothing in mpmath.
    idle = Case(*["gauss_bernoulli(1/10)"] * 2, Fraction(1), Fraction(random.randint(5, 25)), (Fraction(0),) * 2)
    ours, theirs = idle.race(50)
    yield Row("proof that f = 0, Gauss–Bernoulli below its spinodal", ours, BASELINE, theirs)
    yield from _growth(random)
    command = ["-m", "hjsym", "hopf", "--prior", "rademacher", "--prior", "sparse_rademacher(1/20)", "--t", "30"]
    imports = process(["-c", "import numpy, mpmath, flint"])
    whole = process([*command, "--digits", "30"])
    yield Row("hjsym hopf, 30 digits, whole process", whole, "importing numpy, mpmath, flint", imports, "at most 2×")


def _growth(random: Random) -> Iterator[Row]:
    few, many = (draw(random, atoms)["discrete"] for atoms in (3, 30))
    yield Row("certified value, 500 digits", cpu(lambda: few.solve(500)), "50 digits", cpu(lambda: few.solve(50)))
    yield Row("certified value, 30 atoms", cpu(lambda: many.solve(50)), "3 atoms", cpu(lambda: few.solve(50)))
    crowd, throng = (draw(random, atoms)["high snr"] for atoms in (300, 3000))
    yield Row(
        "certified value, 3,000 atoms, high snr",
        cpu(lambda: throng.solve(50)),
        "300 atoms",
        cpu(lambda: crowd.solve(50)),
    )

    def product(dimension: int) -> float:
        h = [Fraction(random.randint(100, 999), 1000) for _ in range(dimension)]
        return cpu(lambda: Problem.of(["rademacher"] * dimension).solve(3, h, digits=50))

    yield Row("certified value, 10 factors", product(10), "2 factors", product(2))
