"""Matrix overlaps at rank two, against damped state evolution on a Gauss–Hermite rule, which proves nothing."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from random import Random
from statistics import geometric_mean

import numpy as np
import rank_baseline
from harness import Row, cpu

from hjsym import Problem

POINTS, BASELINE_POINTS = 200, 8  # the baseline solves each point alone, so a few of them time it


def cases(random: Random) -> dict[str, tuple[list[str], Fraction, list]]:
    def entry() -> Fraction:
        return Fraction(random.randint(-8, 8), 8)

    def field() -> list:
        factor = np.array([[entry(), entry()], [entry(), entry()]]) / 2
        return (factor @ factor.T).tolist()

    def atoms() -> str:
        return f"discrete({', '.join(f'({entry()},{entry()}):1/4' for _ in range(4))})"

    p, t, zero = Fraction(random.randint(20, 50), 100), Fraction(random.randint(80, 200), 100), [[0, 0], [0, 0]]
    covariance = f"gaussian([[1,{p}],[{p},2]])"
    return {
        "four atoms, h = 0": ([atoms()], t, [zero]),
        "four atoms, any h": ([atoms()], t, [field()]),
        "a centred product": ([f"product(rademacher, sparse_rademacher({p}))"], t, [zero]),
        "a product with means": ([f"product(bernoulli(1/2), bernoulli({p}))"], t, [zero]),
        "a Gaussian and a sign, any h": (["product(gaussian, rademacher)"], t / 2, [field()]),
        "a Gaussian": ([covariance], t / 4, [field()]),
        "three communities": (["communities(3)"], 2 + t, [np.zeros((3, 3), int).tolist()]),
        "three unequal communities": (["communities(1/2,1/3,1/6)"], 2 + t, [np.zeros((3, 3), int).tolist()]),
        "nonsymmetric, atoms and a Gaussian": ([atoms(), covariance], t, [zero, zero]),
        "nonsymmetric, two products": ([f"product(rademacher, sparse_rademacher({p}))"] * 2, t, [zero, zero]),
    }


def problem_of(priors: list[str]) -> Problem:
    return Problem.of(priors, model="symmetric" if len(priors) == 1 else "nonsymmetric")


def certify(priors: list[str], t: Fraction, h: list) -> None:
    assert problem_of(priors).solve(t, h).certified


def sweep(priors: list[str], times: np.ndarray, h: list) -> None:
    assert np.isfinite(problem_of(priors).sweep(times, h).f).all()


def baseline(priors: list[str], times: np.ndarray, h: list) -> float:
    """Its mean time for one point."""
    mixtures = [prior.mixture for prior in problem_of(priors).initial.priors]
    laws = [tuple(np.array(part, float) for part in (each.weights, each.points, each.gaussian)) for each in mixtures]
    return cpu(lambda: [rank_baseline.solve(laws, t, np.array(h, float)) for t in times]) / len(times)


def measure(random: Random) -> Iterator[Row]:
    for warm in ("communities(3)", "product(rademacher, gaussian)"):  # imports, and the baseline's rules
        problem_of([warm]).sweep([1, 3])
        baseline([warm], np.ones(1), [np.zeros((3, 3) if "comm" in warm else (2, 2))])
    values, sweeps = [], []
    for name, (priors, t, h) in cases(random).items():
        reference = baseline(priors, np.array([float(t)]), h)
        values.append(Row(f"{name}, 15 digits", cpu(partial(certify, priors, t, h)), "baseline", reference))
        times = np.linspace(0, 2 * float(t), POINTS + 1)[1:]
        reference = POINTS * baseline(priors, times[POINTS // BASELINE_POINTS // 2 :: POINTS // BASELINE_POINTS], h)
        sweeps.append(Row(f"{name}, sweep of {POINTS}", cpu(partial(sweep, priors, times, h)), "baseline", reference))
    for rows, name, goal in ((values, "certified values", "2× faster"), (sweeps, "sweeps", "50× faster")):
        yield from rows
        means = (geometric_mean(getattr(row, key) for row in rows) for key in ("seconds", "reference"))
        yield Row(f"**{name}, geometric mean**", next(means), "baseline", next(means), goal)
    yield Row(
        "four communities in a field, 12 digits",
        cpu(lambda: problem_of(["communities(4)"]).solve(4.5, np.diag([2, 1, 1, 0]) / 8, digits=12)),
    )
    for count in (5, 100):
        yield Row(f"thresholds of {count} communities", cpu(problem_of([f"communities({count})"]).thresholds))
