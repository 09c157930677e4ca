"""The commands, their tables and their figures."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

from hjsym import Problem, phase_diagram
from hjsym.results import certified_sweep
from hjsym.solvers.path.landmarks import landmarks
from hjsym.support.tables import write_table

SPHERES = ["--prior", "spherical"] * 2
SPARSE = ["--prior", "sparse_rademacher(1/20)"] * 2
F_AT_1 = Fraction("0.0568528194400546905827678785418234319245")  # 3/4 − log 2


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(ax, name):
    return [line for line in ax.lines if line.get_label().startswith(name)]


def test_three_formats_hold_the_same_sweep(cli, tmp_path):
    words = ["sweep", *SPHERES, "--t", "0:2:5"]
    printed = cli(*words, "--json").json
    assert printed["t"] == [0, 0.5, 1, 1.5, 2] and printed["f"][2] == pytest.approx(F_AT_1, 1e-14)
    assert [cli(*words, "--out", name).status for name in ("a.csv", "a.JSON", "a.tex")] == [0] * 3
    assert [float(row["f"]) for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())] == printed["f"]
    assert json.loads((tmp_path / "a.JSON").read_text()).items() >= printed.items()
    assert "$1$ & $0$ & $0$ & $0.0568528194401$ & $0.5$" in (tmp_path / "a.tex").read_text()


def test_text_stays_text_in_tables(tmp_path):
    columns = {"a_b": ["=1+1", r"\input{x}", "-1e-3"], "x": np.array([np.nan, np.inf, 2e-20])}
    for name in ("a.csv", "a.json", "a.tex"):
        write_table(name, columns)
    assert (tmp_path / "a.csv").read_text().split() == ["a_b,x", "'=1+1,", r"\input{x},inf", "-1e-3,2e-20"]
    assert json.loads((tmp_path / "a.json").read_text())["x"] == [None, "inf", 2e-20]
    latex = (tmp_path / "a.tex").read_text()
    assert r"a\_b" in latex and r"\input" not in latex and r"$2 \times 10^{-20}$" in latex


def test_certified_table(cli):
    table = cli("sweep", *SPHERES, "--t", "0:1:4", "--digits", 30, "--json").json
    assert table["t"] == ["0", "1/3", "2/3", "1"] and table["certified"] == [True] * 4
    assert abs(Fraction(table["f"][3]) - F_AT_1) <= Fraction(table["radius"][3]) < 1e-31


def test_certified_rows_do_not_depend_on_where_they_are_computed():
    problem = Problem.nonsymmetric("rademacher", "bernoulli(1/3)")
    with ThreadPoolExecutor(2) as executor:
        places = ({"workers": 1}, {"workers": 2}, {"executor": executor})
        here, *elsewhere = (problem.sweep("0:2:3", ("0:1:2", 1), digits=20, **place) for place in places)
    assert [sweep.rows for sweep in elsewhere] == [here.rows] * 2
    assert here.f[1, 1] == problem.solve(1, (1, 1), digits=20).f


def test_an_interrupted_table_resumes(cli, monkeypatch, tmp_path):
    solve, times = certified_sweep.solve, []

    def interrupted(equation, t, *others, **options):
        times.append(t)
        if len(times) == 4:
            raise KeyboardInterrupt
        return solve(equation, t, *others, **options)

    monkeypatch.setattr(certified_sweep, "solve", interrupted)
    words = ["sweep", *SPHERES, "--t", "1:5:5", "--digits", 20, "--workers", 1, "--journal", "rows", "--out", "a.csv"]
    assert cli(*words).status == 130 and not (tmp_path / "a.csv").exists()
    assert cli(*words).status == 0
    assert times == [1, 2, 3, 4, 4, 5] and len((tmp_path / "a.csv").read_text().split()) == 6


def test_thresholds_keep_the_instability_apart_from_the_upper_spinodal(cli):
    found = cli("thresholds", *SPARSE, "--digits", 6, "--json").json
    assert [(each["kind"], each["t"]) for each in found[2:]] == [("instability", "200"), ("spinodal", "201.082")]


@pytest.mark.parametrize(
    ("words", "first_order"),
    [
        (["--prior", "sparse_rademacher(r)"] * 2 + ["--vary", "r=0.05:0.06:2"], 0),
        ([*SPARSE, "--vary", "alpha=1/2:1:2"], 1),
        ([*SPARSE, "--vary", "h=0:0.1:2"], 0),
        ([*SPARSE, "--vary", "h2=0:0.1:2"], 0),
        ([*SPARSE, "--h", "s", "0", "--vary", "s=0:0.1:2"], 0),
    ],
)
def test_phase_varies_any_parameter(cli, words, first_order):
    line = cli("phase", *words, "--json").json["first_order"]
    assert line.pop(first_order) == pytest.approx(149.46186018190157, 1e-11)
    assert line[0] != pytest.approx(149.46186018190157, 1e-4)


@pytest.mark.parametrize(
    ("words", "name", "start"),
    [
        (["sweep", *SPARSE, "--t", "100:250:50", "--branches"], "a.pdf", b"%PDF"),
        (["sweep", *SPHERES, "--t", "1", "--h", "0:1:8", "0:1:8"], "a.svg", b"<?xml"),
        (["phase", *SPARSE, "--vary", "alpha=1:2:2"], "a.png", b"\x89PNG"),
    ],
)
def test_figures(cli, tmp_path, words, name, start):
    assert cli(*words, "--plot", name).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_curve_marks_its_thresholds():
    ax = Problem.of(SPARSE[1::2]).sweep("100:250:50", branches=True).plot(quantity="mmse")
    marked = [lines(ax, name)[0].get_xdata()[0] for name in ("lower", "first-order", "instability", "upper")]
    assert marked == pytest.approx([144.283481, 149.461860, 200, 201.081502])
    assert lines(ax, "stable") and lines(ax, "unstable") and lines(ax, "state evolution")


def test_a_curve_of_a_formula_with_kinks_marks_its_jump():
    """The maximiser is (0, 0) or (1, 1), and their values 0 and t − 1 meet at t = 1."""
    ax = Problem.of(psi="max(0, h1 + h2 - 1)", hamiltonian="p1*p2").sweep("0.1:2.1:6").plot()
    assert lines(ax, "first-order")[0].get_xdata()[0] == pytest.approx(1, abs=1e-5)


def test_a_map_draws_its_shock_line():
    problem = Problem.of(SPARSE[1::2])
    (shock,) = lines(problem.sweep(140, ["0:0.3:9", "0:0.3:10"]).plot(), "shock")
    points = shock.get_xydata()[np.isfinite(shock.get_xdata())]
    assert [landmarks(problem, list(map(Fraction, h))).jumps[0].t for h in points[::8]] == pytest.approx([140] * 4)
    assert not lines(Problem.of(["rademacher"] * 2).sweep(1, ["0:2:9", "0:2:10"]).plot(), "shock")


def test_a_phase_diagram_fills_its_regions():
    ax = phase_diagram(lambda alpha: Problem.of(SPARSE[1::2], alpha=alpha), [1, 2]).plot()
    regions = {region.get_label(): region.get_paths()[0] for region in ax.collections}
    for t, expected in ((145, ["impossible"]), (190, ["easy", "hard"]), (205, ["easy"])):
        assert [name for name, path in regions.items() if path.contains_point((1.01, t))] == expected


@pytest.mark.filterwarnings("error")
def test_a_column_without_a_signal():
    diagram = phase_diagram(lambda rho: Problem.of([f"sparse_rademacher({rho})", "rademacher"]), "0:1:3")
    assert diagram.columns()["impossible_below"] == pytest.approx([np.inf, 1, 0.5])
    assert lines(diagram.plot(scaled=True), "second-order")[0].get_ydata()[1:] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sweep", "--t", "3:0:9"], "reversed"),
        (["sweep", "--t", "0:3:0"], "count"),
        (["sweep", "--t", ""], "number"),
        (["sweep", "--t", "0:3:100000", "--digits", 999, "--out", "missing/a.csv"], "cannot write"),
        (["sweep", "--t", "0:3:100000", "--digits", 999, "--plot", "a.bmp"], "format"),
        (["sweep", "--t", "1", "--plot", "a.png"], "ranges"),
        (["thresholds", "--digits", 999, "--out", "missing/a.csv"], "cannot write"),
        (["phase", "--vary", "alpha=1:2:9999", "--plot", "missing/a.png"], "cannot write"),
        (["phase", "--vary", "alpha=2:1:9"], "reversed"),
        (["phase", "--vary", "rho=0.1:0.2:9"], "nowhere"),
        (["phase", "--vary", "alpha"], "start:stop:count"),
    ],
)
def test_refusals_come_before_the_work(cli, tmp_path, words, message):
    run = cli(*words, *SPARSE)
    assert run.status == 2 and message in run.err and not list(tmp_path.iterdir())
