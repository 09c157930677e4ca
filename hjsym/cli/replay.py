"""Check saved certificates with the checker. A file that is broken, or proves less than it says, is bad input."""

import json
from argparse import ArgumentParser, Namespace
from itertools import groupby
from textwrap import indent
from typing import Any

from hjsym.certificates import Certificate, save
from hjsym.certificates.stored import BUILT_IN, certificates_in, read_document
from hjsym.checker.document import VALUE_FORMAT, Rejected
from hjsym.cli.output import Output
from hjsym.errors import InputError
from hjsym.syntax.printer import to_text

EXAMPLE = "hjsym replay lemma.json --proof"

_SHOWN_APART = ("channels", "signals", "sizes", "scale", "planted", "assume", "notation")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="written by hjsym check or hopf with --certificate")
    parser.add_argument("--proof", action="store_true", help="print each proof")
    parser.add_argument("--latex", action="store_true", help="print each proof in LaTeX")
    parser.add_argument("--steps", action="store_true", help="print each step that the checker takes")
    parser.add_argument(
        "--certificate", metavar="FILE", help="save the proofs in today's format, for the checker alone"
    )


def run(arguments: Namespace) -> Output:
    certificates, values = list[Certificate](), list[dict[str, Any]]()
    for path in arguments.files:
        if (document := read_document(path))["format"] == VALUE_FORMAT:
            values.append(_value(document, path))
        else:
            certificates += certificates_in(document, path)
    if arguments.certificate:
        if not certificates:
            raise InputError("--certificate saves proofs, and these files hold values only; leave it out")
        save(certificates, arguments.certificate)
    if arguments.json:
        return Output([*(_entry(certificate, arguments) for certificate in certificates), *values])
    lines = []
    for setting, group in groupby(certificates, _setting):
        lines += [setting, *(line for certificate in group for line in _lines(certificate, arguments))]
    return Output("\n".join([*lines, *(value["statement"] for value in values)]))


def _value(document: dict[str, Any], path: str) -> dict[str, Any]:
    from hjsym.results.value_certificate import replay_value

    try:
        statement = replay_value(document)
    except Rejected as reason:
        raise InputError(f"{path} is rejected: {reason}; write it anew with hjsym hopf … --certificate FILE") from None
    return {"verdict": "certified", "lower": document["lower"], "upper": document["upper"], "statement": statement}


def _lines(certificate: Certificate, arguments: Namespace) -> list[str]:
    label = _one_line(certificate.label)
    lines = [f"proved  {f'{label}: ' * bool(label)}{to_text(certificate.claim)}"]
    if arguments.proof or arguments.latex:
        lines.append(certificate.latex() if arguments.latex else indent(certificate.text(), "  "))
    for where, steps in groupby(certificate.steps() if arguments.steps else (), lambda step: step.where):
        lines += [f"  {where}", *(f"    {step.rule}\n      {step.result}" for step in steps)]
    return lines


def _entry(certificate: Certificate, arguments: Namespace) -> dict[str, Any]:
    entry = {"verdict": "proved", **certificate.record()}
    del entry["digest"], entry["proof"]
    if arguments.steps:
        entry["steps"] = [step._asdict() for step in certificate.steps()]
    if arguments.proof:
        entry["proof"] = certificate.text()
    if arguments.latex:
        entry["latex"] = certificate.latex()
    return entry


def _setting(certificate: Certificate) -> str:
    """The file declares its own model, so the reader is told what the claims were proved under."""
    model = certificate.model
    is_declared = model.name not in BUILT_IN
    rows = (
        f"{to_text(row.observes)} at {to_text(row.snr)}" + f" in {row.noise}" * is_declared for row in model.channels
    )
    notes = [*filter(None, [", ".join(rows)]), *["not planted"] * (not model.planted)]
    if is_declared:
        sizes = [f"{signal} of dimension {'×'.join(shape)}" for signal, shape in model.signal_shapes.items()]
        sizes += [f"{size} = {to_text(formula)}" for size, formula in model.sizes.items()]
        notes.append(", ".join([*sizes, f"scale {to_text(model.scale)}"]))
        others = ((key, value) for key, value in model.declaration.items() if value and key not in _SHOWN_APART)
        notes += [f"{key} = {_one_line(json.dumps(value, ensure_ascii=False))}" for key, value in others]
        notes += [f"convex {', '.join(sorted(model.convex))}"] * bool(model.convex)
    notes += [f"assuming {', '.join(map(to_text, model.assume))}"] * bool(model.assume)
    notes += [f"real {', '.join(certificate.real)}"] * bool(certificate.real)
    return f"model {_one_line(model.name)}: {'; '.join(notes)}"


def _one_line(text: str) -> str:
    """Text from the file must not pass for a line of the report."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())
