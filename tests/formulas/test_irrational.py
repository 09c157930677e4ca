"""Irrational numbers in t, h and priors keep values certified."""

import pickle
from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import arb

from hjsym import InputError, Problem, Solution, prior
from hjsym.numeric.balls import precision
from hjsym.priors.scalar import Prior

SPHERES = Problem.nonsymmetric("spherical", "spherical")
P_STAR = "1/2 - 1/sqrt(12)"


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(130):
        yield


def holds(enclosure, value):
    return enclosure.certified and enclosure.lower <= value <= enclosure.upper


def decimal(formula):
    return str(sympy.N(formula, 90))


def test_an_irrational_time_against_the_closed_form():
    solution, t = SPHERES.solve("5*sqrt(3)/4", digits=100), 5 * mpmath.sqrt(3) / 4
    assert holds(solution.enclosure, t - 1 / (4 * t) - mpmath.log(2 * t)) and solution.details.is_complete
    assert holds(solution.details.grad[0], 1 - 1 / (2 * t))
    assert holds(solution.details.mmse, 1 - (1 - 1 / (2 * t)) ** 2)
    assert solution.t == 5 * sympy.sqrt(3) / 4 and Solution.load(solution.record()) == solution
    assert SPHERES.solve(5 * sympy.sqrt(3) / 4, digits=100) == solution


def test_a_time_just_past_the_threshold_keeps_its_digits_and_one_before_it_is_zero():
    gap = mpmath.sqrt(2) / 10**40
    assert holds(SPHERES.solve("1/2 + sqrt(2)/10^40").enclosure, 4 * gap**3 / 3)
    below = SPHERES.solve("1/2 - sqrt(2)/10^40")
    assert (below.f, below.radius) == (0, 0)


@pytest.mark.parametrize(
    ("template", "numbers"),
    [
        ("bernoulli({})", [P_STAR]),
        ("discrete({}:1/6, 0:2/3, {}:1/6)", ["-sqrt(3)", "sqrt(3)"]),
        ("discrete(-1:1/3, {}:2/3)", ["sqrt(2)"]),
        ("sparse_rademacher({})", ["1/pi"]),
        ("mixture(gaussian(0, {}):1/2, {}:1/2)", ["sqrt(2)", "log(3)"]),
    ],
)
def test_irrational_priors_agree_with_long_decimals(template, numbers):
    exact, rounded = template.format(*numbers), template.format(*map(decimal, numbers))
    found = Problem.nonsymmetric(exact, "rademacher", alpha=2).solve(3, ("sqrt(2)/9", 0), digits=16)
    expected = Problem.nonsymmetric(rounded, "rademacher", alpha=2).solve(3, (decimal("sqrt(2)/9"), 0), digits=24)
    assert holds(found.enclosure, expected.f) and holds(found.details.mmse, expected.mmse)
    assert all(map(holds, found.details.grad, expected.grad))
    assert holds(found.details.mutual_information, expected.mutual_information)
    assert holds(prior(exact).mmse("pi"), prior(rounded).mmse(decimal("pi"), digits=24).value)
    assert float(Problem.nonsymmetric(exact, "rademacher", alpha=2).sweep(3, ("sqrt(2)/9", 0)).f) == pytest.approx(
        found.f
    )
    assert pickle.loads(pickle.dumps(prior(exact))) == prior(exact) == prior(str(prior(exact)))


@pytest.mark.parametrize("text", [f"bernoulli({P_STAR})", "sparse_rademacher(1/pi)"])
def test_the_bound_on_a_rounded_prior_holds_and_a_coarse_one_fails_it(text):
    exact = prior(text).exact
    for bits in (12, 40):
        with precision(200):
            bound = exact._slope_error(exact.near(bits), bits, arb(10))
            for h in map(arb, ("1e-9", "0.3", "10")):
                ratio = prior(text).balls(h, [1])[0] / Prior(exact.near(bits)).balls(h, [1])[0]
                assert 0 < abs(ratio - 1) < bound


def test_a_tiny_mmse_of_an_irrational_prior_keeps_its_digits():
    found = Problem.of(["sparse_rademacher(1/pi)"], model="symmetric").solve(1000)
    expected = Problem.of([f"sparse_rademacher({decimal('1/pi')})"], model="symmetric").solve(1000, digits=20)
    assert holds(found.details.mmse, expected.mmse) and expected.mmse < 1e-65


def test_unit_variance_only_changes_the_units_of_the_thresholds():
    unit = prior("unit(sparse_rademacher(1/20))")
    assert unit.variance == 1 and unit.moment(4) == 20 and unit == prior("scale(sparse_rademacher(1/20), sqrt(20))")
    found = Problem.nonsymmetric(unit, unit).thresholds(digits=12)
    assert found.complete and found[2].t == 0.5 and float(found[1].t) == pytest.approx(149.46186018190157 / 400, 1e-11)
    assert prior("unit(gaussian(0, 3))") == prior("gaussian")


def test_thresholds_of_other_irrational_priors_are_not_called_certified():
    found = Problem.of(["sparse_rademacher(1/pi)"] * 2).thresholds()
    assert float(found[0].t) == pytest.approx(float(mpmath.pi**2 / 2)) and not found.complete
    assert not any(each.certified for each in found)


def test_where_maximisers_need_not_grow_only_f_is_certified():
    solution = Problem.of(psi="max(h1, h2)", hamiltonian="p1*p2").solve("sqrt(2)")
    assert holds(solution.enclosure, mpmath.sqrt(2) / 4) and not solution.details.is_complete
    assert solution.details.grad[0].radius_text == "inf"


def test_an_irrational_time_for_a_prior_on_vectors():
    solution = Problem.of(["gaussian([[1,0],[0,1]])"] * 2).solve("sqrt(2)")
    assert holds(solution.enclosure, 2 * (mpmath.sqrt(2) - 1 / mpmath.sqrt(32) - mpmath.log(8) / 2))
    with pytest.raises(InputError, match="irrational"):
        Problem.of(["product(gaussian)", "unit(bernoulli(1/3))"])


@pytest.mark.parametrize(("text", "value"), [("sqrt(2)^2", 2), ("(1+√2)*(√2-1)", 1), ("1-2^-2", 0.75), ("log(1)", 0)])
def test_a_formula_with_a_rational_value_is_rational(text, value):
    t = SPHERES.solve(text).t
    assert isinstance(t, Fraction) and t == value


@pytest.mark.parametrize(
    "text", ["sqrt(-1)", "1-sqrt(2)", "1/(sqrt(2)^2-2)", "log(0)", "exp(exp(exp(9)))", "1.5.2*2", "rho", "2e", "0x10"]
)
def test_what_is_no_time_is_refused(text):
    with pytest.raises(InputError):
        SPHERES.solve(text)
