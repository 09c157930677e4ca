"""The value f(t, h) of the Hopf formula with a proved radius, its gradient, the MMSE and the mutual information."""

import json
from argparse import ArgumentParser, Namespace

from hjsym.cli.options import add_digits, add_latex, add_point, add_problem, printed, problem_of
from hjsym.cli.output import Output, Status
from hjsym.support.files import writable, write_text

EXAMPLE = 'hjsym hopf --prior rademacher --prior "sparse_rademacher(1/20)" --alpha 2 --t 30 --digits 30'


def configure(parser: ArgumentParser) -> None:
    add_problem(parser)
    add_point(parser)
    add_digits(parser)
    add_latex(parser)
    parser.add_argument("--method", default="arb", metavar="M", help="arb (default), or mpmath for a second opinion")
    parser.add_argument("--certificate", metavar="FILE", help="save an enclosure of f that the checker confirms alone")


def run(arguments: Namespace) -> Output:
    point = {key: getattr(arguments, key) for key in ("t", "h", "lam", "delta", "convention", "snr")}
    problem = problem_of(arguments)
    if arguments.certificate is not None:
        writable(arguments.certificate)
    solution = problem.solve(**point, digits=arguments.digits, method=arguments.method, eager=True)
    if arguments.certificate is not None:
        from hjsym.results.value_certificate import value_certificate

        document = value_certificate(problem, solution.t, solution.h, solution.digits)
        write_text(arguments.certificate, json.dumps(document, indent=1) + "\n")
    status = Status.OK if solution.details.is_complete else Status.UNDECIDED
    return Output(solution.record() if arguments.json else printed(solution, arguments), status)
