"""The value f(t, h) of the Hopf formula with a proved radius, its gradient, the MMSE and the mutual information."""

from argparse import ArgumentParser, Namespace

from hjsym.cli.options import add_digits, add_point, add_problem, problem_of
from hjsym.cli.output import Output, Status

EXAMPLE = 'hjsym hopf --prior rademacher --prior "sparse_rademacher(1/20)" --alpha 2 --t 30 --digits 30'


def configure(parser: ArgumentParser) -> None:
    add_problem(parser)
    add_point(parser)
    add_digits(parser)
    parser.add_argument("--method", default="arb", metavar="M", help="arb (default), or mpmath for a second opinion")


def run(arguments: Namespace) -> Output:
    from hjsym.results.solve import solve

    options = {key: getattr(arguments, key) for key in ("t", "h", "digits", "method", "lam", "delta", "snr")}
    solution = solve(problem_of(arguments), eager=True, **options)
    status = Status.OK if solution.details.is_complete else Status.UNDECIDED
    return Output(solution.record() if arguments.json else str(solution), status)
