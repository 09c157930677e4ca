"""exp and log in float64 with a proved error. numpy promises none, so these use + − × ÷ alone (Lemma P8.1)."""

from fractions import Fraction
from functools import cache
from math import factorial, inf, nextafter

import numpy as np
from flint import arb

from hjsym.numeric.arrays import Floats
from hjsym.numeric.balls import precision

DEEPEST = 300  # `decay` goes no lower than exp(−DEEPEST)
DECAY_ERROR = 3e-12

_STEPS = 16  # entries of the table of exponentials in each unit of the exponent
_EXP_SERIES = tuple(1 / (factorial(k) * _STEPS**k) for k in range(5, 0, -1))
_ARTANH_SERIES = tuple(2 / k for k in range(21, 0, -2))
_LOG_2, _ROOT_HALF = 0.6931471805599453, 0.7071067811865476
_LOG_2_HEAD, _LOG_2_TAIL = 0.693147180369123816490, 1.90821492927058770002e-10  # the head has 32 bits
_LONG_EXP_SERIES = tuple(1 / factorial(k) for k in range(14))
_NEAR_ONE = 0.4  # up to here x/(2 + x) is within the range of the series of artanh


def decay(x: Floats) -> Floats:
    """exp(−min(x, DEEPEST)) for x ≥ 0, with a relative error below DECAY_ERROR."""
    rest = np.minimum(x, DEEPEST) * _STEPS
    whole = np.rint(rest)
    np.subtract(whole, rest, out=rest)
    result: Floats = rest * _EXP_SERIES[0]
    for coefficient in _EXP_SERIES[1:]:
        result += coefficient
        result *= rest
    result += 1
    result *= _exponentials().take(whole.astype(np.intp))
    return result


def decay_below(x: Floats) -> Floats:
    """A lower bound of exp(−x), for x ≥ 0."""
    return np.where(x < DEEPEST, decay(np.fmin(x, DEEPEST)) * (1 - 2 * DECAY_ERROR), 0)


@cache
def _exponentials() -> Floats:
    with precision(64):
        ratio = float(arb(-1 / _STEPS).exp())
    return np.cumprod(np.r_[1.0, np.full(_STEPS * DEEPEST, ratio)], dtype=np.float64)


def exp(x: Floats) -> Floats:
    """exp x for |x| ≤ 700, within 60·2⁻⁵³ of itself. It takes three times as long as `decay`."""
    power = np.rint(x / _LOG_2)
    rest = (x - power * _LOG_2_HEAD) - power * _LOG_2_TAIL
    series = np.polynomial.polynomial.polyval(rest, _LONG_EXP_SERIES)
    result: Floats = np.ldexp(series, power.astype(int))
    return result


def log(x: Floats) -> Floats:
    """log x for x > 0, within 2⁻⁵³ (10 + 4 |log x|)."""
    mantissa, exponent = np.frexp(x)
    return _twice_artanh((mantissa - _ROOT_HALF) / (mantissa + _ROOT_HALF)) + (exponent - 0.5) * _LOG_2


def log1p(x: Floats) -> Floats:
    """log(1 + x) for x ≥ 0, within 60·2⁻⁵³ of itself."""
    mantissa, exponent = np.frexp(1 + x)
    is_small = x < _NEAR_ONE
    ratio = np.where(is_small, x / (2 + x), (mantissa - _ROOT_HALF) / (mantissa + _ROOT_HALF))
    return _twice_artanh(ratio) + np.where(is_small, 0, (exponent - 0.5) * _LOG_2)


def _twice_artanh(a: Floats) -> Floats:
    """log((1 + a)/(1 − a)), for |a| < 0.172."""
    square = a * a
    series: Floats = square * _ARTANH_SERIES[0]
    for coefficient in _ARTANH_SERIES[1:-1]:
        series += coefficient
        series *= square
    series += _ARTANH_SERIES[-1]
    return series * a


def float_ends(value: arb) -> tuple[float, float]:
    """Floats on either side of a ball."""
    if not value.is_finite():
        return -inf, inf
    with precision(53):
        return nextafter(float(value.lower()), -inf), nextafter(float(value.upper()), inf)


def rounded_off(number: Fraction) -> float:
    """What `float` leaves out of a number."""
    (top, bottom), (near_top, near_bottom) = number.as_integer_ratio(), float(number).as_integer_ratio()
    return (top * near_bottom - near_top * bottom) / (bottom * near_bottom)
