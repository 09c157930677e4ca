"""Put an expression in normal form, or derive a model's Hamilton–Jacobi equation."""

from argparse import ArgumentParser, Namespace
from typing import Any

from hjsym.calculus.derivation import Derivation, refusing_outside
from hjsym.calculus.limits import collector_paused
from hjsym.cli.options import add_model
from hjsym.cli.output import Output, Status
from hjsym.errors import InputError
from hjsym.model import Model
from hjsym.normal_forms import FORMS, NO_SQUARES, form_named, squares
from hjsym.syntax.parser import parse_printed
from hjsym.syntax.printer import to_text

EXAMPLE = 'hjsym derive "diff(Fbar, h1, h2)" --steps'


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("expression", nargs="?", help='such as "diff(Fbar, h1, h2)" or "E<(U.x)^2>"')
    add_model(parser, "nonsymmetric")
    parser.add_argument("--real", nargs="+", default=[], metavar="NAME", help="constants of either sign")
    parser.add_argument("--form", default=FORMS[0], help=f"how to write the result: {', '.join(FORMS)}")
    parser.add_argument("--steps", action="store_true", help="show which rule was applied where")
    parser.add_argument("--latex", action="store_true", help="print LaTeX")
    parser.add_argument("--equation", action="store_true", help="derive the model's equation and its remainder")


def run(arguments: Namespace) -> Output:
    arguments.form = form_named(arguments.form)
    if arguments.equation == (arguments.expression is not None):
        raise InputError(f"give either an expression, before any --real, or --equation, as in {EXAMPLE}")
    if arguments.equation:
        if arguments.steps or arguments.form != "replicas":
            raise InputError('--equation takes no --steps or --form; use them on "diff(Fbar, t)"')
        return _equations(Model.load(arguments.model), arguments)
    derivation = Derivation(arguments.expression.strip(), arguments.model, arguments.real)
    with refusing_outside(), collector_paused():
        document = _document(derivation, arguments.form)
        if arguments.steps:
            document["steps"] = [step._asdict() for step in derivation.steps()]
    if arguments.latex:
        for entry in (document, *document.get("steps", ())):
            entry["latex"] = _latex(entry["result"], derivation.model)
    status = Status.OK if document["form"] == arguments.form else Status.UNDECIDED
    return Output(document if arguments.json else _page(document, "latex" if arguments.latex else "result"), status)


def _document(derivation: Derivation, form: str) -> dict[str, Any]:
    terms = derivation.terms()
    document: dict[str, Any] = {"result": "", "terms": sum(map(len, terms.values())), "form": form}
    if form == "centred":
        return document | {"result": derivation.written(derivation.centred_terms())}
    if form == "squares":
        if (node := squares(derivation)) is not None:
            return document | {"result": to_text(node)}
        document |= {"form": "replicas", "note": NO_SQUARES}
    return document | {"result": derivation.written(terms)}


def _page(document: dict[str, Any], key: str) -> str:
    lines, place = [], None
    for step in document.get("steps", ()):
        if place != (place := step["where"]):
            lines.append(place)
        lines += [f"  {step['rule']}", f"    {step[key]}"]
    lines += ["result"] * bool(lines) + ["  " * bool(lines) + document[key]]
    return "\n".join([*lines, f"note: {document['note']}"] if "note" in document else lines)


def _equations(model: Model, arguments: Namespace) -> Output:
    from hjsym.calculus.hamilton_jacobi import derive_equations

    equations, lines = derive_equations(model), list[str]()
    entries = [equation._asdict() for equation in equations]
    for equation, entry in zip(equations, entries, strict=True):
        if arguments.latex:
            entry["latex"] = _latex(equation.claim, model)
        axes = ", ".join(f"p{axis} = diff(Fbar, {field})" for axis, field in enumerate(equation.fields, 1))
        plain = [equation.claim, f"H(p) = {equation.hamiltonian}" + f", where {axes}" * bool(axes)]
        lines += [entry["latex"]] if arguments.latex else plain
        if equation.unclosed and not arguments.latex:
            lines.append(f"not closed: no side channel gives {', '.join(equation.unclosed)}")
    terms = sum(map(len, Derivation(equations[0].remainder, model, ()).terms().values()))
    document = {"result": equations[0].claim, "terms": terms, **entries[0], "equations": entries}
    return Output(document if arguments.json else "\n".join(lines))


def _latex(text: str, model: Model) -> str:
    from hjsym.latex import to_latex

    return to_latex(parse_printed(text, functions=model.functions), model.ranks)
