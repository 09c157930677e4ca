"""The fast path is held to the slow one, and the proved float64 functions to Arb."""

from unittest import mock

import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

import hjsym
from hjsym.numeric import proved_floats
from hjsym.numeric.balls import precision

PRIORS = st.sampled_from(
    ["rademacher", "spherical", "bernoulli(1/5)", "sparse_rademacher(1/20)", "gauss_bernoulli(1/10)", "gaussian(1, 2)"]
)
UNIT = 2.0**-53


def forbidden(*arguments):
    raise AssertionError("a float64 bound was used")


def without_shortcuts(compute):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HJSYM_FLOAT_SHORTCUTS", "0")
        for name in ("_twice_artanh", "_exponentials"):
            patch.setattr(proved_floats, name, forbidden)
        with mock.patch("hjsym.priors.psi.trapezoid.quantities", forbidden):
            return compute()


def agree(fast, slow):
    return fast.certified and slow.certified and fast.lower <= slow.upper and slow.lower <= fast.upper


@settings(max_examples=12)
@given(
    st.tuples(PRIORS, PRIORS),
    st.sampled_from(["p1*p2", "p1^2*p2", "p1*p2 + p2^2"]),
    st.fractions("1/10", 40, max_denominator=10),
    st.tuples(*[st.sampled_from([0, "1/100", 1])] * 2),
)
def test_values_agree_with_and_without_float_shortcuts(priors, hamiltonian, t, h):
    def solve():
        return hjsym.Problem.of(priors, hamiltonian=hamiltonian).solve(t, h, digits=10)

    assert agree(solve(), without_shortcuts(solve))


def test_thresholds_agree_with_and_without_float_shortcuts():
    def thresholds():
        return list(hjsym.Problem.of(["rademacher"], hamiltonian="p1^3").thresholds(digits=6))

    pairs = list(zip(thresholds(), without_shortcuts(thresholds), strict=True))
    assert len(pairs) == 2 and all(agree(fast, slow) for fast, slow in pairs)


def errors(function, exact, points):
    with precision(120):
        truths = [exact(arb(x)) for x in points]
        found = np.array([float(abs(truth - y)) for truth, y in zip(truths, function(points), strict=True)])
        return found, np.array([abs(float(truth)) for truth in truths])


def test_exp_and_log_are_within_the_errors_of_their_lemma():
    random = np.random.default_rng(1)
    error, size = errors(proved_floats.decay, lambda x: (-x).exp(), random.uniform(0, 300, 3000))
    assert (error <= proved_floats.DECAY_ERROR * size).all()
    points = np.exp(np.concatenate([random.uniform(-600, 600, 1000), random.uniform(-2, 2, 2000)]))
    error, size = errors(proved_floats.log, arb.log, points)
    assert (error <= UNIT * (10 + 4 * size)).all()
    error, size = errors(proved_floats.log1p, arb.log1p, points)
    assert (error <= 60 * UNIT * size).all()
