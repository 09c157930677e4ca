"""f, its gradient, the MMSE and the mutual information along a curve or over a grid.

--t and each entry of --h is a number, start:stop:count, or start:stop:count:log. Several ranges make a grid.
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from hjsym.cli import options
from hjsym.cli.output import Output, Status
from hjsym.errors import InputError
from hjsym.support.figures import new_axes, save_figure
from hjsym.support.layout import Layout
from hjsym.support.tables import json_cells

if TYPE_CHECKING:
    from hjsym.results.sweep import Sweep

EXAMPLE = "hjsym sweep --prior rademacher --prior spherical --t 0:3:7"


def configure(parser: ArgumentParser) -> None:
    options.add_problem(parser)
    parser.add_argument("--t", required=True, metavar="T", help="a time, or a range such as 0:3:1000")
    options.add_field(parser)
    parser.add_argument("--branches", action="store_true", help="add every branch, and what state evolution reaches")
    options.add_digits(parser, default=None)
    options.add_workers(parser)
    options.add_files(parser)


def run(arguments: Namespace) -> Output:
    from hjsym.results.grids import Range, listed

    options.check_files(arguments)
    given = [listed(arguments.t, name="t"), *(listed(entry, name="h") for entry in arguments.h or ())]
    ranges = sum(isinstance(entry, Range) and entry.count > 1 for entry in given)
    if arguments.plot and ranges not in (1, 2):
        raise InputError(f"--plot draws one or two ranges, but there are {ranges}; write one as 0:3:100")
    settings = {"branches": arguments.branches, "digits": arguments.digits} | options.running_of(arguments)
    result = options.problem_of(arguments).sweep(arguments.t, arguments.h, **settings)
    if arguments.out:
        result.save(arguments.out)
    if arguments.plot:
        _draw(result, ranges, arguments.plot)
    columns = result.columns()
    is_short = not columns["certified"].all() if "certified" in columns else (result.f != result.f).any()
    status = Status.UNDECIDED if is_short else Status.OK
    if arguments.json:
        return Output(result.about() | {name: json_cells(cells) for name, cells in columns.items()}, status)
    written = " and ".join(filter(None, (arguments.out, arguments.plot)))
    return Output(f"{result.t.size:,} points: wrote {written}" if written else excerpt(columns), status)


def _draw(result: "Sweep", ranges: int, path: str) -> None:
    quantities = ["f", "mmse" if result.equation.initial.from_priors else "grad1"][: 3 - ranges]
    panels = new_axes(len(quantities))
    for panel, quantity in zip(panels, quantities, strict=True):
        result.plot(panel, quantity=quantity)
    if len(panels) == 2:  # the lower legend names every line
        panels[0].legend([]).remove()
        panels[0].set_xlabel("")
    save_figure(panels[0], path)


def excerpt(columns: dict[str, Any]) -> str:
    """A table for people: every row, or evenly spaced ones."""
    return Layout.of_columns({name: cells for name, cells in columns.items() if not name.startswith("mmse_")}).text()
