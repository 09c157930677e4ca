"""Problems whose answers are known from scalar ones, and a comparison with a decimal."""

from fractions import Fraction

import numpy as np

from hjsym import Problem

TURN = np.array([[3, 4], [-4, 3]]) / Fraction(5)


def symmetric(prior):
    return Problem.of([prior], model="symmetric")


def holds(enclosure, text, slack):
    return abs(Fraction(enclosure.value_text) - Fraction(text)) <= Fraction(enclosure.radius_text) + slack


def turned_signs(p, q):
    """Two sparse signs in turned coordinates, where nothing shows that they are independent."""
    laws = [{-1: chance / 2, 0: 1 - chance, 1: chance / 2} for chance in map(Fraction, (p, q))]
    return {tuple(TURN @ [a, b]): u * v for a, u in laws[0].items() for b, v in laws[1].items()}
