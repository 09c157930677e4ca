"""Steps of the literature are proved in models given by their Hamiltonians, and slips in them are not."""

from contextlib import suppress

import pytest
from calculus.calculus_models import proves
from calculus.wide_claims import FALSE, MODELS, TRUE

import hjsym
from hjsym.calculus.prover import Outside
from hjsym.certificates import find
from hjsym.reading import read_claims


def certified(text, name, quick):
    with suppress(Outside):
        return find(read_claims(text, MODELS[name])[0], MODELS[name], quick=quick)
    return None


def cases(table):
    return [(model, claim) for model, claims in table.items() for claim in claims]


@pytest.mark.parametrize(("model", "claim"), cases(TRUE))
def test_true_claim_is_proved(model, claim):
    assert certified(claim, model, quick=False)


@pytest.mark.parametrize(("model", "claim"), cases(FALSE))
def test_false_or_undefined_claim_is_not(model, claim):
    assert not certified(claim, model, quick=True)


@pytest.mark.parametrize(
    ("model", "expression"),
    [
        ("sk", "diff(<x[k]>, W[i,j])"),
        ("triangle", "sum(E<x[i]*x[j]^2>, i<j)"),
        ("cavity", "diff(E<f(x)>, t)"),
        ("mixed", "diff(Fbar, t) + Fbar@(t=1)"),
        ("process", "<G*(x.x')> + E<G*G'>"),
        ("rank K", "E[Z*Z]"),
        ("symmetric", "E<g(x, X)*|x[i]|*exp(U.x)> + sqrt(E<|x|^2>)"),
    ],
)
def test_a_normal_form_reads_back_in(model, expression):
    assert proves(f"{expression} = {hjsym.derive(expression, MODELS[model])}", MODELS[model])
