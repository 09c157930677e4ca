"""`pytest --claims-report=FILE`: gathers what the marked tests and the `.hj` claims showed, and writes the ledger."""

from collections.abc import Generator, Iterator
from inspect import getdoc
from pathlib import Path
from typing import Any

import pytest

from hjsym.errors import InputError
from hjsym.files import writable, write_text
from hjsym.ledger.entries import INDEX, Check, Role, entries, read_index
from hjsym.ledger.pages import WRITERS, summary

_CORRECTED = " corrected"


def pytest_addoption(parser: pytest.Parser) -> None:
    description = "write a ledger of the checked statements to FILE, which ends in .json, .md or .html"
    parser.getgroup("hjsym").addoption("--claims-report", metavar="FILE", help=description)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "hjsym_statement: set by hjsym.ledger.holds, fails and corrects")
    if (target := config.getoption("claims_report")) is not None:
        try:
            config.pluginmanager.register(Ledger(writable(config.invocation_params.dir / target, WRITERS)))
        except InputError as error:
            raise pytest.UsageError(f"--claims-report: {error}") from None


class Ledger:
    """Checks travel on pytest's reports as plain lists, so that they also arrive from parallel workers."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self.checks: list[Check] = []
        self.folders: set[Path] = set()
        self.outcome = ""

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
            self.outcome = f"{self.target} was not written: the run was cut short or checked no statement"
            return
        try:
            paths = [folder / INDEX for folder in sorted(self.folders) if (folder / INDEX).exists()]
            ledger = entries({label: line for path in paths for label, line in read_index(path).items()}, self.checks)
            write_text(self.target, WRITERS[self.target.suffix.lower()](ledger))
            self.outcome = f"{self.target}: {summary(ledger)}"
        except InputError as error:
            self.outcome, session.exitstatus = f"--claims-report: {error}", pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_line(self.outcome)


def _checks(item: pytest.Item, passed: bool) -> Iterator[Check]:
    facts: dict[str, Any] = dict(item.user_properties)
    if item.path.suffix.lower() == ".hj" and "label" in facts:
        yield from _of_claim(item.nodeid, facts, passed)
    statement = " ".join((getdoc(item.function) or "").split()) if isinstance(item, pytest.Function) else ""
    for mark in item.iter_markers("hjsym_statement"):
        role, evidence, witness = mark.kwargs["role"], mark.kwargs["evidence"], str(facts.get("witness", ""))
        yield from (Check(label, role, evidence, statement, witness, item.nodeid, passed) for label in mark.args)


def _of_claim(test: str, facts: dict[str, Any], passed: bool) -> Iterator[Check]:
    """A label may name several statements, with semicolons between. One that ends in "corrected" is a correction."""
    links = facts.get("findings", [])
    statement = "; ".join(link["claim"] for link in links) + "."
    witness = facts.get("witness", "")
    evidence = "certificate" if witness or " <= " in statement or " >= " in statement else "proof"
    for label in map(str.strip, facts["label"].split(";")):
        role: Role = (
            "fails" if facts["expected"] == "refuted" else "corrects" if label.endswith(_CORRECTED) else "holds"
        )
        yield Check(label.removesuffix(_CORRECTED), role, evidence, statement, witness, test, passed)
