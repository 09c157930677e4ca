"""The replica-symmetric potential and its state evolution, with ψ written out for the priors.

Priors, --alpha, --weights, --hamiltonian and --h may hold symbols, as in sparse_rademacher(rho).
"""

from argparse import ArgumentParser, Namespace

from hjsym.cli import options
from hjsym.cli.output import Output

EXAMPLE = "hjsym potential --model symmetric --prior 'sparse_rademacher(rho)' --lambda --latex"


def configure(parser: ArgumentParser) -> None:
    options.add_problem(parser)
    options.add_field(parser)
    options.add_clock(parser)
    options.add_latex(parser)


def run(arguments: Namespace) -> Output:
    problem = options.problem_of(arguments)
    found = problem.formulas(arguments.h, time=arguments.time, convention=arguments.convention)
    return Output(found.record(latex=arguments.latex) if arguments.json else options.printed(found, arguments))
