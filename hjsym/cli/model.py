"""Print each model that a manuscript states, as TOML that --model accepts, with the line that each part came from."""

from argparse import ArgumentParser, Namespace

from hjsym.cli.output import Output, Status
from hjsym.documents.check import SUFFIXES
from hjsym.documents.manuscript import read_manuscript
from hjsym.errors import InputError, shown
from hjsym.support.files import as_path

EXAMPLE = "hjsym model paper.tex > model.toml"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a manuscript in LaTeX or Markdown, or a notebook")


def run(arguments: Namespace) -> Output:
    path = as_path(arguments.file)
    if path.suffix.lower() not in SUFFIXES[1:]:
        raise InputError(f"{shown(arguments.file)} is no manuscript; end its name in {', '.join(SUFFIXES[1:])}")
    manuscript = read_manuscript(path)
    status = Status.OK if manuscript.models else Status.UNDECIDED
    if arguments.json:
        entries = [
            {"file": one.file, "line": one.line, "model": dict(one.model.declaration), "symbols": one.symbols}
            for one in manuscript.models
        ]
        return Output(entries, status)
    first, *others = [one.toml() for one in manuscript.models] or [f"# {manuscript.notice}"]
    # A file holds one model, so the later ones are comments until the user picks one.
    later = [
        "\n".join(row if row.startswith("#") else f"# {row}" for row in text.splitlines()) + "\n" for text in others
    ]
    return Output("\n".join([first, *later]).rstrip("\n"), status)
