"""Problems that need the branch and bound: any H, dependent entries and a formula for ψ."""

from collections.abc import Iterator
from random import Random

import numpy as np
from harness import Row, cpu, process

from hjsym import Problem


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
