"""Section 2: the main results, with the theorems of sections 5 and 6 that they rest on.

A bound with an unnamed constant is tried with the constant 1, over sizes that a short run can reach.
"""

from functools import cache

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import hjsym
from hjsym import weak
from hjsym.ledger import corrects, fails, holds

from .solutions import seeded

PAIRS = "joint((1,1):3/8, (-1,-1):3/8, (1,-1):1/8, (-1,1):1/8)"
CASES = {
    "iid": (["rademacher", "bernoulli(1/2)"], [2, 4, 8], 400),
    "spherical": (["spherical", "spherical"], [6, 24], 12),
    "dependent": ([PAIRS], [2, 4, 6], 400),
}


@cache
def measured(case):
    priors, sizes, samples = CASES[case]
    return hjsym.converge(*priors, sizes=sizes, nodes=3, samples=samples, workers=1)


def falls(case, name):
    return measured(case).series[name].values[-1] < measured(case).series[name].values[0]


@holds("(2.6)", "Theorem 2.1", by="property")
def test_the_hopf_formula_solves_the_equation():
    """The sup–inf (2.6) is a weak solution of (2.5)."""
    problem = hjsym.Problem.nonsymmetric("rademacher", "spherical", alpha=2)
    weak.check(problem, only=weak.DEFINITION, examples=60).require()
    assert float(problem.solve(1, (0.5, 0), method="mpmath", digits=10)) == pytest.approx(problem.solve(1, (0.5, 0)).f)


@holds("Theorem 2.1", "Theorem 5.1", "5/final-L1-bound", by="numerical")
@pytest.mark.parametrize("case", ["iid", "spherical"])
def test_the_main_bound(case):
    """sup_t ∫ |F̄ₙ − f| dh ≤ C M² (L + 1/n + K^(2/3) + K)."""
    assert measured(case).bounds["Theorem 2.1"].constant <= 1


@holds("Remark 2.2", "2/remark-2.2-limits", "Proposition 5.2", by="numerical")
def test_dependent_entries():
    """For i.i.d. pairs, L = 0 and K falls with n, and sup_t ∫ |F̄ₙ − f| dh ≤ C M² (L + 1/n + K)."""
    series, n = measured("dependent").series, np.array(CASES["dependent"][1])
    assert not series["L"].values.any() and falls("dependent", "K") and falls("dependent", "error")
    assert (series["error"].values <= 1 / n + series["K"].values).all()


@holds("Lemma 6.1", by="numerical")
@pytest.mark.parametrize("case", ["iid", "spherical"])
def test_concentration(case):
    """K ≤ C (M + √log n)/√n, here at M = 1 with C = 3."""
    assert measured(case).bounds["Lemma 6.1"].constant <= 3 and falls(case, "K")


@fails("Proposition 2.4", "Proposition 2.5", by="certificate")
def test_the_rate_is_zero_at_n_equal_to_one(witness):
    """For every n, sup_t ∫ |F̄ₙ − f| dh ≤ C M³ (β(n) + (log n/n)^(1/3))."""
    finite = hjsym.prior("rademacher").psi("1/2")  # at m = n = 1, both spheres and their product are ±1
    assert all(hjsym.Problem.nonsymmetric(name, name).solve("1/2").upper == 0 for name in ("rademacher", "spherical"))
    assert finite.lower > 0
    witness(f"m(n) = n = 1, ±1 entries: the bound is 0, but F̄₁(1/2, 0) = {finite.value:.4f} and f(1/2, 0) = 0.")


@pytest.mark.parametrize(
    ("case", "label"),
    [
        pytest.param(case, label, marks=corrects(label, by="numerical"))
        for case, label in (("iid", "Proposition 2.4"), ("spherical", "Proposition 2.5"))
    ],
)
def test_the_rate_from_two_on(case, label):
    """The bound holds for n ≥ 2, with ψ from the corrected (2.8) or (2.9)."""
    assert measured(case).bounds[label].constant <= 1


@holds("2/remark-2.3-mollifier-bound", by="property")
@seeded
@given(st.floats(0.01, 10), st.floats(0.01, 10), st.floats(0.01, 2))
def test_the_mollifier_bound(height, slope, radius):
    """‖g‖_∞ ≤ ε^(−2) ‖g‖_L¹ + ε ‖∇g‖_∞, on cones, which have the least L¹ norm for their height and slope."""
    reach = min(radius, height / slope)
    assert height <= np.pi * reach**2 * (height - 2 * slope * reach / 3) / radius**2 + radius * slope


def interpolated(radius):
    """ε^(−2) A + ε B at this ε, over A^(1/3) B^(2/3), for the L¹ norm A and the slope B."""
    mass, slope = sympy.symbols("A B", positive=True)
    return sympy.expand((mass / radius(mass, slope) ** 2 + radius(mass, slope) * slope) / sympy.cbrt(mass * slope**2))


@fails("Remark 2.3", by="proof")
def test_the_radius_is_not_a_product(witness):
    """ε = (‖g‖_L¹ ‖∇g‖_∞)^(1/3) turns the mollifier bound into C ‖g‖_L¹^(1/3) ‖∇g‖_∞^(2/3)."""
    needed = interpolated(lambda mass, slope: sympy.cbrt(mass * slope))
    (slope,) = needed.free_symbols
    assert sympy.limit(needed, slope, 0) == sympy.oo
    witness(f"With B = ‖∇g‖_∞, that ε gives C = {needed}, which is unbounded.")


@corrects("Remark 2.3", by="proof")
@holds("2/remark-2.3-interpolation", by="proof")
def test_the_radius_is_a_ratio():
    """ε = (‖g‖_L¹ / ‖∇g‖_∞)^(1/3) turns the mollifier bound into ‖g‖_∞ ≤ 2 ‖g‖_L¹^(1/3) ‖∇g‖_∞^(2/3)."""
    assert interpolated(lambda mass, slope: sympy.cbrt(mass / slope)) == 2


@corrects("Remark 2.3", by="numerical")
def test_uniform_convergence():
    """So the uniform error is at most C times the cube root of the L¹ error."""
    assert measured("iid").bounds["Remark 2.3"].constant <= 1 and falls("iid", "error") and falls("iid", "uniform")
