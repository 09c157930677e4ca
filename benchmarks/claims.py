"""Verdicts: a proof as a whole process, refutations, and the end of a search that finds nothing."""

from collections.abc import Iterator
from functools import partial
from random import Random

from harness import Row, cpu, process

import hjsym


def measure(random: Random) -> Iterator[Row]:
    k = random.randint(3, 9)
    identity = f"{k}*diff(Fbar, h1, h2) = {2 * k}*E[|<x*y> - <x>*<y>|^2]/N"
    misprint = f"E<(U.x)*(x.X)>/sqrt(2*h1) = E<|x|^2*(x.x') - {k}*(x.x')*(x.x'')>"
    sympy = process(["-c", "import sympy"])
    command = ["-m", "hjsym", "check"]
    yield Row(
        "hjsym check of an identity, whole process",
        process([*command, identity]),
        "import sympy",
        sympy,
        "at most twice as long",
    )
    yield Row("hjsym check of a false identity, whole process", process([*command, misprint]), "import sympy", sympy)
    _expect("refuted", "diff(Fbar, h1, h2) <= 0")
    _expect("proved", "diff(Fbar, h1) >= 0")
    rows = [
        ("prove an identity", "proved", identity),
        ("prove an inequality", "proved", f"{k}*diff(Fbar, h1, h2) >= 0"),
        ("refute an identity at h = 0", "refuted", f"E[<x.X>^{k}] = E[<x.x'>^{k}]"),
        ("refute an identity at h > 0", "refuted", misprint),
        ("refute an identity that holds in dimension 1", "refuted", f"E<(x.x')^2>/{k} = E<|x|^2*|x'|^2>/{k}"),
        ("refute the sign of a third derivative", "refuted", f"{k}*diff(Fbar, h1, h1, h1) <= 0"),
        ("refute the sign of a sixth derivative", "refuted", f"{k}*diff(Fbar, h1, 6) >= 0"),
        ("prove the Nishimori identity", "proved", f"{k}*E<g(x, y, X, Y)> = {k}*E<g(x, y, x', y')>"),
        ("refute a sum rule", "refuted", f"Fbar@(h1=1) - Fbar@(h1=0) = {k}*integral(E<x.X>/N, h1, 0, 1)"),
        ("leave a claim undecided", "undecided", f"sin({k}*t)^2 + cos({k}*t)^2 = 1"),
        ("leave an inequality undecided", "undecided", f"E<tanh(|x|^2/{k})> <= E<|x|^2>/{k}"),
    ]
    for work, verdict, claim in rows:
        yield Row(work, cpu(partial(_expect, verdict, claim)))


def _expect(verdict: str, claim: str) -> None:
    if (found := hjsym.check(claim).verdict) != verdict:
        raise RuntimeError(f"{claim} is {found}, not {verdict}")
