"""λ and Δ in place of t, and names that vary."""

import pickle
from math import log, sqrt

import numpy as np
import pytest

from hjsym import InputError, Problem, phase_diagram

SPHERES = ["--prior", "spherical"] * 2
SPARSE = Problem.of(["unit(sparse_rademacher(rho))"], model="symmetric")
MODEL = """
scale = "N"
signals = { x = "N" }
channels = [{ noise = "W", snr = "2*a*t/N", observes = "x*x" }, { noise = "U", snr = "2*h", observes = "x" }]
"""


def spheres(t):
    return t - 1 / (4 * t) - log(2 * t)


@pytest.mark.parametrize(("convention", "critical"), [("n", 1 / sqrt(3)), ("m", sqrt(3)), ("N", 1)])
def test_the_threshold_of_each_convention(cli, convention, critical):
    """In √(λ/n) XYᵀ + W with X of length αn, a singular value leaves the bulk at αλ² = 1."""
    found, _ = cli("thresholds", *SPHERES, "--alpha", 3, "--convention", convention, "--json").json
    assert [float(found["lambda"]), 1 / float(found["delta"])] == pytest.approx([critical] * 2, 1e-14)
    words = ["--vary", "alpha=1:3:2", "--delta", "--convention", convention, "--json"]
    assert cli("phase", *SPHERES, *words).json["second_order"] == pytest.approx([1, 1 / critical])


def test_lambda_needs_a_convention_for_unequal_sizes(cli):
    for words in (["hopf", "--lambda", 1], ["sweep", "--delta", "1:2:3"], ["thresholds", "--lambda"]):
        run = cli(*words, *SPHERES, "--alpha", 2)
        assert run.status == 2 and "convention" in run.err


@pytest.mark.parametrize("digits", [[], ["--digits", 12]])
def test_a_sweep_in_delta(cli, digits):
    table = cli("sweep", *SPHERES, "--delta", "1/4:1/2:2", "--json", *digits).json
    assert np.array([table[key] for key in ("delta", "t", "f")], float).T.ravel() == pytest.approx(
        [0.25, 2, spheres(2), 0.5, 1, spheres(1)]
    )


@pytest.mark.parametrize(
    "words",
    [
        ["--prior", "gaussian(0, a)", "--prior", "spherical", "--t", 1],
        [*SPHERES, "--hamiltonian", "a*p1*p2", "--t", 1],
        [*SPHERES, "--weights", "a", "a", "--t", 1],
        [*SPHERES, "--lambda", "2a"],
        ["--prior", "spherical", "--model", "own.toml", "--t", "1/2"],
    ],
)
def test_a_varied_name_may_stand_anywhere(cli, tmp_path, monkeypatch, words):
    """In each of these, a multiplies the time."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.toml").write_text(MODEL)
    table = cli("sweep", *words, "--vary", "a=1:3:3", "--json").json
    assert table["a"] == [1, 2, 3]
    factors = table["a"] if "--weights" in words else [0.5 if "--model" in words else 1] * 3
    assert table["f"] == pytest.approx([factor * spheres(a) for a, factor in zip((1, 2, 3), factors, strict=True)])


@pytest.mark.parametrize("name", ["h1", "t", "f"])
def test_a_parameter_that_is_named_like_a_column_keeps_its_values(name):
    found = Problem.of([f"bernoulli({name})"], model="symmetric").sweep(t=1, vary={name: [0.25, 0.5]})
    assert list(found.columns()["parameter"]) == [0.25, 0.5] == list(found.plot().lines[0].get_xdata())


def test_a_name_is_not_replaced_in_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("value\n1\n")
    found = Problem.of(["mixture(scale(a.csv, a):1/2, scale(csv(a.csv), a):1/2)"], model="symmetric")
    assert found.sweep(t=1, vary={"a": [1, 2]}).f == pytest.approx([1, 16])  # t a⁴, for the constant a


def test_e_is_a_constant():
    problem = Problem.of(["gaussian(0, 1/e)"], model="symmetric")
    assert float(problem.solve(t="1/e").mutual_information) == pytest.approx(np.exp(-3))
    with pytest.raises(InputError, match="e is a constant"):
        problem.sweep(t=1, vary={"e": [1, 2]})


def test_a_varied_sweep_is_the_sweep_of_each_value():
    found = SPARSE.sweep(lam=[0.5, 0.9, 2], vary={"ρ": ["1/20", 0.5]}, branches=True)
    assert found.f.shape == found.mmse.shape == found.grad.shape[1:] == found.signal_mmse.shape[1:] == (2, 3)
    single = SPARSE.at(rho="1/20").solve(lam="0.9")
    assert [found.f[0, 1], found.mmse[0, 1]] == pytest.approx([single.f, single.mmse])
    assert found.state_evolution.mmse[0, 1] == pytest.approx(1) and single.mmse < 0.5
    assert list(found.columns()["rho"]) == [0.05] * 3 + [0.5] * 3 and pickle.loads(pickle.dumps(SPARSE)) == SPARSE


def test_a_phase_diagram_in_a_name_finds_the_published_tricritical_point():
    communities = Problem.of(["unit(discrete(1-p:p, -p:1-p))"], model="symmetric")
    (point,) = phase_diagram(communities, "0.2:0.25:2", name="p", time="lambda").tricritical
    assert point.parameter.certified and point.parameter.lower < 1 / 2 - 1 / sqrt(12) < point.parameter.upper


def test_a_tricritical_point_of_a_rounded_prior_is_not_certified():
    family = Problem.of(["unit(discrete(1:p/sqrt(2), -p/(sqrt(2)-p):1-p/sqrt(2)))"], model="symmetric")
    (point,) = phase_diagram(family, "0.28:0.32:2", name="p", digits=5).tricritical
    assert float(point.parameter) == pytest.approx(sqrt(2) / 2 - 1 / sqrt(6), 1e-4) and not point.parameter.certified


def test_a_name_without_a_value_is_named():
    for use in (lambda: SPARSE.solve(1), lambda: SPARSE.sweep(1), SPARSE.thresholds):
        with pytest.raises(InputError, match="unknown symbol 'rho'"):
            use()
    with pytest.raises(InputError, match="nowhere"):
        SPARSE.at(r=1)
