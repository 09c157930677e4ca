"""Default property runs, the upwind scheme and the exact Fenchel transform."""

from collections.abc import Iterator
from functools import partial
from random import Random

from harness import Row, cpu, process

import hjsym
from hjsym import weak


def measure(random: Random) -> Iterator[Row]:
    sparse = f"sparse_rademacher(1/{random.randint(10, 30)})"
    problems = {
        "d = 2": hjsym.Problem.nonsymmetric("rademacher", sparse, alpha=random.randint(2, 5)),
        "d = 4": hjsym.Problem.of(["rademacher", sparse, "spherical", "uniform(-1,1)"]),
    }
    for name, problem in problems.items():
        yield Row(f"properties of the Hopf solution, {name}", cpu(partial(weak.check, problem)), goal="under 20 s")
    yield Row("properties over drawn problems", cpu(partial(weak.check, seed=random.randrange(100))), goal="under 20 s")
    tent = weak.not_partially_convex(at=f"{random.randint(1, 30)}/10")
    command = ["-m", "hjsym", "properties", "--psi", "h1 + h2", "--candidate", tent.candidate]
    yield Row("hjsym properties of a formula, whole process", process(command, repeats=1), goal="under 20 s")
    run = partial(weak.check, tent.problem, tent.solution, only=weak.DEFINITION)
    few, many = (cpu(partial(run, examples=count)) for count in (100_000, 1_000_000))
    yield Row("Definition 4.1 on 1,000,000 examples", many, "a tenth of the examples", few)
    yield Row("upwind scheme at one point, d = 2", cpu(partial(weak.upwind, problems["d = 2"], 12, (0, 0))))
    few, many = (cpu(partial(weak.fenchel, _paraboloid(random, count))) for count in (10, 100))
    yield Row("exact Fenchel transform of 100 planes, d = 2", many, "a tenth of the planes", few)


def _paraboloid(random: Random, count: int) -> str:
    """Tangent planes of |h|², so that every one of them is a face."""
    points = [(random.randint(0, 999), random.randint(0, 999)) for _ in range(count)]
    return f"max({', '.join(f'{2 * a}*h1 + {2 * b}*h2 - {a * a + b * b}' for a, b in points)})"
