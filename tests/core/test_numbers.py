"""Typed numbers in, and enclosures out."""

import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from hjsym import Enclosure, InputError, LimitError
from hjsym.numeric.balls import ball, precision
from hjsym.numeric.exact import exact, spell, whole


@pytest.mark.parametrize(
    "tenth", ["0.1", "1/10", "1e-1", " .1 ", "1 ⁄ 10", "0.1_0", 0.1, np.float64(0.1), sympy.Rational(1, 10)]
)
def test_every_spelling_of_a_tenth_is_one_rational(tenth):
    assert exact(tenth, name="t") == Fraction(1, 10)


@pytest.mark.parametrize(
    "value", ["", "nan", "inf", "1/0", "1,5", "2+2", None, True, 1j, [1], float("nan"), mpmath.inf]
)
def test_what_is_no_number_is_refused(value):
    with pytest.raises(InputError, match="t="):
        exact(value, name="t")


@pytest.mark.parametrize("value", ["1e999999999", "1e-1001", "9" * 5000, 10**5000], ids=range(4))
def test_huge_number_is_refused(value):
    with pytest.raises(LimitError):
        exact(value, name="t")


@pytest.mark.parametrize("value", [0, 11, "2.5"])
def test_count_out_of_range_is_refused(value):
    with pytest.raises(InputError, match="from 1 to 10"):
        whole(value, name="n", most=10)


@given(st.fractions(), st.integers(-40, 40))
def test_spelling_reads_back(number, exponent):
    number *= Fraction(10) ** exponent
    assert exact(spell(number), name="t") == number


def as_fraction(number):
    sign, mantissa, exponent, _ = number._mpf_
    return (-1) ** sign * int(mantissa) * Fraction(2) ** int(exponent)


@settings(max_examples=300)
@given(st.fractions(max_denominator=10**6), st.integers(-70, 70), st.integers(0, 45), st.integers(1, 30))
def test_enclosure_holds_the_whole_ball(middle, exponent, known, digits):
    middle *= Fraction(10) ** exponent
    radius = abs(middle) / 10**known
    with precision(300):
        enclosure = Enclosure.of(ball(middle) + arb(0, ball(radius)), digits)
    printed, bound = Fraction(enclosure.value_text), Fraction(enclosure.radius_text)
    assert abs(printed - middle) + radius <= bound
    assert as_fraction(enclosure.lower) <= middle - radius and middle + radius <= as_fraction(enclosure.upper)
    if enclosure.certified:
        assert bound <= (abs(printed) * 10 if printed else 1) / Fraction(10**digits)
    else:
        assert known < digits + 2


def test_result_keeps_its_digits_whatever_the_global_precision():
    with precision(200):
        third = Enclosure.of(arb(1) / 3, 40).value
    with mpmath.workdps(5):
        assert str(pickle.loads(pickle.dumps(third))) == "0." + "3" * 40
        assert f"{third:.30f}" == "0." + "3" * 30
    assert isinstance(third, mpmath.mpf)


def test_precision_is_put_back_after_an_error():
    before = ctx.prec
    with pytest.raises(ZeroDivisionError), precision(999):
        Fraction(1, 0)
    assert ctx.prec == before
