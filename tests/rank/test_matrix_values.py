"""Certified values at finite rank, against values that two other quadrature rules agree on, and against scalar ones."""

import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rank.matrix_cases import TURN, holds, symmetric, turned_signs

from hjsym import InputError, Problem, Solution, strategies

CASES = json.loads((Path(__file__).parent / "reference.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_values(case):
    alpha = case["alpha"] if len(case["priors"]) == 2 else None
    digits, slack = (20, Fraction(1, 10**24)) if case["dimension"] == 2 else (12, Fraction(1, 10**16))
    solution = Problem.of(case["priors"], model=case["model"], alpha=alpha).solve(
        case["t"], case["h"], digits=digits, eager=True
    )
    assert solution.certified and solution.details.is_complete and holds(solution.enclosure, case["f"], slack)
    pairs = zip(np.ravel(solution.details.grad), np.ravel(case["grad"]), strict=True)
    assert all(holds(entry, text, slack) for entry, text in pairs)


def test_a_maximum_that_both_ends_miss_is_found_off_the_axes():
    solution = symmetric(turned_signs("1/20", "1/21")).solve(78, digits=12)
    assert solution.certified and holds(solution.enclosure, "0.003193301374700702073874584", 0)
    expected = 0.03301503898414843 * np.outer(TURN[:, 0], TURN[:, 0]).astype(float)
    assert np.array(solution.grad[0], float) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("t", [140, 160])
def test_the_nonsymmetric_model_chooses_between_two_maxima(t):
    """Both 0 and a large overlap are stable, and the transition lies between these times."""
    expected = Problem.nonsymmetric(*["sparse_rademacher(1/20)"] * 2).solve(t)
    solution = Problem.nonsymmetric(*[turned_signs("1/20", 0)] * 2).solve(t)
    assert solution.certified and solution.f == expected.f and (expected.f > 0) == (t == 160)


@pytest.mark.parametrize("text", ["discrete((-1,):1/3, (2,):2/3)", "product(discrete(-1:1/3, 2:2/3))"])
def test_rank_one_agrees_with_scalar_priors(text):
    matrix = Problem.nonsymmetric(text, "gaussian([[2]])", alpha=3).solve("1/7", [[["1/5"]], [[0]]])
    scalar = Problem.nonsymmetric("discrete(-1:1/3, 2:2/3)", "gaussian(0, 2)", alpha=3).solve("1/7", ["1/5", 0])
    assert (matrix.f, matrix.mmse, matrix.signal_mmse) == (scalar.f, scalar.mmse, scalar.signal_mmse)
    assert tuple(np.ravel(matrix.grad)) == scalar.grad and matrix.mutual_information == scalar.mutual_information


def test_the_same_law_has_the_same_value_whether_or_not_its_symmetry_is_used():
    atoms = "discrete((2/3,-1/3,-1/3):1/3, (-1/3,2/3,-1/3):1/3, (-1/3,-1/3,2/3):1/3)"
    partner, h = (
        "gaussian([[2,1,1],[1,2,1],[1,1,2]])",
        ["1/10", [[1, "1/2", "1/2"], ["1/2", 1, "1/2"], ["1/2", "1/2", 1]]],
    )
    first, second = (
        Problem.nonsymmetric(x, partner, alpha=2).solve(2, h, digits=10) for x in ("communities(3)", atoms)
    )
    assert first.certified and (first.f, first.mmse) == (second.f, second.mmse)
    assert np.array(first.grad, float) == pytest.approx(np.array(second.grad, float), rel=1e-9)


def test_many_gaussian_spikes_are_the_sum_over_their_eigenvalues():
    solution = symmetric(f"gaussian({(np.eye(8, dtype=int) + 1).tolist()})").solve("1/4", digits=30)
    scalar = symmetric("gaussian(0, 9)").solve("1/4", digits=30)  # the seven eigenvalues 1 lie on their threshold
    assert solution.certified and solution.f == scalar.f


def test_communities_on_their_threshold_have_the_value_zero():
    solution = symmetric("communities(4)").solve(4)
    assert solution.certified and solution.f == solution.radius == 0


def test_a_saturated_maximum_beside_a_stable_zero_is_told_from_its_neighbours():
    """Far above the jump the signs are known, so f is tρ² less their entropy."""
    solution = Problem.nonsymmetric(*[turned_signs("1/10000", 0)] * 2).solve(4 * 10**7, digits=10)
    entropy = -0.9999 * np.log1p(-1e-4) - 1e-4 * np.log(0.5e-4)
    assert solution.certified and float(solution) == pytest.approx(0.4 - 2 * entropy, rel=1e-9)


def test_a_tiny_value_keeps_its_digits():
    """ψ(h) is tr(hρhρ) to first order, and at t = 0 so is f."""
    solution = symmetric("communities(1/2,1/4,1/4)").solve(0, np.diag([Fraction(1, 10**30), 0, 0]), digits=8)
    assert solution.certified and float(solution) == pytest.approx(1e-60 / 16, rel=1e-7, abs=0)


def test_a_solution_is_stored_and_read_back(cli):
    h = ["[[1/4,0],[0,1]]", "[[0,0],[0,0]]"]
    run = cli("hopf", *["--prior", "gaussian([[1,-1/2],[-1/2,2]])"] * 2, "--t", "1", "--h", *h, "--json")
    record = json.loads(run.out)
    assert run.status == 0 and record["h"][0] == [["1/4", "0"], ["0", "1"]] and np.shape(record["grad"]) == (2, 2, 2)
    loaded = Solution.load(record)
    again = Problem.of(**loaded.problem).solve(loaded.t, loaded.h)
    assert loaded == again == pickle.loads(pickle.dumps(again)) and loaded.grad == again.grad
    assert loaded.maximisers[0][1][1] < 0 and "were not checked" in " ".join(loaded.notes)


@pytest.mark.parametrize("options", [{"hamiltonian": "p1^3"}, {"hamiltonian": "p1^2 + p1"}])
def test_other_hamiltonians_are_refused(options):
    with pytest.raises(InputError, match="no formula here for priors on vectors"):
        Problem.of(["communities(3)"], **options)


@st.composite
def ordered_fields(draw):
    """A problem, a time, and fields h and h + step. The times avoid the thresholds of the priors that are drawn."""
    problem = draw(strategies.vector_problems())
    h, step = (np.array([draw(strategies.matrices()) for _ in range(problem.dimension)]) for _ in range(2))
    return problem, draw(st.sampled_from(["0.13", "0.37", "1.1"])), h, step


@settings(max_examples=10)
@given(ordered_fields())
def test_f_is_convex_and_it_and_its_gradient_rise_in_the_loewner_order(case):
    problem, t, h, step = case
    low, middle, high = (problem.solve(t, h + step * share, digits=8) for share in (0, Fraction(1, 2), 1))
    assert low.certified and middle.certified and high.certified
    assert low.lower <= middle.upper and 2 * middle.lower <= low.upper + high.upper + 1e-14
    rise = np.array(high.grad, float) - np.array(low.grad, float)
    assert np.linalg.eigvalsh(rise).min() > -1e-6
    slopes = (float((np.array(each.grad, float) * step).sum()) for each in (low, high))
    assert next(slopes) - 1e-6 <= float(high) - float(low) <= next(slopes) + 1e-6


@settings(max_examples=4)
@given(
    st.sampled_from(["1", "1/2", "1/4"]), st.sampled_from(["0.3", "0.7", "1.3"]), st.sampled_from([0, Fraction(1, 5)])
)
def test_a_centred_product_is_the_sum_of_its_scalar_problems(p, t, field):
    """In turned coordinates, where the solver cannot know it."""
    solution = symmetric(turned_signs(p, 1)).solve(t, TURN @ np.diag([field, 0]) @ TURN.T, digits=10)
    parts = symmetric(f"sparse_rademacher({p})").solve(t, field), symmetric("rademacher").solve(t)
    assert solution.certified and float(solution) == pytest.approx(sum(map(float, parts)), rel=1e-9)
    assert float(solution.mmse) == pytest.approx(sum(float(part.mmse) for part in parts), rel=1e-9)


def test_a_singular_maximiser_in_three_dimensions():
    """The corners of a turned box are three independent signs, of which only the first is above its threshold."""
    turn = np.array([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) * Fraction(1, 3)
    corners = (turn @ [a, Fraction(3 * b, 4), Fraction(c, 2)] for a in (1, -1) for b in (1, -1) for c in (1, -1))
    solution = Problem.of([{tuple(x): "1/8" for x in corners}], model="symmetric").solve("1/2", digits=12, eager=True)
    sign = symmetric("rademacher").solve("1/2", digits=20)
    assert solution.certified and holds(solution.enclosure, str(sign.f), Fraction(1, 10**20))
    expected = float(sign.grad[0]) * np.outer(turn[:, 0], turn[:, 0]).astype(float)
    assert np.array(solution.grad[0], float) == pytest.approx(expected, abs=1e-11)
