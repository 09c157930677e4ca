"""The mean free energy at size m × n, by an exact sum over the posterior, beside its limit at α = m/n.

With --model symmetric and one prior, that of the spiked Wigner model of size n.
"""

from argparse import SUPPRESS, ArgumentParser, Namespace

from hjsym.cli import options
from hjsym.cli.output import Output
from hjsym.errors import InputError
from hjsym.numeric.exact import positive, spell

EXAMPLE = "hjsym finite --prior rademacher --prior rademacher --m 12 --n 12 --t 1 --samples 1000 --seed 0"

_GENERAL = ("hamiltonian", "weights", "psi")


def configure(parser: ArgumentParser) -> None:
    add_priors(parser, models="nonsymmetric (default) or symmetric")
    parser.add_argument("--m", metavar="M", help="the number of entries of X (default: n, or αn with --alpha)")
    parser.add_argument("--n", required=True, metavar="N", help="the number of entries of Y")
    options.add_point(parser)
    parser.add_argument("--samples", default=1000, metavar="S", help="draws of the disorder (default 1000)")
    options.add_seed(parser)
    parser.add_argument("--moments", action="store_true", help="add the derivatives, the overlaps and the MMSE")
    parser.add_argument("--quadrature", action="store_true", help="no sampling, for a system of a few states")
    options.add_workers(parser)
    options.add_latex(parser)


def add_priors(parser: ArgumentParser, models: str = SUPPRESS) -> None:
    parser.add_argument("--prior", action="append", default=[], metavar="P", help="of X, then of Y; or one joint(…)")
    parser.add_argument("--alpha", metavar="A", help="the ratio m/n (default 1)")
    parser.add_argument("--model", default="nonsymmetric", metavar="M", help=models)
    for name in _GENERAL:  # known, so that the refusal can say why
        parser.add_argument(f"--{name}", nargs="+", help=SUPPRESS)


def priors_of(arguments: Namespace) -> list[str]:
    rule = "finite sizes are for the paper's model and the symmetric one"
    for name in _GENERAL:
        if getattr(arguments, name) is not None:
            raise InputError(f"--{name} does not apply, since {rule}; give only a --prior for X and one for Y")
    if (count := len(arguments.prior)) not in (1, 2):
        raise InputError(f"got {count} priors, but {rule}; give a --prior for X and one for Y")
    return list(arguments.prior)


def run(arguments: Namespace) -> Output:
    from hjsym.equation.conventions import read_field, read_time
    from hjsym.finite.finite_system import FiniteSystem

    ratio = positive(1 if arguments.alpha is None else arguments.alpha, name="alpha")
    implied = ratio * positive(arguments.n, name="n")
    m = implied if arguments.m is None else arguments.m
    system = FiniteSystem(*priors_of(arguments), m=m, n=arguments.n, model=arguments.model)
    if arguments.alpha is not None and system.m != implied:
        raise InputError(f"alpha={spell(ratio)} is not m/n = {system.m}/{system.n}; leave out --alpha or --m")
    t = read_time(system.problem, arguments.t, arguments.lam, arguments.delta, arguments.convention)
    h = read_field(system.problem, arguments.h, arguments.snr)
    if arguments.quadrature:
        result = system.quadrature(t, h, moments=arguments.moments)
    else:
        draws = {key: getattr(arguments, key) for key in ("samples", "seed", "moments")}
        result = system.free_energy(t, h, **draws, **options.running_of(arguments))
    return Output(result.record() if arguments.json else options.printed(result, arguments))
