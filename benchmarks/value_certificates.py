"""Certificates of values at 15 digits: the search for one, and the checker alone in a process of its own."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from harness import Row, cpu, process

from hjsym import Problem


def measure(random: Random) -> Iterator[Row]:
    t, p = f"{random.uniform(2, 4):.3f}", f"{random.uniform(0.2, 0.4):.2f}"
    four = ["rademacher", f"gauss_bernoulli({p})", f"bernoulli({p})", "spherical"]
    problems = {
        "two discrete priors": Problem.of(["rademacher", f"sparse_rademacher({p})"], alpha=2),
        "four axes": Problem.of(four, hamiltonian="p1*p2 + p2*p3^2 + 3*p1*p3*p4 + p4^2"),
        "two uniform priors": Problem.of(["uniform(-1, 1)", "uniform(0, 2)"]),
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "value.json")
        for name, problem in problems.items():
            yield Row(f"{name}: find", cpu(lambda own=problem: path.write_text(json.dumps(own.certificate(t)))))
            yield Row(f"{name}: confirm, process", process(["-m", "hjsym.checker", str(path)], 1), goal="under 10 s")
