"""The spiked Wigner model, against its Hamiltonian summed over an explicit list of x."""

import numpy as np
import pytest
from finite.finite_oracles import nodes
from scipy.special import logsumexp

from hjsym import FiniteSystem, InputError, Problem, prior

THREE = "discrete(-1:1/4, 0:1/4, 1/2:1/2)"


def listed(spec, X, W, U, t, h):
    """From the likelihood of Y = √(2t/N) XXᵀ + W and √(2h) X + U, relative to that of pure noise."""
    x, logs = nodes(prior(spec), N := len(X), count=60)
    outer = (x[:, :, None] * x[:, None]).reshape(len(x), -1)
    for root, states, truth, noise in ((np.sqrt(2 * t / N), outer, np.outer(X, X), W), (np.sqrt(2 * h), x, X, U)):
        seen = (root * truth + noise).ravel()
        logs = logs + (seen @ seen - np.square(seen - root * states).sum(1)) / 2
    gibbs = np.exp(logs - logsumexp(logs))
    mean, second, p = gibbs @ x, gibbs @ outer, x @ X
    square = gibbs @ p**2
    return {
        "F": logsumexp(logs) / N,
        "overlap": mean @ mean / N,
        "dt": second @ second / N**2,
        "dt_dt": 2 * (gibbs @ p**4 - square**2 - (square - second @ second) ** 2) / N**3,
        "overlap_squared": square / N**2,
        "mmse": (gibbs @ np.square(outer).sum(1) - second @ second) / N**2,
    }


@pytest.mark.parametrize(("t", "h"), [(0.7, 0), (0, 0.4), (1.5, 0.3)])
@pytest.mark.parametrize(
    ("spec", "n"), [("rademacher", 7), (THREE, 4), ("rademacher", 1), ("spherical", 3), ("gaussian(0, 1/2)", 2)]
)
def test_each_draw_is_the_sum_over_all_states(spec, n, t, h):
    system = FiniteSystem(spec, n=n, model="symmetric")
    disorder = system.disorder(2, seed=1)
    found, alone = system.observe(disorder, t, h), system.observe(disorder, t, h, moments=False)
    for number, draw in enumerate(zip(*disorder, strict=True)):
        expected = listed(spec, *draw, t, h)
        assert {name: found[name][number] for name in expected} == pytest.approx(expected, abs=2e-6)
        assert alone["F"][number] == pytest.approx(expected["F"], abs=2e-6)


@pytest.mark.parametrize("spec", [THREE, "spherical", "gaussian"])
def test_controls_have_mean_zero(spec):
    ensemble = FiniteSystem(spec, n=3, model="symmetric").ensemble
    controls = np.concatenate([ensemble.controls(draws, has_fields=True) for draws in ensemble.draws(0, 0, 40_000)])
    assert (abs(controls.mean(0)) <= 4 * controls.std(0) / 200).all()


def test_two_spins_are_one_binary_channel(cli):
    """Only x₁x₂ is seen, twice at snr t; the diagonal adds its energy t."""
    expected = (0.8 + float(prior("rademacher").psi(0.8).value)) / 2
    words = ["finite", "--model", "symmetric", "--prior", "rademacher", "--n", 2, "--t", 0.8, "--json"]
    sampled, exact = cli(*words, "--samples", 4000).json, cli(*words, "--quadrature").json
    assert abs(sampled["free_energy"] - expected) < 3 * sampled["stderr"] < 0.02
    assert exact["free_energy"] == pytest.approx(expected, abs=1e-6)
    assert sampled["limit"] == float(Problem.of(["rademacher"], model="symmetric").solve("0.8").f)


@pytest.mark.parametrize("spec", ["spherical", "gaussian"])
def test_a_large_matrix_has_the_overlap_of_its_top_eigenvector(spec):
    """At λ = 4t = 4 the squared overlap is (1 − 1/λ)², by Baik, Ben Arous and Péché."""
    system = FiniteSystem(spec, n=200, model="symmetric")
    result = system.free_energy(1, samples=40, moments=True, workers=1, journal=False)
    assert result.moments["dt"].value == pytest.approx(9 / 16, abs=0.05)
    assert result.free_energy == pytest.approx(result.limit, abs=0.04)


@pytest.mark.parametrize(
    ("priors", "options", "message"),
    [
        (["rademacher"] * 2, {}, "one signal"),
        (["rademacher"], {"m": 2}, "one signal"),
        (["gauss_bernoulli(0.1)"], {}, "give a discrete prior"),
        (["rademacher"], {"model": "tensor3"}, "nonsymmetric or symmetric"),
        (["rademacher"], {"n": 40}, "n=24"),
    ],
)
def test_what_has_no_exact_sum_is_refused(priors, options, message):
    with pytest.raises(InputError, match=message):
        FiniteSystem(*priors, **{"n": 4, "model": "symmetric", **options}).free_energy(1)
