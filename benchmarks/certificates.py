"""The certificate search on the paper's inequalities and on longer ones, its budget, and replay."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from harness import Row, cpu, process

import hjsym
from hjsym.certificates import Certificate, find, save
from hjsym.syntax.parser import parse_claims

REMAINDER = "|diff(Fbar,t) - diff(Fbar,h1)*diff(Fbar,h2)|"
FLUCTUATION = "E[(diff(F,h1) - diff(Fbar,h1))^2 + (diff(F,h2) - diff(Fbar,h2))^2]"
LEMMA = f"{REMAINDER} <= (diff(Fbar,h1,h1) + diff(Fbar,h2,h2))/(2*N) + {FLUCTUATION}/2"
GOAL = "under 5 s"


def measure(random: Random) -> Iterator[Row]:
    numbers = {name: f"{random.choice((-1, 1)) * random.randint(1, 99)}/7" for name in ("t", "h1", "h2", "h3")}
    claims = {
        "(3.8)": f"{REMAINDER} <= (Var(x.x') + Var(y.y'))/(2*N^2)",
        "(3.9)": "Var(x.x') <= N*diff(Fbar,h1,h1) + N^2*E[(diff(F,h1) - diff(Fbar,h1))^2]",
        "(3.12)": "E<diff(H,h1)^2> >= E<(x.x')^2> + E<|x|^2>/(2*h1)",
        "diff(Fbar,t,t) >= 0": "diff(Fbar,t,t) >= 0",
        "joint convexity, real a and b": _convexity({"t": "a", "h1": "b"}),
        "joint convexity, numbers": _convexity({name: numbers[name] for name in ("t", "h1")}),
        "Lemma 3.1, both signs": LEMMA,
    }
    for name, claim in claims.items():
        yield Row(f"certificate of {name}", cpu(partial(_certify, claim)), goal=GOAL)
    yield Row("convexity of tensor3 in four parameters", cpu(partial(_certify, _convexity(numbers), "tensor3")))
    yield Row("a search that spends its whole budget", cpu(partial(_search, "diff(Fbar,h1,6) >= 0")), goal="seconds")
    with TemporaryDirectory() as folder:
        path = Path(folder, "proof.json")
        check = ["-m", "hjsym", "check", LEMMA, "--certificate", str(path)]
        yield Row("hjsym check of Lemma 3.1, whole process", process(check), goal=GOAL)
        yield Row("hjsym replay of Lemma 3.1, whole process", process(["-m", "hjsym", "replay", str(path)]))
        (lemma,), times = hjsym.replay(path), []
        for count in (10, 100):
            save([lemma] * count, path)
            times.append(cpu(partial(hjsym.replay, path)))
        yield Row("replay of 100 certificates", times[1], "a tenth of them", times[0])


def _convexity(direction: dict[str, str]) -> str:
    terms = (f"({p})*({q})*diff(Fbar,{u},{v})" for u, p in direction.items() for v, q in direction.items())
    return f"{' + '.join(terms)} >= 0"


def _search(claim: str, model: str = "nonsymmetric") -> Certificate | None:
    return find(parse_claims(claim)[0], hjsym.Model.load(model), ("a", "b"))


def _certify(claim: str, model: str = "nonsymmetric") -> None:
    if not _search(claim, model):
        raise RuntimeError(f"no certificate for {claim}")
