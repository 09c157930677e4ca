"""Every command and public function meets bad input with hjsym's own short error, and leaves no file behind."""

import re
import shlex
import warnings
from functools import partial

import numpy as np
import pytest

import hjsym
from hjsym import InputError, weak

NUMBERS = ["nan", "inf", "-1", "1e999999999", "9^9^9^9", "1/0", "9" * 100_000]
COUNTS = [*NUMBERS, "", "1.5", "1e400"]
FORMULAS = ["1e999999999", "9^9^9^9", "(" * 20_000 + "1" + ")" * 20_000, "open('marker', 'w')", "h.__class__", "1 +"]
PRIORS = ["", "bernoulli(nan)", "bernoulli(-1)", "bernoulli(9^9^9^9)", "discrete()", "(" * 20_000, "binary.csv"]
RANGES = ["0:1:0", "1:0:3", "0:1:1e18", "0:nan:3", "0:1", "0:1:3:log"]
PAIR = "--prior gaussian --prior rademacher"


def inputs(suffix):
    return [f"{name}.{suffix}" for name in ("missing", "folder", "binary", "a" * 5000, "a\0")]


def outputs(suffix):
    return ["", *(f"{name}.{suffix}" for name in ("missing/a", "folder", "a" * 5000, "a\0"))]


# Each row is a good command with a gap, and the values that it must refuse there.
COMMANDS = {
    "derive @": [*FORMULAS, "", "diff(Fbar, h1, 60)"],
    "derive Fbar --model @": [*inputs("toml"), "broken.toml"],
    "check @": [*(f"{formula} = 1" for formula in FORMULAS), *inputs("hj"), *inputs("tex")],
    "check t=t --report @": outputs("html"),
    "check t=t --certificate @": outputs("json"),
    "replay @": [*inputs("json"), "broken.toml"],
    "psi @ --h 1": PRIORS,
    "psi rademacher --h @": NUMBERS,
    "psi rademacher --h 1 --order @": [*COUNTS, "60"],
    f"hopf {PAIR} --t @": NUMBERS,
    f"hopf {PAIR} --lambda @": NUMBERS,
    f"hopf {PAIR} --t 1 --h @ 0": NUMBERS,
    f"hopf {PAIR} --t 1 --alpha @": [*NUMBERS, "0"],
    f"hopf {PAIR} --t 1 --digits @": COUNTS,
    f"hopf {PAIR} --t 1 --hamiltonian @": [*FORMULAS, "-p1*p2", "p1^60"],
    "hopf --t 1 --psi @": [*FORMULAS, "-h1 - h2"],
    f"sweep {PAIR} --t @": [*NUMBERS, *RANGES, "1e400"],
    f"sweep {PAIR} --t 0:1:3 --out @": [*outputs("csv"), "a.doc"],
    f"sweep {PAIR} --t 0:1:3 --plot @": [*outputs("png"), "a.doc"],
    "thresholds --prior gaussian --prior @": PRIORS,
    f"phase {PAIR} --vary @": ["", *(f"alpha={values}" for values in RANGES)],
    "properties --psi h1+h2 --candidate @": [*FORMULAS, *inputs("csv"), "", "log(h1)", "h3"],
    "properties --psi h1 --candidate h1 --hamiltonian @": ["", "1/0", "1e400*p1"],
    f"properties {PAIR} --box @": [*NUMBERS, "0", "1e-400"],
    f"properties {PAIR} --examples @": COUNTS,
    f"finite {PAIR} --t 1 --n @": [*COUNTS, "60"],
    f"finite {PAIR} --n 2 --t @": [*NUMBERS, "1e400"],
    f"finite {PAIR} --n 2 --t 1 --samples @": [*COUNTS, "1"],
    f"finite {PAIR} --n 2 --t 1 --workers @": COUNTS,
    f"finite {PAIR} --n 2 --t 1 --journal @": [*outputs("json"), "broken.toml"],
    f"converge {PAIR} --sizes @": COUNTS,
    "converge --prior rademacher --sparse @": [*NUMBERS, "0", "1", "1e-400"],
    "converge --sparse 0.1 --prior @": [*PRIORS, "bernoulli(1e-400)"],
}

