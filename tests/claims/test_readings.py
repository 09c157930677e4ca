"""Text is read as a mathematician reads it, or is refused; and what is printed reads back as the same claim."""

import pytest
from claims.drawn_hamiltonians import some_guess, some_hamiltonian, some_matrix_model, some_quantity
from claims.papers import MODELS, STEPS, versions
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from hjsym import InputError, Model, check, check_file
from hjsym.model.shapes import resolve
from hjsym.reading import read_claims
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_claims, parse_printed
from hjsym.syntax.printer import to_text

SYMMETRIC, SCALAR = MODELS["symmetric"], MODELS["scalar"]


@pytest.mark.parametrize(
    "claim",
    [
        "Fbar(2*t) = 2*Fbar(t)",
        "Fbar(1) <= Fbar(0) + 1",
        "Fbar (1 - t) = 0",
        "Fbar^2(t) = 0",
        "Fbar[2*t] = 0",
        "H(t) = 0",
        "diff(Fbar, t)(0) = 0",
        "E<x.X>(1 - t) = 0",
        "∂_t Fbar(0, h) = 0",
        "h(t) = h*t",
        "x(1).x = 0",
        "mmse(2*t) >= mmse(t)",
        "Var(t) = 0",
        "0 < -t >= 0",
        "0<-t>=0",
        "x[N-1] = x*(N - 1)",
        "x [1] = x",
        "E<x>.X = E<x.X>",
        "E|X||U| = 0",
        "E[x] = E[X]",
        "t^1/2 = t/2",
        "√2t = t",
        "sum(x[i]*x[j]*x[k], i!=j!=k) = 0",
    ],
)
def test_text_with_two_readings_is_refused(claim):
    with pytest.raises(InputError, match="two readings"):
        check(claim, SYMMETRIC)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("var(X) = 0", "write var"),
        ("erf(t) = 0", "unknown function"),
        ("sqr(t) = 0", "did you mean 'sqrt'"),
        ("x[0] = 0", "counted from 1"),
        ("sum(x[N], N) = 0", "fixed site"),
        ("sum(x[i], i<M) = 0", "M stands in no component"),
        ("E<g(x)> = E<g(x, X)>", "other arguments"),
        ("E<x{l}.x> = 0", "no number"),
        ("E<f(x{1..N})> = 0", "cannot count"),
        ("2*O(1/N) = 0", "a term of a side"),
        ("Fbar@(N=1) = 0", "unknown parameter"),
        ("Fbar@(t=-1) = 0", "t is positive"),
        ("Fbar@(t=x.X) = 0", "only a formula"),
        ("diff(<x>, U) = 0", "several entries"),
        ("mean(F, X) = 0", "unknown noise"),
    ],
)
def test_what_has_no_meaning_is_refused_with_a_remedy(claim, message):
    with pytest.raises(InputError, match=message):
        check(claim, SYMMETRIC)


@pytest.mark.parametrize(
    ("model", "typed", "meant"),
    [
        (SCALAR, "Fbar(2*s) = Fbar'(0)", "Fbar@(s=2*s) = diff(Fbar, s)@(s=0)"),
        (SCALAR, "diff(<x>, Y) = 0", "diff(<x>, Z[1]) = 0"),
        (SYMMETRIC, "Fbar(t, h) = H(x')", "Fbar = H'"),
        (SYMMETRIC, "N(N - 1) = 2<x.X>", "N*(N - 1) = 2*<x.X>"),
        (
            SYMMETRIC,
            "sum(x[i]*x[j], 1<=i<j<=N) = sum(x[i], i<=N-1)",
            "sum(ind(i<j)*(x[i]*x[j]), i, j) = sum(x[i], i<N)",
        ),
        (SYMMETRIC, "E<g(x{1..2})> = sum(E<x.x{l}>, l=2..3)", "E<g(x, x')> = E<x.x'> + E<x.x''>"),
    ],
)
def test_spellings(model, typed, meant):
    assert read_claims(typed, model) == read_claims(meant, model)


