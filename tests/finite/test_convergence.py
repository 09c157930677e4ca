"""The convergence theorems and the sparse model."""

import csv
import json
from math import log, sqrt

import numpy as np
import pytest

from hjsym import FiniteSystem, Problem, converge, prior, sparse_model
from hjsym.finite import section3_lemmas
from hjsym.finite.averages import Estimate
from hjsym.finite.distances import BoxGrid, decoupled
from hjsym.finite.rates import Series, fitted

R = "rademacher"


@pytest.fixture(scope="module")
def result():
    return converge(R, "bernoulli(1/2)", sizes=[2, 3, 5], alpha="1/2", box=2, nodes=3, samples=1000, workers=1)


@pytest.mark.parametrize("nodes", [4, 5, 9])
def test_the_box_integrates_polynomials(nodes):
    box = BoxGrid.of(3, nodes)
    t, h1, h2 = box.points.T
    assert box.integrated((-t * (h1 + h2))[None])[0] == pytest.approx(3 * 27)
    assert (box.points.min(), box.points.max()) == (0, 3)


def test_distances_agree_with_plain_averages_of_other_draws(result):
    """With three nodes h is 0, 1/2 or 2, and Simpson's rule in √h gives these the weights 0, 4/3 and 2/3."""
    t, h, weights = np.array([0, 1, 2])[:, None, None], np.array([0, 0.5, 2]), np.array([0, 4 / 3, 2 / 3])
    F = FiniteSystem(R, "bernoulli(1/2)", m=2, n=3).sample(t, (h[:, None], h), samples=8000, seed=9, moments=False)["F"]
    gap = abs(F.mean(0) - Problem.nonsymmetric(R, "bernoulli(1/2)", alpha="1/2").sweep(t, (h[:, None], h)).f)
    K = sqrt(np.square(F - F.mean(0)).max((1, 2, 3)).mean())
    assert result.m == (1, 2, 3)
    assert result.series["K"].values[1] == pytest.approx(K, abs=4 * result.series["K"].stderr[1])
    assert result.series["error"].values[1] == pytest.approx((gap @ weights @ weights).max(), abs=0.15)
    assert result.series["uniform"].values[1] == pytest.approx(gap.max(), abs=0.07)


def test_l_is_the_gap_that_rounding_m_leaves(result):
    """Lemma 6.2. The two sides' gaps have opposite signs, so the supremum is on an axis."""
    x, y = (float(prior(spec).psi(2).value) for spec in (R, "bernoulli(1/2)"))
    expected = max((sqrt(2 / 3) - sqrt(1 / 2)) * x, (sqrt(2) - sqrt(3 / 2)) * y)
    assert result.series["L"].values[:2] == pytest.approx([0, expected], abs=1e-12)
    assert result.bounds["Lemma 6.2"].constants[:2] == pytest.approx([0, expected / (2 / 6)])


def test_bounds_report_the_constant_that_the_data_need(result):
    bound, n = result.bounds["Lemma 6.1"], np.array([2, 3, 5])
    assert bound.constant == pytest.approx((result.series["K"].values * np.sqrt(n) / (2 + np.sqrt(np.log(n)))).max())
    assert {bound.verdict for bound in result.bounds.values()} == {"consistent with"}
    assert result.verdicts["Lemma 3.1"] == "held"
    assert 0.5 < result.bounds["(3.15)"].constant <= sqrt(1 / 2 + 2)


def test_the_sphere_of_one_dimension_is_rademacher():
    found = decoupled(FiniteSystem("spherical", "spherical", m=1, n=1).ensemble, 1, 1.0)
    gap = 0.4999278639331550628 - (1 - log(3) / 2)
    assert (found["L"].value, found["sphere"].value) == pytest.approx((2 * gap, gap), abs=1e-12)


def test_both_sides_of_lemma_3_1_agree_with_quadrature():
    from hjsym.finite.quadrature import listed

    system, point = FiniteSystem("bernoulli(1/2)", R, m=1, n=1), (0.5, (0.2, 0.1))
    tiny, found = listed(system.ensemble), system.estimates(*point, samples=10_000)
    left = tiny.value("|diff(Fbar, t) - diff(Fbar, h1)*diff(Fbar, h2)|", *point, digits=3)
    sides = (f"diff(Fbar, {h}, {h})/(2*N) + E[diff(F - Fbar, {h})^2]/2" for h in ("h1", "h2"))
    right = sum(tiny.value(side, *point, digits=2) for side in sides)
    for (value, stderr), expected in zip((found.residual[0], found.bound[0]), (left, right), strict=True):
        assert abs(value - expected) < 4 * stderr < expected / 4


