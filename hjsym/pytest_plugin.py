"""Makes pytest collect `.hj` files, one test a claim. It loads in every run, so it imports hjsym's parts only on use.

Each test leaves `label`, `verdict`, `expected` and `findings` in its `user_properties`, and `witness` if it has one.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from hjsym.errors import InputError

if TYPE_CHECKING:
    from hjsym.documents.claimfile import Entry


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return ClaimFile.from_parent(parent, path=file_path) if file_path.suffix.lower() == ".hj" else None


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from hjsym.documents.claimfile import entries
        from hjsym.documents.scope import Scope

        try:
            found = entries(self.path, Scope.of("nonsymmetric", ()))
        except InputError as error:
            raise self.CollectError(str(error)) from None
        names: set[str] = set()
        for entry in found:
            name = entry.label or f"line {entry.line}"
            name = f"{name} (line {entry.line})" if name in names else name
            names.add(name)
            yield ClaimItem.from_parent(self, name=name, entry=entry)


class ClaimItem(pytest.Item):
    def __init__(self, *, entry: "Entry", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.entry = entry

    def runtest(self) -> None:
        entry = self.entry
        self.user_properties += [
            ("label", entry.label or f"{self.path.name}:{entry.line}"),
            ("expected", entry.expected),
        ]
        try:
            findings = entry.check()
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        verdicts = {finding.verdict for finding in findings}
        verdict = next(name for name in ("refuted", "undecided", "proved") if name in verdicts)
        self.user_properties += [("verdict", verdict), ("findings", [finding.record() for finding in findings])]
        if rows := [f"{name} {text}" for one in findings if one.witness for name, text in one.witness.rows()]:
            self.user_properties.append(("witness", "; ".join(rows)))
        if verdict != entry.expected:
            from hjsym.documents.listing import described

            details = "\n".join(map(described, findings))
            pytest.fail(f"expected {entry.expected}, but it is {verdict}\n{details}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.entry.line - 1, self.name
