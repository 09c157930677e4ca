"""The finite-size free energy: CPU time to a given standard error against the baseline, and growth with size."""

from collections.abc import Iterator
from random import Random

from harness import Row, cpu, process

# isort: split
from enumeration_baseline import Prior, free_energies  # harness puts the baselines on the path

from hjsym import FiniteSystem, converge, sparse_model

BASELINE_SAMPLES = 100
GOAL = "20× faster"
AGAINST = "enumeration_baseline, scaled to that error"


def problems(random: Random) -> Iterator[tuple[str, str, int, int, float, list[float]]]:
    """The baseline enumerates x, so x is the side with fewer states."""
    p = f"{random.uniform(0.15, 0.5):.2f}"
    pairs = [("rademacher", "rademacher")] * 2 + [(f"bernoulli({p})", f"bernoulli({p})")]
    pairs += [("rademacher", f"sparse_rademacher({p})"), (f"bernoulli({p})", "discrete(-1:1/4, 0:1/4, 1/2:1/2)")]
    for number, (x, y) in enumerate(pairs):
        h = [round(random.uniform(0, 0.5), 2) * (number % 2) for _ in range(2)]
        yield x, y, random.randint(13, 14), random.randint(14, 15), round(random.uniform(0.3, 3), 2), h


def against_the_baseline(x: str, y: str, m: int, n: int, t: float, h: list[float], seed: int) -> Iterator[Row]:
    """The baseline's error falls as 1/√samples, so a short run of it gives its time to our error."""
    found = []
    plain = cpu(lambda: found.append(free_energies(Prior(x, 1), Prior(y, 1), m, n, t, h, BASELINE_SAMPLES, seed)))
    ours = cpu(lambda: found.append(FiniteSystem(x, y, m=m, n=n).free_energy(t, h, seed=seed, workers=1).record()))
    values, result = found
    variance = values.var(ddof=1) / BASELINE_SAMPLES
    if abs(values.mean() - result["free_energy"]) > 5 * variance**0.5:
        raise RuntimeError(f"the baseline gives {values.mean()}, against {result}")
    reference = plain * variance / result["stderr"] ** 2
    yield Row(f"{x}, {y}, {m} × {n}, t = {t}, h = {h}, ± {result['stderr']:.1g}", ours, AGAINST, reference, GOAL)
    words = f"-m hjsym finite --m {m} --n {n} --t {t} --h {h[0]} {h[1]} --seed {seed}".split()
    whole = process([*words, "--prior", x, "--prior", y], repeats=1)
    yield Row("the same by `hjsym finite`, whole process", whole, AGAINST, reference, GOAL)


def timed(priors: tuple[str, str], n: int, samples: int, moments: bool = False) -> float:
    system = FiniteSystem(*priors, m=n, n=n)
    return cpu(lambda: system.free_energy(1, (0.1, 0.2), samples=samples, moments=moments, workers=1, journal=False))


def measure(random: Random) -> Iterator[Row]:
    signs, spheres = ("rademacher", "rademacher"), ("spherical", "spherical")
    FiniteSystem(*spheres, m=200, n=200).free_energy(1, samples=2).record()  # imports
    for problem in problems(random):
        yield from against_the_baseline(*problem, seed=random.randrange(10**6))
    yield Row("rademacher, 8 × 8, 100,000 samples", timed(signs, 8, 100_000), "10,000", timed(signs, 8, 10_000))
    yield Row("rademacher, 14 × 14, 100 samples with moments", timed(signs, 14, 100, True), "F", timed(signs, 14, 100))
    yield Row("rademacher, 2²⁴ states, 2 samples", timed(signs, 24, 2))
    yield Row("spherical, 2,000 × 2,000, 5 samples", timed(spheres, 2000, 5), "200 × 200", timed(spheres, 200, 5))
    yield Row(
        "converge, rademacher, n = 4, 8, 12", cpu(lambda: converge(*signs, sizes=[4, 8, 12], samples=100, workers=1))
    )
    yield Row("converge, spherical, n = 8, 64", cpu(lambda: converge(*spheres, sizes=[8, 64], samples=10, workers=1)))
    words = f"-m hjsym converge {'--prior spherical ' * 2} --sizes 4 8 16 --nodes 3 --samples 100".split()
    yield Row("hjsym converge, spherical, n = 4, 8, 16, whole process", process(words, repeats=1), goal="under 5 s")
    wigner = FiniteSystem("rademacher", n=16, model="symmetric")
    yield Row("spiked Wigner, rademacher, N = 16, 1,000 samples", cpu(lambda: wigner.free_energy(1, workers=1)))
    yield Row("sparse model, ρ = 1e-1 to 1e-8", cpu(lambda: sparse_model(signs[0], rho=[10**-k for k in range(1, 9)])))
