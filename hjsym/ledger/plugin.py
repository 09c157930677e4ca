"""`pytest --claims-report=FILE`: gathers what the marked tests and the `.hj` claims showed, and writes the ledger."""

import re
from collections.abc import Generator, Iterator
from inspect import getdoc
from pathlib import Path
from typing import Any

import pytest

from hjsym.errors import InputError, unknown
from hjsym.ledger.entries import INDEX, Check, Role, entries, read_index
from hjsym.ledger.pages import WRITERS, described, summary
from hjsym.pytest_plugin import ClaimItem
from hjsym.support.files import writable, write_text

_CORRECTED = " corrected"
_OPTIONS = {
    "claims-report": ("FILE", "write the ledger to FILE: .json, .md or .html"),
    "statement": ("LABEL", "run the checks of one statement, and print its entry"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    for name, (metavar, text) in _OPTIONS.items():
        text += f" (also --{name}, unless your project has that option)"
        parser.getgroup("hjsym").addoption(f"--hjsym-{name}", metavar=metavar, help=text)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(args: list[str], parser: pytest.Parser) -> Generator[None, None, None]:
    """This plugin loads in every project, so it takes a short name only when that is typed and nobody else has it."""
    yield
    if any(word.startswith(tuple(f"--{name}" for name in _OPTIONS)) for word in map(str, args)):
        unclaimed = {word.partition("=")[0] for word in parser.parse_known_and_unknown_args(args)[1]}
        for name in _OPTIONS:
            if f"--{name}" in unclaimed:
                parser.getgroup("hjsym").addoption(f"--{name}", dest=f"hjsym_{name}".replace("-", "_"))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "hjsym_statement: set by hjsym.ledger.holds, fails and corrects")
    name, label = config.getoption("hjsym_claims_report"), config.getoption("hjsym_statement")
    try:
        target = None if name is None else writable(config.invocation_params.dir / name, WRITERS)
    except InputError as error:
        raise pytest.UsageError(f"--claims-report: {error}") from None
    if target or label is not None:
        config.pluginmanager.register(Ledger(target, label))


class Ledger:
    """Checks travel on pytest's reports as plain lists, so that they also arrive from parallel workers."""

    def __init__(self, target: Path | None, label: str | None) -> None:
        self.target, self.label = target, label
        self.checks: list[Check] = []
        self.folders: set[Path] = set()
        self.lines: list[str] = []

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.label is not None:
            labels = {item: {check.label for check in _checks(item, passed=False)} for item in items}
            items[:] = [item for item in items if self.label in labels[item]]
            if not items:
                raise pytest.UsageError(f"--statement: {unknown('label', self.label, set().union(*labels.values()))}")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "call" or not report.passed:
            passed = report.passed and not hasattr(report, "wasxfail")
            checks = [list(check) for check in _checks(item, passed)]
            vars(report).update(hjsym_checks=checks, hjsym_folder=str(item.path.parent))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if checks := vars(report).get("hjsym_checks"):
            self.checks += [Check(*check) for check in checks]
            self.folders.add(Path(vars(report)["hjsym_folder"]))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if hasattr(session.config, "workerinput"):
            return
        if not self.checks or exitstatus == pytest.ExitCode.INTERRUPTED:
            self.lines = ["there is no ledger: the run was cut short or checked no statement"]
            return
        try:
            paths = [folder / INDEX for folder in sorted(self.folders) if (folder / INDEX).exists()]
            ledger = entries({label: line for path in paths for label, line in read_index(path).items()}, self.checks)
            self.lines = [described(entry) for entry in ledger if entry["label"] == self.label]
            if self.target:
                write_text(self.target, WRITERS[self.target.suffix.lower()](ledger))
                self.lines.append(f"{self.target}: {summary(ledger)}")
        except InputError as error:
            self.lines, session.exitstatus = [f"error: {error}"], pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_line("\n".join(self.lines))


def _checks(item: pytest.Item, passed: bool) -> Iterator[Check]:
    facts: dict[str, Any] = dict(item.user_properties)
    if isinstance(item, ClaimItem) and item.entry.label:
        yield from _of_claim(item, facts, passed)
    statement = " ".join((getdoc(item.function) or "").split()) if isinstance(item, pytest.Function) else ""
    for mark in item.iter_markers("hjsym_statement"):
        role, evidence, witness = mark.kwargs["role"], mark.kwargs["evidence"], str(facts.get("witness", ""))
        yield from (Check(label, role, evidence, statement, witness, item.nodeid, passed) for label in mark.args)


def _of_claim(item: ClaimItem, facts: dict[str, Any], passed: bool) -> Iterator[Check]:
    """A label may name several statements, with semicolons between. One that ends in "corrected" is a correction."""
    statement = "; ".join(link["claim"] for link in facts.get("findings", [])) + "."
    witness = facts.get("witness", "")
    evidence = "certificate" if witness or re.search(" [<>]=? ", statement) else "proof"
    for label in map(str.strip, item.entry.label.split(";")):
        unless_refuted: Role = "corrects" if label.endswith(_CORRECTED) else "holds"
        role: Role = "fails" if item.entry.expected == "refuted" else unless_refuted
        yield Check(label.removesuffix(_CORRECTED), role, evidence, statement, witness, item.nodeid, passed)
