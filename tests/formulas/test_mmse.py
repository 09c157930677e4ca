"""The MMSE is an error per entry, for the whole, for each term of H and for each signal."""

import json
from pathlib import Path

import numpy as np
import pytest

from hjsym import Problem, Solution

WEIGHTED = Problem.of(["rademacher"] * 2, weights=[2, 3])
MIXED = Problem.of(["spherical"], hamiltonian="p1^2+3*p1^3")


@pytest.mark.parametrize(("problem", "t"), [(WEIGHTED, "1/100"), (MIXED, "0.1")])
def test_without_information_every_error_is_the_variance(problem, t):
    for result in (problem.solve(t), problem.sweep(t), problem.sweep(t, digits=12)):
        errors = [result.mmse, *result.term_mmse.values(), *result.signal_mmse]
        assert np.array(errors, float) == pytest.approx(1, 1e-14)


def test_each_error_follows_from_the_overlaps():
    problem = Problem.of(["gaussian(0, 2)", "rademacher"], weights=[2, 3], hamiltonian="p1*p2 + 5*p2^3")
    solution, sweep = problem.solve("1/20", (1, "1/2")), problem.sweep(1 / 20, (1, 0.5))
    x, y = (float(z) / weight for z, weight in zip(solution.grad, (2, 3), strict=True))
    terms = {"p1*p2": 2 - x * y, "p2^3": 1 - y**3}
    for result in (solution, sweep):
        assert {name: float(error) for name, error in result.term_mmse.items()} == pytest.approx(terms)
        assert list(map(float, result.signal_mmse)) == pytest.approx([2 - x, 1 - y])
        assert float(result.mmse) == pytest.approx((6 * terms["p1*p2"] + 135 * terms["p2^3"]) / 141)


def test_a_tiny_error_of_one_signal_keeps_its_digits():
    solution = Problem.of(["rademacher"] * 2).solve(0, (100, 0))
    assert float(solution.signal_mmse[0]) == pytest.approx(3.27680099174732846e-45, 1e-14, 0)


def test_a_solution_of_the_first_release_loads_with_its_mmse_per_entry():
    path = Path(__file__).parent / "data/solution_0.1.0.json"
    stored, loaded, fresh = json.loads(path.read_text()), Solution.load(path), WEIGHTED.solve("1/2")
    assert loaded == fresh and loaded.grad == fresh.grad
    assert float(loaded.mmse) == pytest.approx(float(stored["mmse"]) / 6, 1e-13)
    assert loaded.details.mmse.lower <= fresh.mmse <= loaded.details.mmse.upper
    assert Solution.load(loaded.record()).mmse == loaded.mmse
