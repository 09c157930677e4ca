"""The certified search against the sup–inf in mpmath, with which it shares neither search nor quadrature."""

import mpmath
import pytest

from hjsym import InputError, Problem


@pytest.mark.parametrize(
    ("problem", "t", "h", "digits"),
    [
        ({"priors": ["rademacher", "spherical"], "alpha": 2}, 1, ("1/10", "1/5"), 25),
        ({"priors": ["sparse_rademacher(1/20)"] * 2}, 150, None, 10),
        ({"priors": ["sparse_rademacher(1/20)"] * 2}, 149, None, 10),
        ({"priors": ["gauss_bernoulli(1/5)"], "hamiltonian": "p1^2"}, 9, 0, 10),
        ({"priors": ["uniform(0,1)"], "hamiltonian": "p1^3"}, 9, 1, 8),
        ({"priors": ["spherical"] * 2}, "0.500000000000000000000000000001", None, 12),
        ({"priors": ["spherical"] * 2}, "1/2", None, 12),
        ({"priors": ["spherical"] * 2}, "1/2", ("1e-30", 0), 12),
        ({"priors": ["spherical"] * 2, "hamiltonian": "p1*p2 + p1^2"}, 1, (0, 1), 10),
        ({"psi": "sqrt(1 + h1^2) + h2"}, 1, (1, 1), 30),
    ],
)
def test_the_two_methods_agree(problem, t, h, digits):
    first, second = (Problem.of(**problem).solve(t, h, digits=digits, method=method) for method in ("arb", "mpmath"))
    assert first.certified and not second.certified and second.radius == mpmath.inf
    with mpmath.workdps(60):
        for one, other in zip((first.f, *first.grad), (second.f, *second.grad), strict=True):
            assert abs(one - other) <= one * mpmath.mpf(10) ** (1 - digits)


def test_a_maximum_on_a_kink_is_refused():
    with pytest.raises(InputError, match="kink"):
        Problem.of(psi="max(h1, h2)").solve(1, method="mpmath")


def test_the_command_says_that_nothing_is_certified(cli):
    run = cli("hopf", "--prior", "spherical", "--prior", "spherical", "--t", "1/4", "--method", "mpmath", "--json")
    assert (run.status, run.json["f"], run.json["certified"]) == (0, "0", False)
    assert run.json["notes"][0].startswith("not certified")


def test_a_prior_with_atoms_just_above_its_threshold():
    """f = 4ε³/3 to first order in ε = t − 1/2."""
    solution = Problem.of(["rademacher"] * 2).solve("0.50000000000000000001", method="mpmath")
    assert float(solution) == pytest.approx(4e-60 / 3, rel=1e-14, abs=0)
