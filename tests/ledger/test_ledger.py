"""The ledger of a small paper, written by a real pytest run."""

import json
import subprocess
import sys

import pytest

from hjsym import InputError
from hjsym.ledger import holds
from hjsym.ledger.entries import Check, entries, read_index
from hjsym.ledger.pages import WRITERS

INDEX = """
# a comment
(1) | definition
(2)
(3)
|x|^2 bound
(5) | unproved | the constant is missing
(6) | not_checked | analysis
(7)
(8)
(9)
"""
CLAIMS = """
(2): E<x.X> = E<x.x'>
(3): expect refuted: E<x.X> = E<x.x>
(3) corrected; |x|^2 bound: E<x.X> <= E<x.x>
"""
TESTS = '''
from hjsym.ledger import fails, holds

@holds("(5)", by="numerical")
def test_supported():
    """It looks
    true."""

@holds("(7)", by="proof")
def test_broken():
    assert False

@fails("(8)", by="proof")
def test_without_a_correction(record_property):
    record_property("witness", "x = 0")
'''


@pytest.fixture
def run(tmp_path):
    for name, text in {"statements.txt": INDEX, "paper.hj": CLAIMS, "test_paper.py": TESTS}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-q"]
    return lambda *words: subprocess.run([*command, *words], cwd=tmp_path, capture_output=True, text=True)


def test_verdicts_come_from_the_run_even_in_parallel(run, tmp_path):
    assert run("--claims-report=ledger.json", "-n", "1").returncode == 1
    ledger = {entry["label"]: entry for entry in json.loads((tmp_path / "ledger.json").read_text("utf-8"))}
    assert [(label, entry["as_printed"], entry["evidence"]) for label, entry in ledger.items()] == [
        ("(1)", "definition", "none"),
        ("(2)", "holds", "proof"),
        ("(3)", "fails", "certificate"),
        ("|x|^2 bound", "holds", "certificate"),
        ("(5)", "unproved", "numerical"),
        *((label, "not_checked", "none") for label in ("(6)", "(7)", "(8)", "(9)")),
    ]
    assert "prior" in ledger["(3)"]["witness"] and "<=" in ledger["(3)"]["corrected"]
    assert ledger["(5)"]["statement"] == "It looks true."
    assert "test_broken" in ledger["(7)"]["reason"] and "correction" in ledger["(8)"]["reason"]


def test_one_statement_runs_alone(run):
    finished = run("--statement", "(3)")
    assert "(3) as printed: fails" in finished.stdout and "2 passed" in finished.stdout


def test_a_bad_path_is_refused_before_any_test_runs(run):
    finished = run("--claims-report=ledger.pdf")
    assert finished.returncode == pytest.ExitCode.USAGE_ERROR and ".json, .md, .html" in finished.stderr


def test_an_entry_is_as_sure_as_its_weakest_check():
    checks = [Check("A", "holds", evidence, "", "", evidence, True) for evidence in ("proof", "property")]
    assert entries({}, checks)[0]["evidence"] == "property"


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_text_stays_text(suffix):
    page = WRITERS[suffix](entries({}, [Check("<b>|", "holds", "proof", "<script>[a](b)", "", "test", True)]))
    assert "<b>" not in page and "<script>" not in page and "&lt;script&gt;" in page


@pytest.mark.parametrize("text", ["A | holds", "A | unproved", "A\nA"])
def test_a_bad_index_names_its_line(tmp_path, text):
    (tmp_path / "statements.txt").write_text(text)
    with pytest.raises(InputError, match=r"statements\.txt:\d"):
        read_index(tmp_path / "statements.txt")


def test_an_index_as_windows_saves_it(tmp_path):
    (tmp_path / "statements.txt").write_bytes(b"\xef\xbb\xbfA | Definition\r\n\r\nB\r\n")
    assert read_index(tmp_path / "statements.txt") == {"A": ("definition", ""), "B": ("", "")}


def test_unknown_evidence_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'numerical'"):
        holds("A", by="numeric")


def test_another_project_keeps_its_own_options(tmp_path):
    (tmp_path / "conftest.py").write_text("def pytest_addoption(parser):\n    parser.addoption('--statement')\n")
    (tmp_path / "test_it.py").write_text("def test(pytestconfig):\n    assert pytestconfig.option.statement == 'a'\n")
    command = [sys.executable, "-m", "pytest", "--statement=a"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
