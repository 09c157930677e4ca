"""Files, the command frame and what an import loads."""

import subprocess
import sys

import pytest

import hjsym
from hjsym import InputError
from hjsym.support.files import read_text, replacing, write_text


def test_byte_order_mark_and_line_ends_are_dropped(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\rthree")
    assert read_text(tmp_path / "a") == "one\ntwo\nthree"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252", "latin-1"])
def test_usual_encodings_are_read(tmp_path, encoding):
    (tmp_path / "a").write_text("théorème: a·b ± ½", encoding=encoding)
    assert read_text(tmp_path / "a") == "théorème: a·b ± ½"


@pytest.mark.parametrize("text", ["value,count\n−1.5,1200\n0,350", "𝔼⟨x·x′⟩ ≤ ∂²F̄", "≤", "t² − 1"])
def test_formulas_in_utf8_are_never_taken_for_another_encoding(tmp_path, text):
    (tmp_path / "a").write_text(text, encoding="utf-8")
    assert read_text(tmp_path / "a") == text


def test_a_binary_file_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"PK\x03\x04\x00\x00\xff")
    with pytest.raises(InputError, match="not text"):
        read_text(tmp_path / "a")


def test_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "a", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_misspelt_command_gets_a_suggestion(cli):
    run = cli("hopff", "--json")
    assert run.status == 2 and "did you mean 'hopf'" in run.json["error"]


def test_negative_fraction_is_a_value_and_not_an_option(cli):
    run = cli("hopf", "--prior", "gaussian", "--prior", "gaussian", "--t", "-1/2")
    assert run.status == 2 and "is negative" in run.err


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, 70), (KeyboardInterrupt, 130)])
def test_crash_and_interrupt_never_exit_as_refuted(cli, monkeypatch, error, status):
    def fail(arguments):
        raise error

    monkeypatch.setattr("hjsym.cli.hopf.run", fail)
    run = cli("hopf", "--prior", "gaussian", "--prior", "gaussian", "--t", 1)
    assert run.status == status and "Traceback" not in run.err


def test_version(cli, capsys):
    with pytest.raises(SystemExit):
        cli("--version")
    assert capsys.readouterr().out == f"hjsym {hjsym.__version__}\n"


def test_every_public_name_loads():
    assert all(getattr(hjsym, name).__doc__ for name in hjsym.__all__)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import hjsym", ["numpy", "flint", "mpmath", "sympy"]),
        ("import hjsym; hjsym.Problem.nonsymmetric('rademacher', 'uniform(0,1)').solve(2).grad", ["sympy", "scipy"]),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    script = f"{code}; import sys; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
