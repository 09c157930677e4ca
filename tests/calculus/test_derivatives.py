"""Derivatives of every order, against Taylor series, known counts and the kernel."""

from collections import Counter
from fractions import Fraction
from math import factorial, prod

import pytest
import sympy
from calculus.calculus_models import MODELS, proves
from flint import fmpq, fmpq_poly

import hjsym
from hjsym.calculus.derivation import Derivation
from hjsym.calculus.moments import Moment
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_expression

ORDER = 8
SKEWED = {-1: Fraction(1, 2), 0: Fraction(1, 6), 2: Fraction(1, 3)}
BERNOULLI = {0: Fraction(3, 4), 1: Fraction(1, 4)}


def moments(atoms):
    return [sum(weight * value**k for value, weight in atoms.items()) for k in range(2 * ORDER + 1)]


def taylor(raw):
    """The derivatives at 0 of ψ = E[L log L], where L = Σ sᵏ Heₖ(Z) E[Xᵏ]/k! and s² = 2h."""
    hermite = [fmpq_poly([1]), fmpq_poly([0, 1])]
    for k in range(1, len(raw)):
        hermite.append(hermite[1] * hermite[k] - k * hermite[k - 1])
    likelihood = [hermite[k] * fmpq(m.numerator, m.denominator) / factorial(k) for k, m in enumerate(raw)]
    log = [fmpq_poly()]
    for n in range(1, len(raw)):
        log.append(likelihood[n] - sum((k * log[k] * likelihood[n - k] for k in range(n)), fmpq_poly()) / n)

    def derivative(order):
        term = sum((log[k] * likelihood[2 * order - k] for k in range(2 * order + 1)), fmpq_poly())
        mean = sum(c * prod(range(1, k, 2)) for k, c in enumerate(term.coeffs()) if k % 2 == 0)
        return Fraction(str(mean * 2**order * factorial(order)))

    return [derivative(order) for order in range(ORDER + 1)]


def degrees(node, power=1):
    if isinstance(node, tree.Name):
        return Counter({(node.name, node.primes): power})
    if isinstance(node, tree.Pow):
        return degrees(node.base, power * int(node.exponent.value))
    return sum((degrees(child, power) for child in tree.children(node)), Counter())


def without_information(node, raw):
    """A product of brackets in dimension 1 at zero snr, where replicas are independent draws of the prior."""
    if isinstance(node, tree.Bracket):
        return prod(raw[signal][degree] for (signal, _), degree in degrees(node).items())
    if isinstance(node, tree.Pow):
        return without_information(node.base, raw) ** int(node.exponent.value)
    return prod(without_information(child, raw) for child in tree.children(node))


def at_origin(expression, raw):
    total = 0
    for term in sympy.Add.make_args(expression):
        (moment,) = term.atoms(Moment)
        total += Fraction(str(term.as_coeff_Mul()[0])) * without_information(parse_expression(str(moment)), raw)
    return total


def test_the_series_is_that_of_the_gaussian_closed_form():
    h = sympy.Symbol("h")
    gaussian = [Fraction(prod(range(1, k, 2)) * (1 - k % 2)) for k in range(2 * ORDER + 1)]
    psi = h - sympy.log(1 + 2 * h) / 2
    assert taylor(gaussian) == [psi.diff(h, order).subs(h, 0) for order in range(ORDER + 1)]


@pytest.mark.parametrize(("order", "count"), list(enumerate([1, 3, 8, 23, 66, 212, 686, 2389], 1)))
def test_orders_one_to_eight_match_the_taylor_series(order, count):
    result = hjsym.derive(f"diff(Fbar, h1, {order})")
    assert len(sympy.Add.make_args(result)) == count
    assert at_origin(result, {"x": moments(SKEWED)}) == taylor(moments(SKEWED))[order]


@pytest.mark.parametrize("order", [2, 5])
def test_a_derivative_in_t_sees_the_product_of_the_signals(order):
    raw = {"x": moments(SKEWED), "y": moments(BERNOULLI)}
    expected = taylor([a * b for a, b in zip(raw["x"], raw["y"], strict=True)])[order]
    assert at_origin(hjsym.derive(f"diff(Fbar, t, {order})"), raw) == expected


@pytest.mark.parametrize(("order", "count"), list(enumerate([1, 2, 5, 11, 34, 87, 279], 2)))
def test_centred_replicas_are_far_fewer(order, count):
    assert len(sympy.Add.make_args(hjsym.derive(f"diff(Fbar, h1, {order})", form="centred"))) == count


@pytest.mark.parametrize(
    ("model", "expression"),
    [
        ("nonsymmetric", "diff(Fbar, h1, 6)"),
        ("nonsymmetric", "diff(Fbar, t, h1, h2, t)"),
        ("nonsymmetric", "t^2*diff(Fbar, t, 3)/(1 + t)"),
        ("nonsymmetric", "diff(diff(E[F], h2, h1), h1)*u"),
        ("symmetric", "diff(Fbar, t, h, h, h)"),
        ("tensor3", "diff(Fbar, t, h1, h3)"),
        ("adaptive", "diff(Fbar, t, lambda, t)"),
        ("path", "diff(Fbar, S, I, S)"),
        ("twice", "diff(Fbar, a, b, a)"),
        ("chained", "diff(Fbar, t, h, h)"),
    ],
)
def test_listed_terms_are_those_that_the_kernel_derives(model, expression):
    derivation = Derivation(expression, MODELS[model], ["u"])
    assert derivation.listed
    assert sum(map(len, derivation.terms().values())) == len(derivation.result)
    assert proves(f"{expression} = {derivation.written(derivation.terms())}", model)


@pytest.mark.parametrize(
    ("model", "expression"),
    [
        ("nonsymmetric", "diff(Fbar, h1, h2, h1, h2)"),
        ("nonsymmetric", "diff(Fbar, t, h1, h1)"),
        ("path", "diff(Fbar, I, 3)"),
        ("twice", "diff(Fbar, b, 4)"),
    ],
)
def test_centring_a_list_agrees_with_taylor_s_formula(model, expression):
    derivation = Derivation(expression, MODELS[model], ())
    assert derivation.written(derivation.centred_terms()) == derivation.to_text(derivation.result, centred=True)
