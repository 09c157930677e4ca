"""One entry point for both kinds of file."""

from collections.abc import Sequence
from pathlib import Path

from hjsym.documents.finding import Finding
from hjsym.documents.scope import Scope
from hjsym.errors import InputError, shown
from hjsym.files import PathLike
from hjsym.model import Model
from hjsym.progress import progress

SUFFIXES = (".hj", ".tex", ".ltx")


def check_file(path: PathLike, model: Model | PathLike = "nonsymmetric", real: Sequence[str] = ()) -> list[Finding]:
    """A verdict for each link of each claim in a `.hj` file, or of each display in a `.tex` manuscript.

    A `model` line in the file takes the place of `model` from there on, and a `real` line adds to `real`.
    """
    if not (isinstance(path, str | Path) or hasattr(path, "__fspath__")) or Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot tell what {shown(str(path))} holds; give a file whose name ends in .hj or .tex")
    file, scope = Path(path), Scope.of(model, real)
    if file.suffix.lower() == ".hj":
        from hjsym.documents.claimfile import entries

        return [finding for entry in progress(entries(file, scope), file.name) for finding in entry.check()]
    from hjsym.documents.manuscript import Manuscript

    return Manuscript(file, scope).check()
