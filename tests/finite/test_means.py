"""Means over the disorder, and the honesty of their standard errors."""

from math import log, sqrt

import numpy as np
import pytest

from hjsym import FiniteSystem, Problem, TinySystem, prior
from hjsym.finite.averages import Tally, averaged, controlled, dealt
from hjsym.finite.spectrum import drawn

THREE = "discrete(-1:1/4, 0:1/4, 1/2:1/2)"
PAIRS = "joint((1,1):1/2, (0,-1):1/4, (1,-1/2):1/4)"


def scores(system, t, h, truth, samples, runs):
    results = [system.free_energy(t, h, samples=samples, seed=seed, journal=False) for seed in range(runs)]
    return np.array([(result.free_energy - truth) / result.stderr for result in results])


def decoupled(system, h):
    (x, y), m, n = (system.ensemble.x, system.ensemble.y), system.m, system.n
    return float(m * x.psi(h[0], size=m).value + n * y.psi(h[1], size=n).value) / sqrt(m * n)


def test_standard_errors_have_the_size_of_the_errors():
    system = FiniteSystem("rademacher", "rademacher", m=2, n=1)
    z = scores(system, 1, None, system.quadrature(1).free_energy, 500, 150)
    assert np.mean(abs(z) < 2) >= 0.9
    assert 0.8 < z.std() < 1.2
    assert abs(z.mean()) < 0.35


@pytest.mark.parametrize(
    ("spec", "h"), [("bernoulli(1/500)", 8), ("sparse_rademacher(1e-5)", 40), ("rademacher", 5), ("rademacher", 1e-3)]
)
def test_standard_errors_cover_what_a_sample_rarely_sees(spec, h):
    """Rare atoms, and noise that fools a nearly certain posterior. The plain standard error is often near 0 here."""
    system = FiniteSystem(spec, spec, m=3, n=2)
    assert np.mean(abs(scores(system, 0, (h, h), decoupled(system, (h, h)), 100, 40)) < 2) >= 0.88


@pytest.mark.parametrize(
    ("other", "n", "samples", "name", "truth"),
    [("gaussian", 1, 1000, "overlap_y_squared", 1.02), ("rademacher", 6, 100, "overlap_y", 0.01)],
)
def test_standard_errors_cover_a_side_that_only_a_rare_entry_shows(other, n, samples, name, truth):
    """Y is seen in the 1% of draws where X is not 0, and then almost exactly. Elsewhere the posterior is the prior."""
    system = FiniteSystem("bernoulli(1/100)", other, m=1, n=n)
    runs = (system.free_energy(500, samples=samples, seed=seed, moments=True) for seed in range(30))
    estimates = [run.moments[name] for run in runs]
    assert np.mean([abs(value - truth) < 2 * stderr for value, stderr in estimates]) > 0.9


def test_standard_errors_cover_a_sample_that_has_only_small_entries():
    """With this seed the ten nonzero entries of Y are all below 0.41, and say nothing of the tail."""
    system = FiniteSystem("rademacher", "gauss_bernoulli(0.05)", m=3, n=2)
    few, many = (system.free_energy(20, (0, 3), samples=count, seed=83) for count in (100, 5000))
    assert abs(few.free_energy - many.free_energy) < 4 * few.stderr < 1


@pytest.mark.parametrize("priors", [(THREE, "uniform(0, 1)"), ("spherical", "gaussian"), (PAIRS,)])
def test_controls_have_mean_zero(priors):
    system = FiniteSystem(*priors, m=3, n=3 if len(priors) == 1 else 5)
    controls = system.ensemble.controls(system.disorder(40_000), has_fields=True)
    assert (abs(controls.mean(0)) <= 4 * controls.std(0) / 200).all()


@pytest.mark.parametrize(("m", "n"), [(1, 1), (4, 4), (3, 4), (6, 2)])
def test_draws_in_diagonal_form_have_the_law_of_full_draws(m, n):
    """The controls are invariants of the disorder up to degree 4 in W: compare their means and their spreads."""
    system, random = FiniteSystem("spherical", "gaussian", m=m, n=n), np.random.default_rng(1)
    draws = [drawn(system.ensemble, 0.8, random).disorder(0.8) for _ in range(1200)]
    short = system.ensemble.controls(type(draws[0])(*map(np.concatenate, zip(*draws, strict=True))), True)
    full = system.ensemble.controls(system.disorder(20_000), True)
    for first, second in ((short, full), (np.sqrt(abs(short)), np.sqrt(abs(full)))):
        assert (abs(first.mean(0) - second.mean(0)) <= 4.2 * second.std(0) / sqrt(1100) + 1e-6).all()


def test_compressed_folds_give_the_same_mean_as_every_draw():
    random = np.random.default_rng(0)
    controls = random.standard_normal((1000, 3))
    values = 1e6 + controls @ [[2], [0], [-1]] + 0.1 * random.standard_normal((1000, 1))
    pieces = [dealt(values[a:b], controls[a:b], a) for a, b in ((0, 3), (3, 501), (501, 1000))]
    folds = [Tally.merged([piece.compressed() for piece in fold]) for fold in zip(*pieces, strict=True)]
    (mean,), (stderr,) = averaged(folds, 1000)
    rows = controlled(values, controls)
    assert (mean, stderr) == pytest.approx((rows.mean(), rows.std(ddof=1) / sqrt(1000)), rel=1e-6)
    assert stderr == pytest.approx(0.1 / sqrt(1000), rel=0.1)
    assert abs(mean - 1e6) < 3 * stderr


