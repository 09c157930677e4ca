from fractions import Fraction
from random import Random

import numpy as np
import pytest

from hjsym import InputError, LimitError, prior

CROWD = {Fraction(k, 10**5): Fraction(1, 300) for k in Random(0).sample(range(10**5), 300)}


@pytest.mark.parametrize(
    ("source", "most"),
    [
        ("rademacher", 60),
        ("gaussian(1, 2)", 1e18),
        ("bernoulli(1e-12)", 200),
        ("gauss_bernoulli(0.1)", 1e18),
        ("uniform(-1, 2)", 1e6),
        ("discrete(1:1/5, 1.00002:3/5, 2:1/5)", 1e4),
        ("mixture(gaussian(-1, 1/100):1/3, gaussian(2, 3):2/3)", 50),
        ("mixture(1:1/5, 1.00002:3/5, gaussian(0, 1/100):1/5)", 500),
        ("mixture(0:1/2, uniform(0, 1):1/2)", 3000),
        (CROWD, 5),
    ],
    ids=lambda value: str(value)[:20],
)
def test_floats_have_thirteen_digits(source, most):
    law, h = prior(source), np.array([1e-30, 0.013, most / 7, most])
    found = np.array([*law.floats(h, [0, 1, 2]), law.mmse_floats(h), law.information_floats(h)])
    for point, column in zip(h, found.T, strict=True):
        expected = [*(law.psi(point, order=k) for k in range(3)), law.mmse(point), law.mutual_information(point)]
        np.testing.assert_allclose(column, list(map(float, expected)), rtol=1e-13)


def test_third_and_fourth_derivatives():
    law = prior("sparse_rademacher(1/10)")
    expected = [float(law.psi(3, order=order)) for order in (3, 4)]
    np.testing.assert_allclose(law.floats(3.0, [3, 4]), expected, rtol=1e-11)


def test_shapes_are_kept_and_zero_is_exact():
    law = prior("bernoulli(1/2)")
    assert law.floats(np.zeros((2, 3)))[0].tolist() == [[0, 0, 0]] * 2
    assert law.floats([])[0].shape == (0,)


@pytest.mark.parametrize("h", [[1, -1], [np.nan], [np.inf], "one", [1j], [[1], [1, 2]]])
def test_bad_points_are_refused(h):
    with pytest.raises(InputError, match="0 or more"):
        prior("rademacher").floats(h)


def test_priors_past_float64_are_refused():
    with pytest.raises(LimitError, match="use digits"):
        prior("scale(rademacher, 1e200)").floats([1.0])
