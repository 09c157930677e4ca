from fractions import Fraction
from itertools import product
from math import inf, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from hjsym import InputError, strategies, weak


def test_transform_of_a_convex_function_is_exact():
    conjugate = weak.fenchel("max(h1/3, 2*h1 - 1)")
    assert [conjugate(z) for z in (0, "1/3", 1, 2)] == [0, 0, Fraction(2, 5), 1]
    assert conjugate("2.000000000000000000001") == inf
    assert str(conjugate) == "max(0, 3/5*h1 - 1/5) where h1 <= 2"
    assert str(weak.fenchel(conjugate)) == "max(1/3*h1, 2*h1 - 1)"


def test_transform_is_over_the_orthant():
    """Over all of ℝ, |h − 1|** would be |h − 1|, and a linear function's transform would be finite at one point."""
    assert weak.fenchel(weak.fenchel("|h - 1|"))(0) == 0
    assert [weak.fenchel("h1 + 2*h2")(*z) for z in [(0, 0), (1, 2), (1, 3)]] == [0, 0, inf]
    assert weak.fenchel("h1", dimension=2)(1, "1e-30") == inf


def test_a_function_unbounded_below_has_no_finite_transform():
    assert weak.fenchel("1 - h1")(0) == inf
    assert weak.fenchel(weak.fenchel("1 - h1"))(5) == -inf


def test_a_table_is_infinite_off_its_points():
    conjugate = weak.fenchel({0: 1, 1: 0, 3: 4})
    assert [conjugate(z) for z in (0, 1, 5)] == [0, 1, 11]
    assert [weak.fenchel(conjugate)(h) for h in (0, 2, 3, 4)] == [0, 2, 4, inf]


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_transform_agrees_with_linear_programming(dimension):
    random = np.random.default_rng(dimension)
    slopes, constants = random.integers(-2, 6, (12, dimension)), random.integers(-6, 3, 12)
    planes = (
        " + ".join([*(f"({a})*h{i}" for i, a in enumerate(row, 1)), f"({c})"])
        for row, c in zip(slopes, constants, strict=True)
    )
    conjugate = weak.fenchel(f"max({', '.join(planes)})")
    for z in random.integers(0, 18, (12, dimension)) / 4:
        bounds = [(0, None)] * dimension + [(None, None)]
        best = linprog([*-z, 1], np.c_[slopes, -np.ones(12)], -constants, bounds=bounds, options={"presolve": False})
        assert float(conjugate(*z)) == pytest.approx(inf if best.status == 3 else -best.fun)


def test_transform_of_a_function_that_is_not_convex_agrees_with_enumeration():
    conjugate = weak.fenchel("min(|h1 - 1| + 2*h2, 1 + |h2 - 2| + h1) + max(0, 3*h1 - 9) - min(0, 8 - 2*h2)")

    def u(a, b):
        return min(abs(a - 1) + 2 * b, 1 + abs(b - 2) + a) + max(0, 3 * a - 9) - min(0, 8 - 2 * b)

    for z1, z2 in product(range(5), range(4)):
        assert conjugate(z1, z2) == max(z1 * a + z2 * b - u(a, b) for a, b in product(range(9), repeat=2))


@given(st.integers(1, 3).flatmap(strategies.piecewise_linear))
def test_fenchel_moreau_holds_in_both_directions(u):
    result = weak.fenchel_moreau(u)
    assert result.is_fixed == (result.convex and result.nondecreasing) == (result.witness is None)


@pytest.mark.parametrize(
    ("u", "convex", "nondecreasing"),
    [
        ("max(h1, h2) + 1", True, True),
        ("max(h1, h2) + min(h1, h2)", True, True),
        ("|h1 - 1|", True, False),
        ("min(h1, h2)", False, True),
        ("h1 + min(0, 1e-30*(1e9 - h1))", False, True),
    ],
)
def test_each_hypothesis_of_fenchel_moreau_is_needed(u, convex, nondecreasing):
    assert weak.fenchel_moreau(u)[:3] == (convex, nondecreasing, convex and nondecreasing)


def test_a_smooth_formula_is_searched_in_a_box():
    conjugate = weak.fenchel("h1 - log(1 + 2*h1)/2 + h2^2", box=50)
    assert conjugate("1/2", 3) == pytest.approx(-1 / 4 + log(2) / 2 + 9 / 4, abs=1e-12)


@pytest.mark.parametrize(
    ("u", "message"), [("h1^2", "box="), ("x", "unknown symbol"), ({}, "no function"), (3, "text")]
)
def test_bad_input_is_refused(u, message):
    with pytest.raises(InputError, match=message):
        weak.fenchel(u)


def test_the_search_finds_a_well_that_is_narrower_than_its_grid():
    u = "h1^2 + h2^2 - exp(-1e10*((h1 - 0.3123)^2 + (h2 - 0.4567)^2))"
    assert weak.fenchel(u, box=2)(0, 0) == pytest.approx(1 - 0.3123**2 - 0.4567**2, abs=1e-9)
