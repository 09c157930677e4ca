"""One entry point for both kinds of file."""

from collections.abc import Sequence
from dataclasses import replace

from hjsym.documents.claimfile import entries
from hjsym.documents.finding import Finding
from hjsym.documents.listing import listing
from hjsym.documents.scope import Scope
from hjsym.errors import InputError, shown
from hjsym.model import Model
from hjsym.support.files import PathLike, as_path, write_text
from hjsym.support.progress import progress

SUFFIXES = (".hj", ".tex", ".ltx", ".md", ".markdown", ".qmd", ".rmd", ".ipynb")


class Findings(list[Finding]):
    """A list that prints as the command line does, and renders as mathematics in a notebook."""

    def __repr__(self) -> str:
        return listing(self)

    def _repr_latex_(self) -> str:
        return "\n\n".join(finding._repr_latex_() for finding in self)

    def save_report(self, path: PathLike) -> None:
        """Write one self-contained HTML page."""
        from hjsym.documents.report import page

        write_text(path, page(self))

    def save_certificates(self, path: PathLike) -> None:
        """Write the proof of every proved claim, for `hjsym replay`."""
        from hjsym.certificates import Certificate, save

        proved = [(finding, finding.statement) for finding in self if finding and finding.statement]
        save(
            (replace(one.certificate or Certificate(*statement), label=one.label or "") for one, statement in proved),
            path,
        )


def check_file(path: PathLike, model: Model | PathLike = "nonsymmetric", *, real: Sequence[str] = ()) -> Findings:
    """A verdict for each link of each claim in a `.hj` file, or of each display in a `.tex` manuscript.

    A `model` line in the file takes the place of `model` from there on, and a `real` line adds to `real`.
    """
    if (file := as_path(path)).suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot tell what {shown(str(path))} holds; end its name in {', '.join(SUFFIXES)}")
    scope = Scope.of(model, real)
    if file.suffix.lower() != ".hj":
        from hjsym.documents.manuscript import Manuscript

        return Findings(Manuscript(file, scope).check())
    found = entries(file, scope)
    for entry in found:  # a typo on the last line is reported before the first proof starts
        entry.scope.claims(entry.formula)
    return Findings(finding for entry in progress(found, file.name) for finding in entry.check())
