"""The calculus against quadrature, which uses neither integration by parts nor the Nishimori identity."""

import numpy as np
from claims.generated import some_expression, some_model, some_system
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from hjsym import LimitError
from hjsym.calculus.forms import Calculus
from hjsym.calculus.prover import Outside, Prover
from hjsym.claims.question import Statement
from hjsym.claims.refutation import GLANCE, Refutation
from hjsym.evaluator.array_arithmetic import Balls, Floats
from hjsym.evaluator.comparison import Comparison, Sides
from hjsym.model.shapes import resolve
from hjsym.syntax.parser import parse_claims, parse_expression


def with_normal_form(random):
    model = some_model(random)
    text = some_expression(random, model)
    calculus = Calculus(model)
    try:
        form = calculus.normal_form(resolve(parse_expression(text), model))
        if len(form) > 150:
            reject()
        (claim,) = parse_claims(f"{text} = {calculus.to_text(form)}", functions=model.functions)
    except (Outside, LimitError):
        reject()
    comparison = Comparison(claim, model)
    return claim, comparison, some_system(random, comparison) or reject()


def evaluated(comparison, system, arithmetic, digits):
    try:
        return Sides(comparison, system, arithmetic, digits)
    except LimitError:
        reject()


@settings(max_examples=60)
@given(st.randoms(use_true_random=False))
def test_an_expression_equals_its_normal_form(random):
    claim, comparison, system = with_normal_form(random)
    sides = evaluated(comparison, system, Floats(2e8), 12)
    assert np.all(sides.excess() <= 1e-8 * (1 + sides.size()))
    assert Prover(system.model).proves(claim)


@settings(max_examples=20)
@given(st.randoms(use_true_random=False), st.sampled_from([-3, 0, 6]))
def test_enclosures_of_equal_sides_overlap_however_coarse_the_rule(random, digits):
    _, comparison, system = with_normal_form(random)
    assert not any(excess > 0 for excess in evaluated(comparison, system, Balls(2e8), digits).excess().flat)


SHAPES = [
    "E<({a})^2> >= 0",
    "E<({a})^2*{b}> >= 0",
    "E<abs({a})> >= E<{a}>",
    "abs(E<{a}>) >= E<{a}>",
    "abs({a})*{b} >= {a}*{b}",
    "E<({a})^2 + ({b})^2> >= 0",
    "E<{a}> = E<{b}>",
    "<{a}> = <{b}>",
    "abs(E<{a}>) = E<{a}>",
    "sqrt((E<{a}>)^2) = abs(E<{b}>)",
    "E<({a})*({a})> >= 0",
    "E<abs({a})>*{b} >= abs(E<{a}>)*{b}",
    "E[abs(<{a}>)] <= sqrt(E[<{a}>^2])",
    "E[<{a}>*<{a}>*{b}] >= 0",
]


@settings(max_examples=20)
@given(st.randoms(use_true_random=False), st.sampled_from(SHAPES))
def test_what_the_kernel_proves_has_no_witness(random, template):
    model = some_model(random)
    text = template.format(a=some_expression(random, model, (0, 1)), b=some_expression(random, model, (0, 1)))
    (claim,) = parse_claims(text, functions=model.functions)
    try:
        is_proved = Prover(model).proves(claim)
    except (Outside, LimitError):
        reject()
    assert not (is_proved and Refutation(Statement(claim, model, ())).witness(GLANCE))
