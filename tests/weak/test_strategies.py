import random

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import hjsym
from hjsym import strategies, weak

SEARCH = {"settings": settings(max_examples=300, database=None), "random": random.Random(0)}


@settings(max_examples=5)
@given(st.data(), st.integers(1, 4), st.sampled_from(["smooth", "piecewise_linear", "degenerate"]), st.booleans())
def test_initial_conditions_are_admissible(data, dimension, kind, separable):
    psi = data.draw(strategies.psis(dimension, kind=kind, separable=separable))
    hamiltonian = data.draw(strategies.hamiltonians(dimension))
    assert hjsym.Problem.of(psi=psi, hamiltonian=hamiltonian).dimension == dimension
    conditions = ["lipschitz", "monotone", "partial_convexity"]
    weak.check(weak.Formulas(hamiltonian, psi), psi, only=conditions, examples=200).require()


@given(strategies.priors(finite=True))
def test_finite_priors_have_atoms_and_read_back(prior):
    assert sum(weight for _, weight in prior.atoms) == 1 and hjsym.prior(str(prior)).atoms == prior.atoms


@given(strategies.points(3, box="1/2"))
def test_points_lie_in_the_box(h):
    assert len(h) == 3 and all(0 <= 2 * entry <= 1 for entry in h)


def test_examples_shrink_to_the_simplest():
    assert find(strategies.psis(2), bool, **SEARCH) == "h1 + h2"
    assert find(strategies.hamiltonians(3), bool, **SEARCH) == "p1*p2*p3"
    assert find(strategies.points(2), lambda h: h[1] > 0, **SEARCH) == (0, 2)


def test_hard_points_meet_a_threshold():
    problem = hjsym.Problem.nonsymmetric("spherical", "spherical")
    t, h = find(strategies.hard_points(problem), lambda x: 0 < 2 * x[0] - 1 < 1e-6 and not any(x[1]), **SEARCH)
    assert float(t) == pytest.approx(1 / 2) and h == (0, 0)


def test_hard_points_meet_a_shock():
    problem = hjsym.Problem.of(psi="max(0, h1 - 1) + max(0, h2 - 1)")

    def on_shock(x):
        t, (h1, h2) = x
        return t > 0.1 and max(h1, h2) < 1 and 0 < abs(h1 + h2 + t - 2) < 1e-6

    assert on_shock(find(strategies.hard_points(problem), on_shock, **SEARCH))
