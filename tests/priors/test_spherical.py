import pickle

import mpmath
import pytest
import sympy
from flint import arb
from priors.psi_oracle import holds, reference

from hjsym import LimitError, Problem, derive_spherical, prior
from hjsym.numeric.balls import precision
from hjsym.priors.psi import finite_sphere, symbolic

h, t, z, alpha = sympy.symbols("h t z alpha", positive=True)
SPHERE = prior("spherical")


@pytest.fixture(scope="module")
def derived():
    return derive_spherical()


def test_closed_forms(derived):
    assert derived.psi == SPHERE.formula() == h - sympy.log(1 + 2 * h) / 2
    assert derived.threshold == sympy.Rational(1, 2)
    assert derived.conjugate.subs(z, sympy.S.Half) == sympy.log(2) / 2 - sympy.Rational(1, 4)
    assert derived.conjugate.subs(z, 1) == sympy.oo
    assert derived.f.subs({alpha: 1, t: 1}) == sympy.Rational(3, 4) - sympy.log(2)
    assert derived.f.subs({alpha: 5, t: sympy.Rational(2, 5)}) == 0
    assert pickle.loads(pickle.dumps(derived)) == derived


@pytest.mark.parametrize(("ratio", "time"), [("4", "1"), ("2/7", "51/100"), ("1000", "30")])
def test_closed_forms_agree_with_the_solver(derived, ratio, time):
    solution = Problem.nonsymmetric("spherical", "spherical", alpha=ratio).solve(time, digits=30)
    point = {alpha: sympy.Rational(ratio), t: sympy.Rational(time)}
    expected = [derived.f, derived.overlaps[0] * sympy.sqrt(alpha), derived.overlaps[1] / sympy.sqrt(alpha)]
    with mpmath.workdps(40):
        for found, formula in zip([solution.f, *solution.grad], expected, strict=True):
            assert mpmath.almosteq(found, mpmath.mpf(formula.subs(point).evalf(40)), 1e-28)


def test_a_wrong_hamiltonian_stops_the_derivation(monkeypatch):
    monkeypatch.setattr(symbolic, "FIELD", sympy.sqrt(2 * h) * symbolic.U + h * symbolic.X)
    with pytest.raises(ArithmeticError, match="two derivations"):
        derive_spherical()


def test_integral_formula_has_the_value_of_psi():
    text = "mixture(0:1/2, uniform(0, 1):1/4, gaussian(1, 2):1/4)"
    integrand, (y, *_) = prior(text).formula().subs(h, sympy.Rational(1, 10)).args
    with mpmath.workdps(30):
        value = mpmath.quad(sympy.lambdify(y, integrand, "mpmath"), [-9, -3, 0, 3, 10], method="gauss-legendre")
    assert value == pytest.approx(reference(text, "0.1")[2], rel=1e-10)


def test_formula_at_finite_size_has_the_certified_value():
    law = prior("scale(spherical, 2)")
    integrand, (q, *_) = law.formula(size=4).subs(h, sympy.Rational(1, 8)).args
    value = mpmath.quad(sympy.lambdify(q, integrand, "mpmath"), [0, 4, 16, 200])
    assert holds(law.psi("1/8", size=4, digits=10), value)


@pytest.mark.parametrize("field", ["1/100", "1", "50"])
def test_three_dimensions_by_the_langevin_function(field):
    """For n = 3 the sphere's average is sinh(z)/z, and |y| has an elementary density."""
    with mpmath.workdps(30):
        point = mpmath.mpf(field)
        shift = mpmath.sqrt(6 * point)

        def mean(function):
            def integrand(r):
                return r / shift * (mpmath.npdf(r - shift) - mpmath.npdf(r + shift)) * function(shift * r)

            return mpmath.quad(integrand, [0, shift, shift + 4, shift + 13])

        psi = mean(lambda x: mpmath.log(mpmath.sinh(x) / x)) / 3 - point
        slope = mean(lambda x: (mpmath.coth(x) - 1 / x) ** 2)
        assert holds(SPHERE.psi(field, size=3, digits=20), psi)
        assert holds(SPHERE.psi(field, size=3, order=1, digits=20), slope)
        assert holds(SPHERE.mmse(field, size=3, digits=20), 1 - slope)
        assert holds(SPHERE.mutual_information(field, size=3, digits=20), point - psi)


def test_one_dimension_is_a_sign():
    signs = prior("scale(rademacher, 3)")
    assert prior("scale(spherical, 3)").mmse(5, size=1).value_text == signs.mmse(5).value_text
    assert signs.psi(1, size=100) == signs.psi(1)


def test_large_sizes_approach_the_limit_like_one_over_n():
    gaps = [
        size * (SPHERE.psi(1, size=size, digits=35).value - SPHERE.psi(1, digits=35).value) for size in (10**9, 10**18)
    ]
    assert gaps[0] == pytest.approx(gaps[1], rel=1e-8)
    assert gaps[0] > 0.01


def test_formula_stays_short_at_any_size():
    assert len(str(SPHERE.formula(size=10**18))) < 400


def test_extreme_fields_at_finite_size():
    with mpmath.workdps(30):
        assert holds(SPHERE.psi("1e-30", size=5), mpmath.mpf("1e-60"))
        assert holds(SPHERE.mmse("1e18", size=5), mpmath.mpf("4e-19"))  # noise in 4 of the 5 directions
    with pytest.raises(LimitError, match="orders 0 and 1"):
        SPHERE.psi(1, size=5, order=2)


@pytest.mark.parametrize("bits", [4, 12, 60])
@pytest.mark.parametrize("x", [0.01, 70, 5000])
def test_average_by_quadrature_is_a_bessel_function(bits, x):
    with precision(100), mpmath.workdps(40):
        log_f, ratio = finite_sphere._SphereAverage(64, bits)(arb(x))
        assert log_f.contains(arb(mpmath.log(mpmath.hyp0f1(32, mpmath.mpf(x) ** 2 / 4))))
        assert ratio.contains(arb(mpmath.besseli(32, x) / mpmath.besseli(31, x)))
        assert log_f.rad() < 2.0 ** (6 - bits)


@pytest.mark.parametrize(("size", "lam"), [(2, 0.1), (7, 30), (500, 900)])
def test_outer_rule_holds_at_a_few_bits(size, lam):
    with precision(120):
        for rough, fine in zip(
            finite_sphere._means(size, arb(lam), 5), finite_sphere._means(size, arb(lam), 50), strict=True
        ):
            assert rough.is_finite()
            assert rough.contains(fine)