@pytest.mark.parametrize(("priors", "m", "n", "h"), [((PAIRS,), 1, 1, (0.3, 0.1)), (("rademacher",) * 2, 2, 1, None)])
def test_sampled_moments_agree_with_quadrature(priors, m, n, h):
    system = FiniteSystem(*priors, m=m, n=n)
    exact, sampled = system.quadrature(0.7, h, moments=True), system.free_energy(0.7, h, samples=20_000, moments=True)
    assert abs(sampled.free_energy - exact.free_energy) < 4 * sampled.stderr < 0.01
    for name, (value, stderr) in sampled.moments.items():
        assert abs(value - exact.moments[name].value) < 4 * stderr < 0.2, name


def test_moments_are_the_derivatives_of_the_mean():
    tiny = TinySystem({((1,), (1,)): "1/2", (0, -1): "1/4", (1, "-1/2"): "1/4"})
    moments = FiniteSystem(PAIRS, m=1, n=1).quadrature(0.7, (0.3, 0.1), moments=True).moments
    for name in ("dt", "dh1", "dh2", "dt_dt", "dh1_dh1", "dh1_dh2", "dh2_dh2"):
        variables = ", ".join(part[1:] for part in name.split("_"))
        assert tiny.value(f"diff(Fbar, {variables})", 0.7, (0.3, 0.1)) == pytest.approx(moments[name].value, abs=1e-6)


def test_quadrature_takes_any_joint_law():
    """Two states that differ by d are one binary channel, whose information is that of ±1 at h = |d|²/8."""
    tiny = TinySystem({((1, 0), (1, 1, 0)): "1/2", ((1, -1), (0, 1, 1)): "1/2"})
    t, h1, h2, N = 0.9, 0.2, 0.3, sqrt(6)
    energy = t / N * 3 + h1 * 1.5 + h2 * 2
    information = prior("rademacher").mutual_information((t / N * 4 + h1 * 1 + h2 * 2) / 4).value
    expected = (energy - float(information)) / N
    assert tiny.value("Fbar", t, (h1, h2), digits=10) == pytest.approx(expected, abs=1e-10)
    enclosure = tiny.enclosure("Fbar", t, (h1, h2), digits=8)
    assert enclosure.lower < expected < enclosure.upper < enclosure.lower + 1e-7


def test_the_weights_of_psi_are_the_square_roots_of_alpha():
    """(2.9) prints α and 1/α, which would give 1.84113."""
    system = FiniteSystem("spherical", "spherical", m=256, n=64)
    result = system.free_energy(0, (1, 0.5), samples=60)
    assert result.limit == pytest.approx(2 * (1 - log(3) / 2) + (0.5 - log(2) / 2) / 2, abs=1e-14)
    assert abs(result.free_energy - decoupled(system, (1, 0.5))) < 3 * result.stderr < 0.03


def test_spheres_of_size_2000_are_near_their_limit():
    """One draw fluctuates by about 0.05 in F and 0.01 in the overlap, whose limit is 1 − w/5 with w = 2/(1 + √0.68)."""
    system = FiniteSystem("spherical", "spherical", m=2000, n=2000)
    result = system.free_energy(1, (1, 1), samples=2, moments=True, journal=False)
    assert result.limit == pytest.approx(1.434277921326883, abs=1e-14)
    assert result.free_energy == pytest.approx(result.limit, abs=0.1)
    assert result.moments["overlap_x"].value == pytest.approx(1 - 0.4 / (1 + sqrt(0.68)), abs=0.025)


def test_a_plain_signal_costs_its_entropy_less_one_sign():
    result = FiniteSystem("rademacher", "rademacher", m=6, n=6).free_energy(1e6, samples=100)
    assert result.free_energy == pytest.approx(1e6 - 11 * log(2) / 6, abs=1e-6)


def test_the_command_gives_the_contract_and_the_python_answer(cli):
    words = ["--prior", "rademacher", "--prior", THREE, "--m", 6, "--n", 3, "--t", "3/2", "--h", 0.1, 0]
    run = cli("finite", *words, "--samples", 50, "--seed", 7, "--json")
    result = FiniteSystem("rademacher", THREE, m=6, n=3).free_energy(1.5, (0.1, 0), samples=50, seed=7)
    assert (run.status, run.json["version"]) == (0, 1)
    assert (run.json["free_energy"], run.json["stderr"]) == (result.free_energy, result.stderr)
    assert run.json["limit"] == float(Problem.nonsymmetric("rademacher", THREE, alpha=2).solve(1.5, (0.1, 0)).f)
    assert cli("finite", *words, "--samples", 50, "--seed", 8, "--json").json["free_energy"] != result.free_energy


def test_the_origin_is_exact():
    result = FiniteSystem("gaussian", "spherical", m=3, n=4).free_energy(0, samples=5)
    assert (result.free_energy, result.stderr, result.limit) == (0, 0, 0)


@pytest.mark.parametrize("samples", [20, 300])
def test_standard_errors_cover_a_moment_with_a_heavy_tail(samples):
    """At h = 0 and large t only the common sign is unknown, so ∂²F̄/∂h₂² is 2 E|Y|⁴/N. The scatter alone covers 80%."""
    system = FiniteSystem("rademacher", "gauss_bernoulli(0.05)", m=3, n=3)
    y = prior("gauss_bernoulli(0.05)")
    truth = 2 * float(3 * y.moment(4) + 6 * y.moment(2) ** 2) / 3
    runs = (system.free_energy(5000, samples=samples, seed=seed, moments=True, journal=False) for seed in range(60))
    estimates = np.array([run.moments["dh2_dh2"] for run in runs])
    assert np.mean(abs(estimates[:, 0] - truth) < 2 * estimates[:, 1]) >= 0.93
