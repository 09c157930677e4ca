"""The instability t_c at h = 0, and f, the overlaps and the MMSE in powers of t − t_c, with exact coefficients.

Priors, --alpha, --weights and --hamiltonian may hold symbols. Then it also says when the transition is of first order.
"""

from argparse import ArgumentParser, Namespace

from hjsym.cli import options
from hjsym.cli.output import Output

EXAMPLE = "hjsym series --model symmetric --prior rademacher --order 5"


def configure(parser: ArgumentParser) -> None:
    options.add_problem(parser)
    parser.add_argument("--order", default=4, metavar="K", help="the highest power (default 4)")
    options.add_clock(parser)
    options.add_latex(parser)


def run(arguments: Namespace) -> Output:
    found = options.problem_of(arguments).series(arguments.order, time=arguments.time, convention=arguments.convention)
    return Output(found.record(latex=arguments.latex) if arguments.json else options.printed(found, arguments))
