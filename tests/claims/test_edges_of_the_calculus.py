"""Claims at the edges of the rules: at special points, on odd domains, and with sums that hold one index fixed."""

import pytest

from hjsym import InputError, Model, check, derive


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
    "fields": Model.declare(
        signals={"x": "N"}, noise={"U": ["N"], "z": [1]}, planted=False, hamiltonian="a*U.x + b*z*sum(x[i], i)"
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
        ("plain", "E[mean(F, U)^2] <= E[F^2]", "E[mean(F, U)^2] = E[F^2]"),
        ("plain", "E[mean(F, U)^2] >= Fbar^2", "E[mean(F, U)^2] = Fbar^2"),
        ("plain", "E[X.mean(<x>, U)] = E<x.x'>", "E[<x>.mean(<x>, U)] = E<x.x'>"),
        ("fields", "E[z*mean(F, U)] = b*E<sum(x[i], i)>", "z*mean(F, U) = b*E<sum(x[i], i)>"),
        ("fields", "mean(mean(F, z), U) = Fbar", "mean(F, z) = Fbar"),
        ("plain", "E<g(x, X)>@(s=0) = E<g(x, x')>@(s=0)", "E<g(x, X)>@(s=0) = E<g(x, x)>@(s=0)"),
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


def test_a_corner_in_the_hamiltonian_is_not_differentiated_on_a_domain_of_one_point():
    """H is 0 for every t."""
    hamiltonian = "(abs(1 - t) - abs(t - 1))*x"
    assert not check(
        "diff(H, t) = -2*x", Model.declare(signals={"x": 1}, hamiltonian=hamiltonian, assume=["1 <= t <= 1"])
    )


def test_functions_that_nest_too_deeply_are_refused():
    with pytest.raises(InputError, match="nested too deeply"):
        check("exp(" * 30 + "x.X" + ")" * 30 + " = 0", MODELS["plain"])


def test_a_witness_keeps_an_snr_positive_wherever_the_claim_takes_its_function():
    model = observed("h - r(t)")
    assert check("(h - r(t))@(t=5) >= 0", model) and check("r(5) <= h", model).verdict != "refuted"
    assert check("r(t) = 0", model).verdict == "refuted"


def test_an_integral_does_not_cross_a_gap_in_the_domain():
    """The integral is sin s − s cos s, which is negative just past 2π, where sin s > 0 again."""
    assert not check("integral(s*sin(s), s, 0, s) >= 0", observed("sin(s)"))


@pytest.mark.parametrize(
    "claim",
    [
        "sum(x[j], j!=i) = sum(x[j], j) - x[i]",
        "sum(x[j], j, j!=i) = sum(x[j], j) - x[i]",
        "sum(W[i,j]*x[j], j!=i) = sum(W[i,j]*x[j], j) - W[i,i]*x[i]",
        "sum(x[i]*sum(x[j], j!=i), i) = sum(x[i], i)^2 - |x|^2",
        "sum(sum(W[i,j], j>i), i) = sum(W[i,j], i<j)",
        "sum(sum(W[i,j], j<i), i=1..2) = sum(ind(j<2)*W[2,j], j)",
        "sum(W[i,j], j<i) = sum(W[j,i], i<j)",
        "diff(sum(W[i,j]^2, i<j), W[i,j]) = 2*ind(i<j)*W[i,j]",
        "sum(x[j]*sum(ind(i<j)*W[i,j], i, j), j) = sum(x[k], k)*sum(W[k,l], k<l)",
    ],
)
def test_an_index_with_a_meaning_outside_a_sum_is_held_fixed(claim):
    verdict = check(claim, "symmetric")
    assert verdict and check(verdict.claim, "symmetric").claim == verdict.claim and check(verdict.claim, "symmetric")


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("E[sum(W[i,j], j!=i)^2] = N - 1", "with i summed or fixed"),
        ("sum(x[i]^2, i<=M) <= |x|^2", "M stands in no component"),
        ("diff(sum(W[i,j]*x[i]*x[j], i<j), U[j]) = 0", "with j summed or fixed"),
        ("sum(t*x[t], t) = t*sum(x[i], i)", "cannot stand as a number"),
        ("sum(t^h, h=1..2) = t + t^2", "cannot stand as a number"),
        ("Cov(H(x), H(x')) = E[H*H'] - E[H]*E[H']", "two readings"),
        ("Cov(H, H') = E[H*H'] - E[H]*E[H']", "two readings"),
        ("1/N + O(1/N) = O(1/N^2)", "one remainder"),
        ("1/N = o(1)", "unknown function"),
        ("Tr(W) = tr(W)", "unknown function"),
    ],
)
def test_what_a_reader_could_take_otherwise_is_refused(claim, reason):
    with pytest.raises(InputError, match=reason):
        check(claim, "symmetric")


def test_a_sum_ends_at_a_site_of_its_dimension():
    with pytest.raises(InputError, match="n is no site"):
        check("sum(E[U[i]^2], i<=n) = n")
    with pytest.raises(InputError, match="5 is no site"):
        check("sum(E[U[i]^2], i>5) = -3", observed(signals={"x": 2}))


def test_a_hamiltonian_holds_its_site_fixed_and_takes_no_index_for_a_parameter():
    table = {"signals": {"x": "N"}, "noise": {"J": ["N", "N"]}, "planted": False, "assume": ["x[i]^2 = 1"]}
    fields = Model.declare(**table, hamiltonian="b*sum(x[i]*sum(J[i,j]*x[j], j!=i), i)")
    assert check("diff(Fbar, b) = b*(N^2 - E<(x.x')^2>)", fields)
    with pytest.raises(InputError, match="cannot stand as a number"):
        Model.declare(**table, hamiltonian="x.J.x + sum(i/N*x[i], i)")


@pytest.mark.parametrize("claim", ["ind(m<n) = 0", "ind(m>=2) = 1", "ind(3<=m) = 1"])
def test_a_comparison_of_two_sizes_does_not_assume_its_answer(claim):
    assert check(claim).verdict != "proved"  # each is false at m = 1, n = 2


def test_a_result_reads_back_when_its_greatest_index_stands_in_no_entry():
    model = Model.declare(signals={"x": "N"}, noise={"U": ["N"]}, hamiltonian="sqrt(h)*U.x")
    expression = "E<sum(U[i]*x[i], i<j, j<=N)>"
    assert check(f"{expression} = {derive(expression, model)}", model).verdict == "proved"
