"""Certified values against quadrature in mpmath, known hard points, and identities that the package does not use."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from math import factorial

import mpmath
import pytest
from flint import ctx
from priors.psi_oracle import holds, number, reference

import hjsym
from hjsym import InputError, LimitError, prior

MIXED = "mixture(0:1/2, uniform(0, 1):1/4, gaussian(1, 1e-4):1/4)"
BELLS = "mixture(gaussian(-1, 1/100):1/3, gaussian(2, 3):2/3)"


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(120):
        yield


def five(text, h, digits):
    law = prior(text)
    psi = [law.psi(h, order=order, digits=digits) for order in range(3)]
    return [law.mutual_information(h, digits=digits), law.mmse(h, digits=digits), *psi]


@pytest.mark.parametrize(
    ("text", "h"),
    [
        ("rademacher", "0.7"),
        ("bernoulli(1e-6)", "12"),
        ("sparse_rademacher(1/20)", "9"),
        ("discrete(1:1/2, 1.000000001:1/4, -1:1/4)", "3"),
        ("gauss_bernoulli(0.1)", "1e4"),
        ("uniform(-1, 2)", "40"),
        (BELLS, "1e9"),
        (MIXED, "30"),
        ("shift(scale(gauss_bernoulli(0.9), 3), 100)", "0.2"),
    ],
)
def test_values_agree_with_quadrature(text, h):
    for found, expected in zip(five(text, h, 14), reference(text, h), strict=True):
        assert holds(found, expected, slack=1e-20)


@pytest.mark.parametrize(
    ("text", "method", "h", "expected"),
    [
        ("rademacher", "mmse", 20, "3.96720715540873166e-10"),
        ("rademacher", "mmse", 100, "3.27680099174732846e-45"),
        ("rademacher", "psi", 5e-9, "2.499999983333333541666662e-17"),
        ("gauss_bernoulli(0.1)", "psi", 5e5, "49998.9865960336937442"),
        ("rademacher", "psi", 0.1, "0.00890931303689037759330054741260416"),
        ("rademacher", "psi", "0.123_456", "0.01326507265815423867583"),
    ],
)
def test_hard_points_have_every_digit(text, method, h, expected):
    digits = len(expected.partition("e")[0].replace(".", "").lstrip("0"))
    found = getattr(prior(text), method)(h, digits=digits)
    assert found.certified
    assert found.value_text == expected


def test_global_precision_is_ignored_and_kept():
    def work(index):
        with pytest.raises(InputError):
            prior("rademacher").psi(-1)
        prior("uniform(0, 1)").floats([1.0 + index])
        return prior("rademacher").psi(1, digits=40).value_text

    before, ctx.prec = ctx.prec, 20
    try:
        with mpmath.workdps(5), ThreadPoolExecutor(2) as pool:
            assert set(pool.map(work, range(6))) == {"0.4999278639331550628164224422108810217986"}
            assert (mpmath.mp.dps, ctx.prec) == (5, 20)
    finally:
        ctx.prec = before


def test_priors_and_results_pickle():
    law = prior("scale(spherical, 2)")
    law.floats([1.0])
    for result in (law, law.psi(1, digits=40), law.conjugate(4), law.psi(1, size=3).value):
        assert pickle.loads(pickle.dumps(result)) == result
    assert pickle.loads(pickle.dumps(law)).is_spherical


@pytest.mark.parametrize("text", ["sparse_rademacher(1e-12)", "gauss_bernoulli(1e-12)", "uniform(-1, 1)"])
def test_tiny_h_is_the_square_of_the_variance(text):
    law = prior(text)
    assert holds(law.psi("1e-30", digits=12), number(law.variance / 10**30) ** 2)


def test_huge_h_follows_the_entropy():
    """For a density, I = its entropy + log(s) − log(2πe)/2 + o(1). An atom of weight w adds −w log w instead."""
    noise = mpmath.log(2e18 / (2 * mpmath.pi * mpmath.e)) / 2
    assert holds(prior("uniform(0, 3)").mutual_information("1e18", digits=8), noise + mpmath.log(3))
    mixed = prior("mixture(-1:1/2, uniform(0, 1):1/4, gaussian(5, 1e-4):1/4)")
    bell = mpmath.log(2e14) / 2
    assert holds(mixed.mutual_information("1e18", digits=6), 1.5 * mpmath.log(2) + (noise + bell) / 4)


def test_mmse_keeps_its_digits_far_below_any_float():
    """MMSE = √(π/4h) e^−h (1 + O(1/h)) for signs."""
    h = mpmath.mpf(10) ** 18
    expected = mpmath.sqrt(mpmath.pi / (4 * h)) * mpmath.exp(-h)
    assert holds(prior("rademacher").mmse("1e18", digits=15), expected, slack=expected / h)


def test_point_mass_is_exact():
    assert list(map(str, five("discrete(3:1)", "1/2", 30))) == ["0", "0", "4.5", "9", "0"]


def test_scale_and_shift():
    law = prior("sparse_rademacher(1/3)")
    moved = law.scaled("-3/2").shifted(2).psi(4, digits=30)
    assert holds(moved, law.psi(9, digits=40).value + 4 * 2**2)


def test_three_hundred_digits_by_two_rules():
    """A Gaussian piece of vanishing variance sends signs through the panels."""
    blurred = prior("mixture(gaussian(-1, 1e-400):1/2, gaussian(1, 1e-400):1/2)").psi("1.3", digits=300)
    assert blurred.certified
    assert blurred.value_text == prior("rademacher").psi("1.3", digits=300).value_text


@pytest.mark.parametrize("text", ["bernoulli(1/3)", "gauss_bernoulli(1/2)", "gaussian(1, 2)"])
def test_high_derivatives_are_differences_of_psi(text):
    law, step = prior(text), Fraction(1, 10**8)
    values = [law.psi(1 + (2 * k - 7) * step, digits=80).value for k in range(8)]
    difference = sum((-1) ** (7 - k) * mpmath.binomial(7, k) * value for k, value in enumerate(values))
    assert holds(law.psi(1, order=7, digits=10), difference / number(2 * step) ** 7, slack=1e-11)


def test_closed_forms_have_very_high_orders():
    assert holds(prior("spherical").psi("0.1", order=60), factorial(59) * (mpmath.mpf(5) / 3) ** 60 / 2)
    assert holds(prior("rademacher").psi(0, order=30), number(prior("rademacher").taylor(30)[30] * factorial(30)))


def test_taylor_coefficients_are_exact():
    assert prior("gaussian").taylor(9)[2:] == [Fraction((-2) ** k, 2 * k) for k in range(2, 10)]
    # Guo, Wu, Shamai and Verdú expand the MMSE in the third and fourth moments of a standardised law.
    law = prior("discrete(-1/2:4/5, 2:1/5)")
    third, fourth = law.moment(3), law.moment(4)
    last = (fourth**2 - 6 * fourth - 12 * third**2 + 15) / 3
    assert law.taylor(4) == [0, 0, 1, (2 * third**2 - 4) / 3, last]


def test_series_of_very_long_numbers_is_refused():
    with pytest.raises(LimitError, match="round them"):
        prior("bernoulli(1e-1000)").taylor(100)


def test_taylor_series_is_the_limit_of_the_derivatives():
    law = prior("uniform(0, 1)")
    assert holds(law.psi("1e-12", order=6, digits=8), number(law.taylor(6)[6] * factorial(6)))
    assert holds(law.psi("1/1000", digits=30), number(sum(c / 1000**k for k, c in enumerate(law.taylor(14)))))


def test_conjugate_at_the_edge_of_its_domain():
    signs, sphere = prior("rademacher"), prior("spherical")
    assert holds(signs.conjugate(1, digits=40), mpmath.log(2))
    assert signs.conjugate(1.2).value == sphere.conjugate(1).value == mpmath.inf
    assert (signs.conjugate_domain, sphere.conjugate_domain) == ((1, True), (1, False))
    assert str(prior("bernoulli(1/2)").conjugate("1/4")) == "0"


@pytest.mark.parametrize("z", ["1e-20", "1/3", "0.99999999999999999999"])
def test_conjugate_of_the_sphere(z):
    point = mpmath.mpf(z)
    assert holds(prior("spherical").conjugate(z, digits=30), -(point + mpmath.log(1 - point)) / 2)


@pytest.mark.parametrize(("text", "h"), [("bernoulli(1/10)", 2), ("gauss_bernoulli(1/5)", 30), ("rademacher", 20)])
def test_conjugate_attains_the_fenchel_equality(text, h):
    law = prior(text)
    z = law.psi(h, order=1, digits=40).value
    assert holds(law.conjugate(z, digits=20), z * h - law.psi(h, digits=40).value)


def test_crowd_of_atoms_is_a_riemann_sum():
    """ψ of 2,000 midpoints differs from the uniform law's by a series in the square of their spacing."""
    coarse, fine = (prior({Fraction(2 * k + 1, 2 * n): Fraction(1, n) for k in range(n)}) for n in (1000, 2000))
    for order in (0, 2):
        extrapolated = (4 * fine.psi(30, order=order).value - coarse.psi(30, order=order).value) / 3
        assert holds(prior("uniform(0, 1)").psi(30, order=order, digits=9), extrapolated)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"h": -1}, InputError, "negative"),
        ({"h": float("nan")}, InputError, "finite"),
        ({"h": "1e999999999"}, LimitError, "out of range"),
        ({"h": [1, 2]}, InputError, "number"),
        ({"h": 1, "digits": 0}, InputError, "digits"),
        ({"h": 1, "digits": 10_000}, LimitError, "3000"),
        ({"h": 1, "order": 1000}, LimitError, "order"),
        ({"h": 1, "size": 2.5}, InputError, "size"),
        ({"h": "1e900", "order": 2}, LimitError, "1e"),
    ],
)
def test_bad_input_is_refused(options, error, words):
    with pytest.raises(error, match=words):
        hjsym.prior("uniform(0, 1)").psi(**options)
