"""Steps from papers: each is proved or at least has no witness, and each slip in one is refuted."""

import pytest
from claims.papers import MODELS, STEPS, versions

from hjsym import check
from hjsym.claims.question import Statement
from hjsym.claims.refutation import Refutation, SearchBudget
from hjsym.reading import read_claims

CASES = [
    pytest.param(model, *versions(step), id=f"{model}-{k}") for model in STEPS for k, step in enumerate(STEPS[model])
]


@pytest.mark.parametrize(("model", "right", "wrong"), CASES)
def test_a_step_has_no_witness_and_its_slip_has_one(model, right, wrong):
    searches = [Refutation(Statement(*read_claims(text, MODELS[model]), MODELS[model], ())) for text in (right, wrong)]
    assert searches[0].witness(SearchBudget(2e6, 4)) is None and searches[0].tried
    assert searches[1].witness(SearchBudget(3.5e7, 60))


@pytest.mark.parametrize(
    ("model", "step"), [("triangle", 0), ("triangle", 4), ("glass", 2), ("guerra", 2), ("mixed", 1), ("two orders", 1)]
)
def test_a_slip_in_a_sign_or_a_factor_is_mended_in_place(model, step):
    right, wrong = versions(STEPS[model][step])
    verdict = check(right, MODELS[model])
    assert verdict and verdict.claim.endswith(f" = {check(wrong, MODELS[model]).corrected}")
