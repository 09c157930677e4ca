"""Problems that need the branch and bound: any H, dependent entries and a formula for ψ."""

from collections.abc import Iterator
from fractions import Fraction
from random import Random

import numpy as np
from harness import Row, cpu, process

from hjsym import Problem, phase_diagram

PAIRS = "joint((1,1):3/8, (1,-1):1/8, (-1,1):1/8, (-1,-1):3/8)"


def measure(random: Random) -> Iterator[Row]:
    t, p = f"{random.uniform(1, 4):.3f}", f"{random.uniform(0.1, 0.4):.2f}"
    layers = ["rademacher", f"sparse_rademacher({p})", "gaussian", f"bernoulli({p})"]
    problems = {
        "chain of 4 layers": (40, {"priors": layers, "hamiltonian": "p1*p2 + p2*p3 + p3*p4"}),
        "joint law of 4 pairs": (15, {"priors": [f"joint((1,1):1/4, (1,-1):1/4, (-1,{p}):1/4, (0,-1):1/4)"]}),
        "piecewise-linear ψ": (40, {"psi": f"max(h1 + {p}*h2, h2 - {p}, h1/3 + 2*h2 - 1)"}),
        "log-sum-exp ψ, d = 3": (40, {"psi": f"log(exp(h1) + exp(h2) + {p}*exp(h3))"}),
    }
    Problem.of(psi="log(1 + e^h1) + h2").solve(1)  # imports
    for name, (digits, options) in problems.items():
        yield Row(f"{name}, {digits} digits", cpu(lambda o=options, d=digits: Problem.of(**o).solve(t, digits=d).grad))
        count = 50 if "joint" in name else 1000
        times = np.linspace(0, float(t), count)
        yield Row(f"{name}, sweep of {count}", cpu(lambda o=options, x=times: Problem.of(**o).sweep(x)))
    yield Row("`hjsym hopf --psi`, whole process", process(["-m", "hjsym", "hopf", "--psi", "max(h1, h2)", "--t", t]))
    yield from _sweeps(random)
    yield from _thresholds(random)


def _sweeps(random: Random) -> Iterator[Row]:
    g, t = f"{random.uniform(0.6, 0.95):.2f}", np.linspace(0, random.uniform(1, 2), 1000)
    priors = ["rademacher", "spherical", f"sparse_rademacher({random.uniform(0.3, 0.6):.2f})"]
    Problem.of(priors).sweep(30 * t)  # imports
    one_term = cpu(lambda: Problem.of(priors).sweep(30 * t))
    for hamiltonian in (f"p1*p2 + {g}*p2*p3", f"p1^3 + {g}*p2^3 + 8*p3^3 + p1*p2*p3/100"):
        ours = cpu(lambda text=hamiltonian: Problem.of(priors, hamiltonian=text).sweep(t))
        yield Row(f"sweep of 1,000, H = {hamiltonian}", ours, "H = p1*p2*p3", one_term, "at most 20×")
    yield Row("sweep of 200, joint prior", cpu(lambda: Problem.of([PAIRS]).sweep(t[::5])), goal="under 0.5 s")
    links = " + ".join(f"p{i}*p{i + 1}" for i in range(1, 20))
    chain = Problem.of(["sparse_rademacher(1/20)"] * 20, hamiltonian=links)
    yield Row("chain of 20 layers beside its jump, 15 digits", cpu(lambda: chain.solve(random.randint(77, 80))))


def _thresholds(random: Random) -> Iterator[Row]:
    def seconds(priors: list[str], hamiltonian: str) -> float:
        found = []
        spent = cpu(lambda: found.append(Problem.of(priors, hamiltonian=hamiltonian).thresholds()))
        assert found[0].complete, hamiltonian
        return spent

    g = f"{random.uniform(0.85, 0.94):.2f}"
    cubes = f"p1^3 + {g}*p2^3 + 0.95*p3^3 + p1*p2*p3/100"
    yield Row("thresholds, three coupled jumps", seconds(["rademacher"] * 3, cubes), goal="under 5 s")
    yield Row("thresholds, joint prior", seconds([PAIRS], f"{g}*p1*p2"), goal="under 5 s")
    for priors, hamiltonian in ((["spherical"], "p1^2 + ({})*p1^3"), (["rademacher"] * 2, "p1*p2 + ({})*p1^2*p2")):

        def problem(value: Fraction, own: list[str] = priors, text: str = hamiltonian) -> Problem:
            return Problem.of(own, hamiltonian=text.format(value))

        spent = cpu(lambda family=problem: phase_diagram(family, f"{g}e-1:3:100"))
        yield Row(f"phase diagram, 100 columns, H = {hamiltonian.format('g')}", spent, goal="under 10 s")