def test_the_constants_of_lemma_3_2_are_sharp_for_a_known_signal():
    """With x = y = 1 surely, F is the Hamiltonian, and ∂₁²F = −U·x/(N(2h₁)^(3/2))."""
    found = FiniteSystem("discrete(1:1)", "discrete(1:1)", m=1, n=1).estimates(1, (0.5, 0.5), samples=400).constants
    assert found["(3.18)"] == pytest.approx(2**-1.5, rel=0.01)
    assert found["(3.15)"] == pytest.approx(sqrt(2))
    assert found["(3.14)"] == pytest.approx(2 / (1 + sqrt(0.5)), abs=1e-6)
    assert 0.97 < found["(3.17) in t"] <= 1 and 0.97 < found["(3.17) in h"] <= 1


@pytest.mark.parametrize(("value", "verdict"), [(4, "held"), (-1, "consistent with"), (-7, "inconsistent with")])
def test_an_inequality_is_judged_in_standard_errors(value, verdict):
    assert section3_lemmas._verdict([Estimate(9, 1), Estimate(value, 1)]) == verdict


@pytest.mark.parametrize("stated", [0.05, 0.001])
def test_intervals_cover_the_exponent_even_if_errors_are_understated(stated):
    random, n = np.random.default_rng(0), np.array([4, 8, 16, 32, 64])
    values = (3 / n * np.exp(0.05 * random.standard_normal(5)) for _ in range(300))
    rates = [fitted(n, row, stated * row) for row in values]
    assert np.mean([rate.low < -1 < rate.high for rate in rates]) > 0.92
    assert np.median([rate.high - rate.low for rate in rates]) < 0.2


def test_values_within_the_noise_stay_out_of_the_fit():
    n, values = np.array([2, 4, 8, 16]), np.array([0.5, 0.25, 0.125, 0.12])
    assert Series(n, values, values / 10, np.array([0, 0, 0, 0.1])).rate.exponent == pytest.approx(-1)
    assert Series(n, values, values / 10, np.full(4, 0.05)).rate is None


def test_the_command_writes_its_table_and_figure(cli, tmp_path):
    words = ["--prior", "spherical", "--prior", R, "--sizes", "2,3", 4, "--nodes", 2, "--samples", 20]
    run = cli("converge", *words, "--out", tmp_path / "a.csv", "--plot", tmp_path / "a.svg", "--json")
    rows = list(csv.DictReader((tmp_path / "a.csv").open()))
    assert (run.status, run.json["version"]) == (0, 1)
    assert [float(row["K"]) for row in rows] == run.json["series"]["K"]["values"]
    assert {"Proposition 2.5", "Lemma 6.3", "(6.2)", "Remark 2.3"} < run.json["bounds"].keys()
    assert "Lemma 6.1" in (tmp_path / "a.svg").read_text()


def test_dependent_pairs_fall_under_proposition_5_2(cli):
    run = cli("converge", "--prior", "joint((1,1):1/2, (0,-2):1/2)", "--sizes", 2, "--nodes", 2, "--samples", 20)
    assert "Proposition 5.2" in run.out and "outside the paper's assumption (1.1)" in run.out


def test_the_rescaled_mmse_sharpens_toward_all_or_nothing():
    model = sparse_model("discrete(1:1)", rho=[1e-2, 1e-4, 1e-6, 1e-8])
    step = model.ratios < 1
    assert (np.diff(abs(model.mmse - step).mean(1)) < 0).all()
    assert model.mmse[-1, model.ratios == 1] > 0.9999 and model.mmse[-1, model.ratios == 1.1] < 0.02
    problem = Problem.nonsymmetric("bernoulli(1e-8)", "bernoulli(1e-8)")
    certified = problem.solve(1.5 * 2 * log(1e8) / 1e-8, digits=8).mmse
    assert model.mmse[-1, model.ratios == 1.5] == pytest.approx(float(certified) / 1e-16, rel=1e-6)


def test_the_sparse_sequence_is_the_finite_system_of_each_size(cli, tmp_path):
    words = ["--prior", R, "--alpha", 2, "--sparse", "1/2", "1/4:1/3", "--sizes", 1, 3, "--t", 4, 9, "--samples", 50]
    assert cli("converge", *words, "--out", tmp_path / "a.json").status == 0
    saved = json.loads((tmp_path / "a.json").read_text())
    alone = FiniteSystem("sparse_rademacher(1/4)", "sparse_rademacher(1/3)", m=6, n=3).free_energy(9, samples=50)
    assert (saved["free_energy"][1], saved["limit"][1]) == (alone.free_energy, alone.limit)
    assert saved["t_c"][1] == pytest.approx(12 * (sqrt(2) * log(4) / 4 + log(3) / 3 / sqrt(2)))
