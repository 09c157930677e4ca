"""`hjsym check` on typed claims and .hj files, and the pytest plugin."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import hjsym

TRUE, FALSE = "E<x.X> = E<x.x'>", "E<x.X> = 2*E<x.x'>"
CLAIMS = """# Overlaps
let R(a, b) = a.b/N
let Q = R(x, x')
real c
first: diff(Fbar, h1) = E<Q>
    = E<R(x, X)>   # Nishimori
eq:3.1: c*E<Q^2> = c*E<R(x'', X)^2>
misprint: expect refuted: diff(Fbar, h1) = 2*E<Q>

model symmetric
diff(Fbar, t) = E<Q^2>
"""


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outline(run):
    return [(entry["label"], entry["line"], entry["verdict"]) for entry in run.json]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ([TRUE], 0),
        ([TRUE, FALSE], 1),
        ([f"-{TRUE.replace('= ', '= -')}"], 0),
        ([r"\frac{1}{N}\mathbb{E}\langle x \cdot x' \rangle = \partial_{h_1}\bar F"], 0),
        (["t(1+h1) = t + t*h1"], 0),
        (["beta*gamma*lambda*S*I = I*S*lambda*gamma*beta", "--real", "beta", "gamma", "lambda", "S", "I"], 0),
        (["sqrt(1-4*h1+4*h1^2) = 1-2*h1"], 1),
        (["diff(Fbar, t) = E<(x.x')^2>/N^2", "--model", "symmetric"], 0),
        ([FALSE, "E<x.X"], 2),
        ([""], 2),
        ([], 2),
        (["absent.hj"], 2),
        ([TRUE, "--model", "absent"], 2),
        ([TRUE, "--real", "t"], 2),
        ([TRUE, "--report", "no/folder.html"], 2),
        ([TRUE, "--report", "out.pdf"], 2),
        ([TRUE, "--certificate", "paper.tex"], 2),
    ],
)
def test_exit_status(cli, words, status):
    run = cli("check", *words, "--json")
    assert run.status == status
    assert isinstance(run.json, dict if status == 2 else list)
    assert not list(Path().iterdir())


def test_a_true_identity_that_does_not_simplify_is_not_refuted(cli):
    assert cli("check", "sqrt(1+4*h1+4*h1^2) = 1+2*h1").status in (0, 3)


@pytest.mark.parametrize(
    "text", ["h1 ( h1 + 1 = 1", r"h_1 \left( h_1 + 1 = 1", "open('marker.txt','w') = 1", "h1.__class__ = 1"]
)
def test_nothing_is_dropped_or_run(cli, text):
    run = cli("check", text)
    assert run.status == 2
    assert "at column" in run.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["empty.hj", "empty.tex"])
def test_checking_nothing_is_no_success(cli, name):
    Path(name).touch()
    run = cli("check", name, "--json")
    assert (run.status, run.json) == (3, [])


def test_a_claim_file(cli):
    Path("notes.hj").write_text(CLAIMS)
    run = cli("check", "notes.hj", "--json")
    assert run.status == 0
    assert outline(run) == [
        ("first", 5, "proved"),
        ("first", 6, "proved"),
        ("eq:3.1", 7, "proved"),
        ("misprint", 8, "refuted"),
        ("notes.hj:11", 11, "proved"),
    ]


def test_a_claim_file_with_pasted_signs_saved_on_windows(cli):
    Path("a.hj").write_text("one: diff(Fbar, h1) = E<x.x'>/N\n\ntwo: -E<|x|^2> <= 0\n")
    Path("b.hj").write_text("one: ∂_h1 F̄ = 𝔼⟨x·x′⟩/N\n \ntwo: −𝔼⟨|x|²⟩ ≤ 0", encoding="utf-8-sig", newline="\r\n")
    clean, pasted = ([entry | {"file": ""} for entry in cli("check", name, "--json").json] for name in ("a.hj", "b.hj"))
    assert pasted == clean


def test_a_claim_that_should_be_refuted_and_holds_is_a_failure(cli):
    Path("notes.hj").write_text(f"old: expect refuted: {TRUE}")
    run = cli("check", "notes.hj")
    assert run.status == 1
    assert "proved, but expected to be refuted" in run.out


@pytest.mark.parametrize(
    "line",
    [
        "a: E<x.X> = ",
        "a: E<x.z> = 0",
        "let t = 1",
        "let = 1",
        "model absent",
        "a: expect magic: t = t",
        "real",
        "a: x.y = 0",
    ],
)
def test_a_mistake_in_a_claim_file_is_pointed_at(cli, line):
    Path("notes.hj").write_text(f"{TRUE}\n{line}\n")
    run = cli("check", "notes.hj")
    assert (run.status, run.out) == (2, "")
    assert "notes.hj:2:" in run.err


def test_abbreviations_that_double_are_refused(cli):
    lines = ["let a0 = t", *(f"let a{k + 1} = a{k}*a{k}" for k in range(40)), "a40 = t"]
    Path("notes.hj").write_text("\n".join(lines))
    with pytest.raises(hjsym.LimitError):
        hjsym.check_file("notes.hj")


def test_the_terminal_shows_place_reading_verdict_difference_and_summary(cli):
    Path("paper.tex").write_text("\\[\\E\\langle x\\cdot X\\rangle=0\\label{a\x1b[2J}\\]\n\\[(t=C\\]")
    lines = cli("check", "paper.tex", TRUE).out.splitlines()
    assert lines[0] == "paper.tex: the text states no model; claims are judged in nonsymmetric"
    lines = lines[2:]
    assert lines[0] == "paper.tex:1  refuted  a\ufffd[2J"
    assert any(line.endswith("E<x.X> = 0") for line in lines)
    assert r"    difference  \mathbb{E}\langle x \cdot x'\rangle" in lines
    assert lines[-1].startswith("1 proved, 1 refuted, 0 undecided, 1 skipped")


def test_steps_and_latex(cli):
    claim = "E<U.x> = sqrt(2*h1)*E<|x|^2 - x.X>"
    assert "Nishimori" in cli("check", claim, "--steps").out
    (entry,) = cli("check", claim, "--steps", "--latex", "--json").json
    assert any("parts" in step["rule"] for step in entry["steps"])
    assert r"\mathbb{E}\langle U \cdot x\rangle = \sqrt{2 h_{1}}" in entry["latex"]
    Path("a_b.tex").write_text(r"\[\input 100\% = ⟨\]", encoding="utf-8")
    printed = cli("check", "a_b.tex", "--latex").out
    assert r"a\_b.tex" in printed
    assert r"\input" not in printed
    assert printed.isascii()


def test_saved_proofs_replay(cli):
    assert cli("check", TRUE, FALSE, "diff(Fbar, h1) >= 0", "--certificate", "proof.json").status == 1
    assert [certificate.label for certificate in hjsym.replay("proof.json")] == ["claim 1", "claim 3"]


def test_an_identity_loads_no_heavy_library():
    script = f"import sys, hjsym.cli.main as cli; cli.main(['check', {TRUE!r}]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert loaded[0] == "proved"
    assert not {"sympy", "numpy", "flint", "hjsym.latex"} & set(loaded)


def test_pytest_makes_one_test_of_each_claim():
    Path("notes.hj").write_text(f"{CLAIMS}wrong: {FALSE}\ntypo: E<x.\nstale: expect refuted: {TRUE}")
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=out.xml"], capture_output=True)
    cases = {case.get("name"): case for case in ElementTree.parse("out.xml").iter("testcase")}
    failures = {name: case.findtext("failure") for name, case in cases.items() if case.find("failure") is not None}
    assert list(cases) == ["first", "eq:3.1", "misprint", "line 11", "wrong", "typo", "stale"]
    assert list(failures) == ["wrong", "typo", "stale"]
    assert "probability" in failures["wrong"]
    assert "notes.hj:13:" in failures["typo"]