def test_a_less_than_sign_that_is_never_closed_is_a_relation():
    assert [claim.relation for claim in parse_claims("0<t < 2<x.X> <= <x.x> > 1")] == ["<", "<", "<=", ">"]


def test_a_call_is_the_value_at_a_point():
    assert check("Fbar(2*s) = 2*Fbar(s)", SCALAR).verdict == "refuted"
    assert check("E<x[N]*X[N]> = E<x.X>/N", SYMMETRIC).witness.at == {}


@pytest.mark.parametrize("claim", ["Fbar(2*t) = 2*Fbar(t)", "h*diff(Fbar, h) = M(h)"])
def test_abbreviations_do_not_turn_a_call_into_a_product(claim, tmp_path):
    (path := tmp_path / "claims.hj").write_text(f"model symmetric\nlet M = E<x.X>/N\n{claim}\n")
    with pytest.raises(InputError, match="two readings"):
        check_file(path)


def assert_reads_back(text, model):
    for claim in read_claims(text, model):
        assert read_claims(to_text(claim), model) == [claim]


@pytest.mark.parametrize("model", STEPS)
def test_the_echo_of_a_papers_step_is_that_step(model):
    for step in STEPS[model]:
        assert_reads_back(versions(step)[0], MODELS[model])


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_the_echo_of_a_drawn_claim_is_that_claim(random):
    model = random.choice([some_hamiltonian, some_matrix_model])(random)
    assert_reads_back(some_guess(random, model), model)
    assert_reads_back(f"{some_quantity(random, model)} < {some_quantity(random, model)}", model)


def _larger(parts):
    several = st.lists(parts, min_size=2, max_size=3).map(tuple)
    ones = [tree.Neg, tree.Norm, tree.Bracket, tree.Mean, lambda body: tree.Diff(body, ("t",))]
    ones += [lambda body: tree.Component(body, ("i",)), lambda body: tree.Call("g", (body,))]
    return st.one_of(
        *(parts.map(kind) for kind in ones),
        *(several.map(kind) for kind in (tree.Add, tree.Mul, tree.Dot)),
        st.builds(tree.Pow, parts, parts),
        st.builds(lambda top, bottom: tree.Mul((top, tree.Inverse(bottom))), parts, parts),
        st.builds(lambda body, value: tree.At(body, ("t",), (value,)), parts, parts),
    )


TREES = st.recursive(
    st.sampled_from([tree.Name("t"), tree.Name("x", 1), tree.number(1), tree.number(2)]), _larger, max_leaves=8
)


@settings(max_examples=150, phases=[Phase.generate])
@given(TREES, st.sampled_from(["=", "<=", ">=", "<", ">"]), TREES)
def test_any_tree_reads_back_from_its_text(left, relation, right):
    claim = tree.Claim(left, relation, right)
    assert parse_printed(to_text(claim)) == claim


@pytest.mark.parametrize(
    ("hamiltonian", "term"),
    [
        ("t*x.U + cosh(x[1])", "cosh(x[1])"),
        ("sum(x[i] + U[i]^2*x[i], i<N)", "U[i]^2*x[i]"),
        ("(U.x)*(U.X) - t", "(U.x)*(U.X)"),
        ("U.x - |x|", "|x|"),
        ("U.x + t/(1 + x[1]^2)", "t/(1 + x[1]^2)"),
        ("U.x + x.x'", "x.x'"),
        ("U.x + <x>.x", "<x>.x"),
    ],
)
def test_a_hamiltonian_outside_the_class_is_refused_with_its_term(hamiltonian, term):
    with pytest.raises(InputError) as caught:
        Model.declare(signals={"x": "N"}, noise={"U": ["N"]}, hamiltonian=hamiltonian)
    assert f"the term {term} is refused" in caught.value.message


@pytest.mark.parametrize("name", MODELS)
def test_a_model_reads_back_from_its_toml(name, tmp_path):
    (path := tmp_path / "model.toml").write_text(MODELS[name].toml(), encoding="utf-8")
    again = Model.load(path)
    assert again.declaration == MODELS[name].declaration
    assert resolve(again.hamiltonian, again) == resolve(MODELS[name].hamiltonian, MODELS[name])
