"""The rules that the solver's speed rests on, against mpmath's quadrature, at tolerances that hide no constant."""

import mpmath
import pytest
from flint import arb

from hjsym import prior
from hjsym.numeric.balls import ball, precision
from hjsym.priors.psi import mellin, trapezoid
from hjsym.priors.psi.zero_free_strips import strip_of
from hjsym.solvers.literal import scalar_psi


def deficit(law, h, order):
    with mpmath.workdps(20):
        return ball(law.moment(2)) * (1 if order else h) - arb(scalar_psi(mpmath.mp, law.pieces, mpmath.mpf(h), order))


@pytest.mark.parametrize("spec", ["rademacher", "discrete(3:1/30, 4:29/30)", "sparse_rademacher(2/5)"])
@pytest.mark.parametrize("h", [0.375, 9])
def test_the_transform_encloses_the_information(spec, h):
    law = prior(spec).law
    with precision(80):
        expected = deficit(law, h, 0)
        for bits in (2, 8, 20, 45):
            found = mellin.information(law, arb(h), arb(2) ** -bits)
            assert found.overlaps(expected) and found.rad() < 2.0**-bits


def test_complex_factors_are_left_to_other_rules():
    with precision(53):
        assert mellin.information(prior("sparse_rademacher(9/10)").law, arb(1), arb(1e-9)) is None


def test_many_atoms_are_summed_by_matrices():
    law = prior("discrete(-1:1/10, -3/5:1/5, -1/10:1/10, 0:1/5, 1/2:3/10, 9/10:1/10)").law
    with precision(80):
        found = trapezoid.quantities(strip_of(law), arb(3), dict.fromkeys((0, 1), arb(1e-12)))
        assert all(found[k].overlaps(deficit(law, 3, k)) and found[k].rad() < 1e-11 for k in (0, 1))
