"""Claims at the edges of the rules: at special points, on odd domains, and with sums that hold one index fixed."""

import pytest

from hjsym import Model, check


def observed(snr="s", **more):
    return Model.declare(**{"signals": {"x": "N"}, "channels": [{"observes": "x", "snr": snr, "noise": "U"}]} | more)


MODELS = {
    "plain": observed(),
    "falling": observed("1 - s"),
    "under a root": observed("sqrt(1 - s)"),
    "rising to a pole": observed("s/(1 - s)"),
    "signs": observed(assume=["1 = x[i]^2"]),
    "box": observed(assume=["-K <= x[i] <= K"]),
    "mismatched": Model.declare(
        signals={"x": "N"}, noise={"U": ["N"]}, hamiltonian="sqrt(a)*(sqrt(s)*X + U).x - a*|x|^2/2"
    ),
    "glass": Model.declare(
        signals={"x": "N"},
        noise={"J": ["N", "N"]},
        planted=False,
        hamiltonian="b*sum(J[i,j]*x[i]*x[j], i<j)",
        prior={"x": "rademacher"},
    ),
}


@pytest.mark.parametrize(
    ("model", "right", "wrong"),
    [
        ("plain", "mmse(x)@(s=0) = E[|X|^2] - |E[X]|^2", "mmse(x)@(s=1) = E[|X|^2] - |E[X]|^2"),
        ("plain", "E<(x.X)*(x.x')>@(s=0) = E[X].E[X*X].E[X]", "E<(x.X)*(x.x')>@(s=0) = |E[X]|^4"),
        ("plain", "integral(1/(1 + u), u, 0, s) = log(1 + s)", "integral(1/(1 + u), u, 1, s) = log(1 + s)"),
        ("plain", "integral(exp(u), u, 0, s) = exp(s) - 1", "integral(exp(u), u, 0, s) = exp(s)"),
        ("plain", "integral(abs(u), u, 0, s) = s^2/2", "integral(abs(u), u, 0, -s) = s^2/2"),
        ("falling", "s < 1", "s < 1/2"),
        ("under a root", "Fbar@(s=1) = 0", "Fbar@(s=0) = 0"),
        ("rising to a pole", "Fbar@(s=0) = 0", "Fbar@(s=1/2) = 0"),
        ("signs", "x[i] <= 1", "x[i] <= 1/2"),
        ("signs", "<x[i]> >= -1", "<x[i]> >= 0"),
        ("box", "|x|^2 <= K^2*N", "|x|^2 <= K*N"),
        ("mismatched", "E<x.X>@(a=s) = E<x.x'>@(a=s)", "E<x.X>@(a=1) = E<x.x'>@(a=1)"),
    ],
)
def test_a_claim_is_proved_and_its_neighbour_refuted(model, right, wrong):
    assert [check(claim, MODELS[model]).verdict for claim in (right, wrong)] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        ("plain", "1/(N + 1) = 1/N + O(1/N^{})"),
        ("signs", "E<x.x'>/N^3 = O(1/N^{})"),
        ("box", "E<x.x'>/N^3 = O(1/N^{})"),
        ("glass", "E<(x.x')^2>/N^3 = E[<x[1]*x[2]>^2]/N + O(1/N^{})"),
    ],
)
def test_a_remainder_is_proved_to_its_order_and_no_further(model, claim):
    assert [bool(check(claim.format(order), MODELS[model])) for order in (2, 3)] == [True, False]


def test_an_integral_does_not_cross_a_gap_in_the_domain():
    """The integral is sin s − s cos s, which is negative just past 2π, where sin s > 0 again."""
    assert not check("integral(s*sin(s), s, 0, s) >= 0", observed("sin(s)"))
