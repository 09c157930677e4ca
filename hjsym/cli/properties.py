"""Test the Hopf solution, or your own candidate, against Definition 4.1 and its consequences.

With no problem, Hypothesis draws the problems too: priors, α, H, ψ and the dimension.
Each property is held, refuted with a witness, or undecided. Held is evidence from examples, not a proof.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from hjsym.cli.options import add_latex, add_problem, add_seed, problem_of
from hjsym.cli.output import Output, status_of
from hjsym.errors import InputError, LimitError

if TYPE_CHECKING:
    from hjsym.weak.data import Data

EXAMPLE = 'hjsym properties --psi "h1 + 2*h2" --hamiltonian "p1*p2" --candidate "h1 + 2*h2 + 2*t"'


def configure(parser: ArgumentParser) -> None:
    add_problem(parser)
    parser.add_argument("--candidate", metavar="F", help="a formula in t, h1, h2, …, or a .csv grid of values")
    parser.add_argument("--box", metavar="M", help="test on [0, M] in t and each entry of h (default 2)")
    parser.add_argument(
        "--examples", metavar="N", help="for each property (default 50000 for a formula, 1000 with no problem)"
    )
    parser.add_argument("--tolerance", metavar="E", help="smaller violations pass (default 1e-13 for a formula)")
    parser.add_argument("--only", nargs="+", metavar="LABEL", help="these properties alone")
    add_latex(parser)
    add_seed(parser)


def run(arguments: Namespace) -> Output:
    from hjsym import weak

    problem, remark = _data(arguments)
    is_file = Path(arguments.candidate or "").suffix.lower() in (".csv", ".tsv", ".txt")
    candidate = weak.Grid.read(arguments.candidate) if is_file else arguments.candidate
    report = weak.check(
        problem,
        candidate,
        box=arguments.box,
        examples=arguments.examples,
        seed=arguments.seed,
        tolerance=arguments.tolerance,
        only=arguments.only,
    )
    text = report.latex() if arguments.latex else f"{remark}{report}"
    content = [finding.record() for finding in report] if arguments.json else text
    return Output(content, status_of(report.verdicts.values()))


def _data(arguments: Namespace) -> tuple["Data | None", str]:
    """Definition 4.1 makes sense for any H and ψ, so with a candidate two formulas need no Hopf solution."""
    from hjsym.weak import Formulas

    stated = (arguments.alpha, arguments.hamiltonian, arguments.weights, arguments.psi, arguments.model)
    if not arguments.prior and all(option is None for option in stated):
        return None, ""
    try:
        return problem_of(arguments), ""
    except InputError as error:
        others = arguments.prior or arguments.alpha or arguments.weights or arguments.model
        if others or isinstance(error, LimitError) or None in (arguments.psi, arguments.candidate):
            raise
        reason = error.message.partition(";")[0]
        axes = range(1, Formulas("0", arguments.psi).dimension + 1)
        hamiltonian = "*".join(f"p{axis}" for axis in axes) if arguments.hamiltonian is None else arguments.hamiltonian
        return Formulas(hamiltonian, arguments.psi), f"Definition 4.1 alone is tested, since {reason}.\n"
