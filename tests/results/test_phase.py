"""Phase diagrams and their tricritical points."""

import runpy
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest

from hjsym import InputError, Problem, phase_diagram


def twice(family):
    return lambda rho: Problem.nonsymmetric(f"{family}({rho})", f"{family}({rho})")


def test_published_constants(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "published_constants.py"))
    rows = capsys.readouterr().out.splitlines()[1:]
    assert [row.split()[-1] for row in rows] == ["yes"] * 11


def test_columns_hold_the_thresholds():
    lines = phase_diagram(twice("sparse_rademacher"), ["1/20", "0.06"]).columns()
    first = {name: line[0] for name, line in lines.items() if not np.isnan(line[0])}
    expected = {"parameter": 0.05, "instability": 200, "lower_spinodal": 144.28348097715855}
    expected |= dict.fromkeys(["first_order", "impossible_below"], 149.46186018190157)
    expected |= dict.fromkeys(["upper_spinodal", "algorithmic"], 201.08150238272089)
    assert first == pytest.approx(expected, 1e-11)


def test_onset_of_a_two_point_prior_to_40_digits():
    diagram = phase_diagram(lambda p: Problem.of([{1 - p: p, -p: 1 - p}] * 2), "0.1:0.4:4", digits=40)
    (point,) = diagram.tricritical
    assert point.kind == "onset" and point.parameter.certified
    with mpmath.workdps(60):
        assert point.parameter.lower < 0.5 - 1 / mpmath.sqrt(12) < point.parameter.upper
    assert point.t == 18  # 1/(2p²(1 − p)²), where p(1 − p) = 1/6


def test_cusp_of_the_spherical_tensor_in_h():
    """t = (z/(1 − z) − 2h)/(2z²) has two vanishing derivatives at z = 1/3, h = 1/16 and t = 27/16."""
    (point,) = phase_diagram(Problem.of(["spherical"] * 3), "0:0.1:6", lambda h: [h] * 3, digits=25).tricritical
    assert point.kind == "cusp" and point.parameter.certified
    assert abs(Fraction(point.parameter.value_text) - Fraction(1, 16)) < 1e-26
    assert abs(Fraction(str(point.t)) - Fraction(27, 16)) < 1e-23


def test_the_jump_exists_on_one_side_of_a_cusp_in_alpha():
    def problem(alpha):
        return Problem.nonsymmetric("gauss_bernoulli(1/10)", "spherical", alpha=alpha)

    (point,) = phase_diagram(problem, "15:25:2", digits=4).tricritical
    alpha = Fraction(point.parameter.value_text)
    sides = (problem(alpha * (1 + Fraction(side, 200))).thresholds(digits=3) for side in (-1, 1))
    assert [[each.order for each in found if each.order] for found in sides] == [[2, 1], [2]]


@pytest.mark.parametrize(
    ("problem", "values", "words"),
    [
        (twice("bernoulli"), "0.5:0.1:5", "reversed"),
        (twice("bernoulli"), [0.5, 0.1], "increasing"),
        (twice("bernoulli"), [], "two or more"),
        (twice("bernoulli"), "0.1:0.5:1000000", "at most"),
        (twice("bernoulli"), "0.5:1.5:1000", "3/2|1.5"),
        (twice("bernoulli")(0.5), [0.1, 0.2], "nothing depends"),
        (str, [0.1, 0.2], "Problem"),
    ],
)
def test_bad_input(problem, values, words):
    with pytest.raises(InputError, match=words):
        phase_diagram(problem, values)
