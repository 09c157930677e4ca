"""The value f(t, h) of the Hopf formula with a proved radius, its gradient, the MMSE and the mutual information."""

from argparse import ArgumentParser, Namespace

from hjsym.cli.options import add_digits, add_field, add_problem, problem_of
from hjsym.cli.output import Output, Status

EXAMPLE = 'hjsym hopf --prior rademacher --prior "sparse_rademacher(1/20)" --alpha 2 --t 30 --digits 30'


def configure(parser: ArgumentParser) -> None:
    add_problem(parser)
    parser.add_argument("--t", metavar="T", help="the time; or give --lambda or --delta")
    add_field(parser)
    add_digits(parser)
    parser.add_argument("--method", default="arb", metavar="M", help="arb (default), or mpmath for a second opinion")
    parser.add_argument("--lambda", dest="lam", metavar="L", help="λ in place of t: 2t for a product, 2kt for p1^k")
    parser.add_argument("--delta", metavar="D", help="Δ = 1/λ in place of t")
    parser.add_argument("--snr", nargs="+", metavar="S", help="the side channels' snr = 2h in place of h")


def run(arguments: Namespace) -> Output:
    from hjsym.hopf.solve import solve

    options = {key: getattr(arguments, key) for key in ("t", "h", "digits", "method", "lam", "delta", "snr")}
    solution = solve(problem_of(arguments), eager=True, **options)
    status = Status.OK if solution.details.is_complete else Status.UNDECIDED
    return Output(solution.record() if arguments.json else str(solution), status)
