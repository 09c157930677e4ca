"""Coverage-guided fuzzing of both parsers: `python tests/latex/fuzz.py plain|latex -max_total_time=60`.

Needs atheris. Any exception but InputError is a fault, and so is a valid formula that does not print and read back.
"""

import re
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["hjsym"]):
    from hjsym.documents.choosing import readings_of
    from hjsym.documents.judging import formulas_of
    from hjsym.documents.manuscript import read_manuscript
    from hjsym.errors import InputError
    from hjsym.latex import to_latex
    from hjsym.model import Model
    from hjsym.model.shapes import resolve
    from hjsym.syntax.parser import parse_claims
    from hjsym.syntax.printer import to_text

MODEL = Model.load()
HERE = Path(__file__).parent


def plain(data):
    with suppress(InputError):
        claims = parse_claims(data.decode(errors="ignore"))
        for claim in claims:
            to_latex(claim, MODEL.ranks)
            resolve(claim, MODEL, free_indices=True)
            if len(data) < 50:  # printing adds parentheses, which may pass the limit on nesting
                assert reads_back(claim), to_text(claim)


def reads_back(claim):
    try:
        (again,) = parse_claims(to_text(claim))
    except InputError:
        return False
    return again.relation == claim.relation


def latex(data):
    """Everything up to the verdict: binding, the models, and each reading of each claim."""
    with TemporaryDirectory() as folder, suppress(InputError):
        path = Path(folder, "fuzz.tex")
        path.write_bytes(data)
        for job in read_manuscript(path).jobs:
            assertions, setting, _ = job.args  # a sentence that could not be read has other arguments
            for assertion in assertions:
                with suppress(InputError):
                    for formula in formulas_of(assertion):
                        to_text(readings_of(formula, assertion.context, setting)[0].claim)


def seeds(target):
    if target == "plain":
        return ["diff(Fbar, h1, 2) >= E[|<x*y>|^2]/N", "E<x.W.y'> = sum(U[i]*X[i], i) <= var(t)", "∂_t F̄ ≥ −⟨x·x′⟩²"]
    lines = [line for path in HERE.rglob("*.tex") for line in path.read_text(encoding="utf-8").splitlines()]
    spellings = re.findall(r'r"(.*?)"', (HERE / "test_spellings.py").read_text(encoding="utf-8"))
    spellings += re.findall(r'r"(.*?)"', (HERE / "test_layout.py").read_text(encoding="utf-8"))
    defined = [r"Let $R_{a,b}(t):=x^a\cdot x^b$, $C_{ij}:=\langle x_ix_j\rangle$. \[\langle R_{12}^2\rangle=C_{kl}\]"]
    return (
        defined
        + ["\n".join(lines[k : k + 4]) for k in range(0, len(lines), 2)]
        + [rf"\[{text}=0\]" for text in spellings]
    )


if __name__ == "__main__":
    name, *options = sys.argv[1:]
    with TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds(name)):
            Path(corpus, str(number)).write_text(seed, encoding="utf-8")
        atheris.Setup(
            [sys.argv[0], corpus, "-timeout=5", "-max_len=500", *options], {"plain": plain, "latex": latex}[name]
        )
        atheris.Fuzz()
