"""Check saved certificates with the kernel alone. A file that is broken, or proves less than it says, is bad input."""

from argparse import ArgumentParser, Namespace
from itertools import groupby
from textwrap import indent
from typing import Any

from hjsym.certificates import Certificate, replay
from hjsym.certificates.stored import BUILT_IN
from hjsym.cli.output import Output
from hjsym.syntax.printer import to_text

EXAMPLE = "hjsym replay lemma.json --proof"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="written by hjsym check … --certificate FILE")
    parser.add_argument("--proof", action="store_true", help="print each proof")
    parser.add_argument("--latex", action="store_true", help="print each proof in LaTeX")


def run(arguments: Namespace) -> Output:
    certificates = [certificate for path in arguments.files for certificate in replay(path)]
    if arguments.json:
        return Output([_entry(certificate, arguments) for certificate in certificates])
    lines = []
    for setting, group in groupby(certificates, _setting):
        lines.append(setting)
        for certificate in group:
            label = _one_line(certificate.label)
            lines.append(f"proved  {f'{label}: ' * bool(label)}{to_text(certificate.claim)}")
            if arguments.proof or arguments.latex:
                lines.append(certificate.latex() if arguments.latex else indent(certificate.text(), "  "))
    return Output("\n".join(lines))


def _entry(certificate: Certificate, arguments: Namespace) -> dict[str, Any]:
    entry = {"verdict": "proved", **certificate.record()}
    if arguments.proof:
        entry["proof"] = certificate.text()
    if arguments.latex:
        entry["latex"] = certificate.latex()
    return entry


def _setting(certificate: Certificate) -> str:
    """The file declares its own model, so the reader is told what the claims were proved under."""
    model = certificate.model
    channels = ", ".join(f"{to_text(row.observes)} at {to_text(row.snr)}" for row in model.channels)
    notes = [channels, *["not planted"] * (not model.planted)]
    if model.name not in BUILT_IN:
        sizes = [f"{signal} of dimension {size}" for signal, size in model.signals.items()]
        sizes += [f"{size} = {to_text(formula)}" for size, formula in model.sizes.items()]
        notes.append(", ".join([*sizes, f"scale {to_text(model.scale)}"]))
    notes += [f"assuming {', '.join(map(to_text, model.assume))}"] * bool(model.assume)
    notes += [f"real {', '.join(certificate.real)}"] * bool(certificate.real)
    return f"model {_one_line(model.name)}: {'; '.join(notes)}"


def _one_line(text: str) -> str:
    """Text from the file must not pass for a line of the report."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())
