"""Values that were computed apart from this package, by two quadrature rules in mpmath."""

import json
from fractions import Fraction
from pathlib import Path

import pytest
from flint import arb

from hjsym import Problem
from hjsym.numeric.balls import precision
from hjsym.solvers.path import global_maximum

CASES = json.loads((Path(__file__).parent / "data" / "values.json").read_text())


def named(*prefixes):
    chosen = [case for case in CASES if case["name"].startswith(prefixes or "")]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def assert_holds(enclosure, text, digits):
    """The reference is rounded in its last place, and the radius is at most a unit in ours."""
    expected, value, radius = map(Fraction, (text, enclosure.value_text, enclosure.radius_text))
    assert enclosure.certified
    assert abs(value - expected) <= radius + expected / 10 ** (len(text.partition("e")[0]) - 2)
    assert radius <= expected / 10 ** (digits - 1)


def check(case, digits):
    solution = Problem.of(**case["problem"]).solve(case["t"], case["h"], digits=digits)
    assert_holds(solution.enclosure, case["f"], digits)
    return solution


@named()
def test_value_and_gradient_are_certified(case):
    digits = 50 if case["name"].startswith("ord_") else 40
    solution = check(case, digits)
    assert solution.details.is_complete
    assert (solution.grad is None) == (case["grad"] is None)
    for entry, text in zip(solution.details.grad or (), case["grad"] or (), strict=True):
        assert_holds(entry, text, digits)


@named("ord_", "alpha", "d3", "d4", "first_sr20_sr20_above")
@pytest.mark.parametrize("digits", [3, 8])
def test_bounds_hold_where_no_guard_digits_hide_them(case, digits):
    problem = Problem.of(**case["problem"])
    t, h = Fraction(case["t"]), list(map(Fraction, case["h"]))
    value = global_maximum.PathSearch(problem, t, h)(3 * digits, gradient=False).value
    with precision(100):
        assert value.is_finite() and value.overlaps(arb(case["f"]))
    check(case, digits)


@named("ord_rad", "ord_sr", "d3", "d4_rad", "first_bern")
def test_arb_alone_finds_the_same_maximum(case, monkeypatch):
    monkeypatch.setattr(global_maximum, "candidate_cells", lambda *_: None)
    check(case, 12)


@named("ord_sph_sph", "ord_rad_rad_h0")
def test_many_digits(case):
    check(case, 1000 if "sph" in case["name"] else 120)
