"""Every transition, spinodal and instability in t, each with a radius. There is no range to give.

For priors and an H of one term the list is proved complete. For other problems it is not, and the exit status is 3.
"""

from argparse import ArgumentParser, Namespace

from hjsym.cli import options
from hjsym.cli.output import Output, Status, aligned
from hjsym.support.tables import table_path, write_table

EXAMPLE = "hjsym thresholds --prior 'bernoulli(1/100)' --prior 'bernoulli(1/100)' --digits 20"

_KEYS = ("kind", "order", "side", "t", "radius", "certified", "complete")


def configure(parser: ArgumentParser) -> None:
    options.add_problem(parser)
    options.add_field(parser)
    options.add_digits(parser)
    parser.add_argument("--out", metavar="FILE", help="write a table: .csv, .json or .tex")


def run(arguments: Namespace) -> Output:
    if arguments.out is not None:
        table_path(arguments.out)
    problem = options.problem_of(arguments)
    found = problem.thresholds(arguments.h, digits=arguments.digits)
    records = [threshold.record() | {"complete": found.complete} for threshold in found]
    if arguments.out:
        about = {"problem": problem.record(), "h": arguments.h}
        write_table(arguments.out, {key: [record[key] for record in records] for key in _KEYS}, about=about)
    status = Status.OK if found.complete else Status.UNDECIDED
    if arguments.json:
        return Output(records, status)
    table = aligned((each.name, f"t = {each}", "certified" if each.certified else "NOT CERTIFIED") for each in found)
    rest = "other " * bool(found)
    verdict = (
        f"there is no {rest}threshold (proved)" if found.complete else f"NOT PROVED that there is no {rest}threshold"
    )
    return Output(f"{table}\n{verdict}".lstrip(), status)
