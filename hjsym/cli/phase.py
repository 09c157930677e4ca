"""A phase diagram: where inference is impossible, hard and easy, as one parameter varies against t.

--vary NAME=start:stop:count names the parameter: alpha, h (every entry), h1, h2, …, or a name of your own that
stands in --prior, --alpha, --weights or --h. Add :log for equal ratios.
"""

import re
from argparse import ArgumentParser, Namespace
from fractions import Fraction
from typing import Any

from hjsym.cli import options
from hjsym.cli.output import Output, Status
from hjsym.cli.sweep import excerpt
from hjsym.errors import InputError, shown
from hjsym.numeric.exact import one_per_axis
from hjsym.support.figures import save_figure
from hjsym.support.tables import json_cells

EXAMPLE = "hjsym phase --prior 'bernoulli(rho)' --prior 'bernoulli(rho)' --vary rho=0.01:0.05:5"


def configure(parser: ArgumentParser) -> None:
    options.add_problem(parser)
    parser.add_argument("--vary", required=True, metavar="NAME=RANGE", help="such as rho=0.02:0.2:100")
    options.add_field(parser)
    options.add_digits(parser, default=10)
    options.add_files(parser)
    parser.add_argument("--scaled", action="store_true", help="plot t·H(ρ), which shows sparse priors better")


def run(arguments: Namespace) -> Output:
    from hjsym.results.phase import phase_diagram

    options.check_files(arguments)
    if not (varied := re.fullmatch(r"\s*([^\W\d]\w*)\s*=(.*:.*)", arguments.vary)):
        raise InputError(f"--vary {shown(arguments.vary)} is not NAME=start:stop:count; write it as rho=0.02:0.2:100")
    name, values = varied.groups()
    diagram = phase_diagram(*_family(arguments, name, values), digits=arguments.digits, name=name)
    if arguments.out:
        diagram.save(arguments.out)
    if arguments.plot:
        save_figure(diagram.plot(scaled=arguments.scaled), arguments.plot)
    status = Status.OK if all(point.parameter.certified for point in diagram.tricritical) else Status.UNDECIDED
    columns = diagram.columns()
    if arguments.json:
        return Output(diagram.about() | {key: json_cells(cells) for key, cells in columns.items()}, status)
    written = " and ".join(filter(None, (arguments.out, arguments.plot)))
    present = {name: columns.pop("parameter")} | {key: line for key, line in columns.items() if (line > 0).any()}
    lines = [f"{diagram.values.size} columns: wrote {written}" if written else excerpt(present)]
    for point in diagram.tricritical:
        warning = "" if point.parameter.certified else ", NOT CERTIFIED"
        lines.append(f"tricritical point ({point.kind}): {name} = {point.parameter}, t = {point.t}{warning}")
    return Output("\n".join(lines), status)


def _family(arguments: Namespace, name: str, values: str) -> tuple[Any, str, Any]:
    """The problem and h, each as a function of the parameter if it depends on it."""
    word = re.compile(rf"(?<![\w.]){re.escape(name)}(?![\w(])")

    def filled(text: Any, value: Fraction) -> Any:
        if isinstance(text, list):
            return [filled(entry, value) for entry in text]
        return text and (value if text.strip() == name else word.sub(f"({value})", text))

    def problem(value: Fraction) -> Any:
        given = {key: filled(getattr(arguments, key), value) for key in ("prior", "alpha", "weights")}
        return options.problem_of(Namespace(**vars(arguments) | given))

    if name == "alpha" and arguments.alpha is None:
        arguments.alpha = name
    if word.search(" ".join([*arguments.prior, arguments.alpha or "", *(arguments.weights or ())])):
        return problem, values, lambda value: filled(arguments.h, value)
    if word.search(" ".join(arguments.h or ())):
        return options.problem_of(arguments), values, lambda value: filled(arguments.h, value)
    if not re.fullmatch(r"h\d*", name):
        raise InputError(
            f"the parameter {name} stands nowhere; write it in a prior, as in bernoulli({name}), or in --h"
        )
    fixed = options.problem_of(arguments)
    names = [f"h{axis}" for axis in range(1, fixed.dimension + 1)]
    if name not in ("h", *names) or (name == "h" and arguments.h):
        raise InputError(f"cannot vary {name} here; vary one of {', '.join(names)}, or h without --h")
    entries = one_per_axis(arguments.h, fixed.dimension, name="h")
    return (
        fixed,
        values,
        lambda value: [value if name in ("h", own) else entry for own, entry in zip(names, entries, strict=True)],
    )