GAUSSIAN = hjsym.Problem.nonsymmetric("gaussian", "gaussian")
SYSTEM = hjsym.FiniteSystem("rademacher", "rademacher", m=2, n=2)
WRONG = [float("nan"), -1, 10**5000, 1j, object(), b"1", {"a": 1}, [None], [10**5000] * 2, np.ones((3, 3)) * -1]
CALLS = [
    (hjsym.derive, {"expression": "Fbar"}, "form model"),
    (hjsym.check_file, {"path": "binary.hj"}, "path real"),
    (hjsym.replay, {}, "path"),
    (hjsym.prior("rademacher").psi, {"h": 1}, "h order digits size"),
    (partial(hjsym.Problem.nonsymmetric, "gaussian", "gaussian"), {}, "alpha"),
    (GAUSSIAN.solve, {"t": 1}, "t h digits snr"),
    (GAUSSIAN.sweep, {"t": 1}, "t h"),
    (GAUSSIAN.thresholds, {}, "h digits"),
    (partial(hjsym.FiniteSystem, "rademacher", "rademacher"), {"m": 2, "n": 2}, "m n"),
    (SYSTEM.free_energy, {"t": 1}, "t h samples seed moments workers executor journal"),
    (SYSTEM.observe, {"t": 1}, "disorder"),
    (hjsym.TinySystem, {}, "states"),
    (partial(hjsym.converge, "rademacher", "rademacher"), {"sizes": [2]}, "sizes box nodes"),
    (partial(hjsym.sparse_model, "rademacher"), {}, "rho"),
    (weak.check, {"problem": GAUSSIAN, "candidate": "t"}, "problem candidate box seed only vectorized"),
    (partial(weak.energy, GAUSSIAN, "t", "t"), {"speed": 2}, "horizon times phi"),
    (partial(weak.upwind, GAUSSIAN), {"t": 1}, "t h steps"),
    (weak.Formulas, {"hamiltonian": "p1", "psi": "h1"}, "hamiltonian psi"),
    (weak.Grid, {"t": [0], "h": [[0]], "f": [[0]]}, "f"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for suffix in ("csv", "hj", "html", "json", "png", "tex", "toml"):
        (tmp_path / f"folder.{suffix}").mkdir()
        (tmp_path / f"binary.{suffix}").write_bytes(bytes(range(256)))
    (tmp_path / "broken.toml").write_text('signals = { x = "m"\n')
    before = sorted(tmp_path.rglob("*"))
    with warnings.catch_warnings(action="error"):
        yield
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_exits_with_2_and_one_json_error(command, cli, folder):
    for value in COMMANDS[command]:
        run = cli(*(value if word == "@" else word for word in command.split()), "--json")
        assert run.status == 2, f"{value[:40]!r}: {run.out[:200]}"
        assert 20 < len(run.json["error"]) < 600 and run.err == f"hjsym: {run.json['error']}\n"


@pytest.mark.parametrize(("function", "good", "names"), CALLS, ids=[names for *_, names in CALLS])
def test_a_function_raises_its_own_error(function, good, names, folder):
    for name in names.split():
        for value in WRONG:
            with pytest.raises(InputError) as caught:
                function(**good | {name: value})
            assert len(str(caught.value)) < 600


@pytest.mark.parametrize("h", [{0, 1}, {0: 1, 1: 2}, range(10**12), "12"])
def test_a_point_is_never_read_from_a_set_or_text(h):
    with pytest.raises(InputError, match="give 2, one for each axis"):
        GAUSSIAN.solve(1, h)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("hopf --prior rademaker --prior gaussian --t 1", "did you mean 'rademacher'"),
        ("derive Fbar --model symetric", "did you mean 'symmetric'"),
        ("derive diff(Fbr,t)", "did you mean 'Fbar'"),
        (f"hopf {PAIR} --t 1 --digit=3", "did you mean '--digits'"),
        ("finite --priors rademacher --n 2", "did you mean '--prior'"),
        (f"hopf {PAIR} -t 1", "write --t"),
        (f"hopf {PAIR} --t 1 -h 1 1", "write --h"),
        (f"properties {PAIR} --only monotonic", "did you mean 'monotone'"),
        (f"finite {PAIR} --n 2 --t 1 --hamiltonian p1^2*p2", "for the paper's model"),
        ("finite --prior uniform(0,1) --prior gauss_bernoulli(0.1) --n 2 --t 1", "make one prior discrete"),
        ("", "choose from derive"),
    ],
)
def test_a_slip_gets_advice(command, advice, cli):
    run = cli(*shlex.split(command))
    assert run.status == 2 and re.search(advice, run.err) and not run.out
