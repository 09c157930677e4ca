"""Results are sympy expressions, and whatever is printed reads back in."""

import copy
import pickle
from random import Random

import pytest
import sympy
from calculus.calculus_models import MODELS, declare, proves

import hjsym
from hjsym.calculus.derivation import Derivation

t, h1, h2, N = sympy.symbols("t h1 h2 N")

EXPRESSIONS = [
    *(("nonsymmetric", text) for text in ("diff(H, t)", "diff(F, h1)", "diff(<x>, h2)", "E[F^2] - Fbar^2", "x.x'")),
    *(("nonsymmetric", text) for text in ("E[W*W]", "E[W[i, j]*W[k, l]]", "sum(E<x[i]^3*U[i]>, i)", "|E<x>|^2", "0")),
    *(("nonsymmetric", text) for text in ("exp(1)*t + log(2)", "2^t", "Var(x.x')/(1 + t)", "u*E<U.x>*sqrt(1 + h2)")),
    ("adaptive", "diff(Fbar, t)"),
    ("path", "diff(Fbar, S)"),
    ("scalar", "diff(Fbar, s, 3)"),
    ("glass", "diff(Fbar, beta)"),
    ("rank two", "diff(Fbar, t)"),
    ("chained", "diff(Fbar, t)"),
    ("column", "diff(Fbar, t, h1)"),
]


@pytest.mark.parametrize(("name", "text"), EXPRESSIONS)
def test_result_works_with_sympy(name, text):
    model = MODELS[name]
    result, variable = hjsym.derive(text, model, real=["u"]), model.parameters[-1]
    assert proves(f"{text} = {sympy.simplify(result)}", model)
    assert proves(f"diff({text}, {variable}) = {result.diff(sympy.Symbol(variable))}", model)
    assert proves(f"{text} = {hjsym.derive(result, model, real=['u'], form='centred')}", model)
    assert pickle.loads(pickle.dumps(result)) == copy.deepcopy(result) == result
    assert sympy.latex(result) and sympy.pretty(result)


@pytest.mark.parametrize(
    ("snr", "slope"),
    [
        ("t/(1 - t)", 1 / (1 - t) ** 2),
        ("t^2/(2 + 3*t)", t * (4 + 3 * t) / (2 + 3 * t) ** 2),
        ("1/(1 - t)^2", 2 / (1 - t) ** 3),
    ],
)
def test_a_rational_snr_gives_coefficients_in_lowest_terms(snr, slope):
    model = declare({"x": "n"}, ("x", snr, "Z"))
    result = hjsym.derive("diff(Fbar, t)", model)
    coefficient = 2 * result / hjsym.derive("E<x.X>", model)
    assert sympy.cancel(coefficient - slope) == 0
    assert sympy.count_ops(coefficient) <= sympy.count_ops(slope) + 2
    assert proves(f"diff(Fbar, t) = {result}", model)


@pytest.mark.parametrize("text", ["(U.V)*E<x.X>", "X*E[|Y|^2]", "F*E<x.X>*<x.X>^2"])
def test_in_latex_a_mean_does_not_reach_over_the_next_factor(text):
    model = declare({"x": "n", "y": "n"}, ("x", "t", "U"), ("y", "t", "V"))
    assert hjsym.derive(sympy.latex(hjsym.derive(text, model)), model) == hjsym.derive(text, model)


def test_a_result_with_a_scalar_signal_beside_a_vector_reads_back_in():
    model = declare({"x": 1, "y": "m"}, ("x*y", "t", "W"))
    assert proves(f"E[Y*H] = {hjsym.derive('E[Y*H]', model)}", model)


def test_results_from_different_routes_cancel():
    listed = hjsym.derive("diff(Fbar, t, h1, h2)")
    assert sympy.expand(hjsym.derive("Fbar").diff(h2, t, h1) - listed) == 0
    assert listed == sympy.Add(*(sympy.Mul(*term.args) for term in listed.args))


def test_substitution():
    first, overlap = hjsym.derive("diff(Fbar, h1)"), hjsym.derive("E<x.X>")
    assert first.subs({overlap: 3, N: 2}) == sympy.Rational(3, 2)
    assert str(first.subs(h1, 0)) == "E<x.x'>@(h1=0)/N"
    along = first.subs(h1, 2 * h2).diff(h2)
    assert sympy.expand(along - hjsym.derive("2*diff(Fbar, h1, h1) + diff(Fbar, h1, h2)").subs(h1, 2 * h2)) == 0


def test_the_same_text_in_two_models_is_two_quantities():
    assert hjsym.derive("E<x.X>", MODELS["sphere"]) != hjsym.derive("E<x.X>")


def test_a_long_sum_equals_a_plain_one_and_prints_every_term():
    result = hjsym.derive("diff(Fbar, h1, 7)")
    plain = sympy.Add(*result.args)
    assert result == plain and plain == result and hash(result) == hash(plain) and result - plain == 0
    assert str(result).count("E") == 686


def test_names_that_sympy_has_taken_are_plain_symbols():
    model = declare({"x": "N"}, ("x", "beta*gamma*lambda*S*I*pi", "U"))
    result = hjsym.derive("diff(Fbar, I)", model)
    assert result == sympy.Mul(*sympy.symbols("beta gamma lambda S pi")) * hjsym.derive("E<x.X>", model) / 2


def test_squares():
    result = hjsym.derive("-diff(Fbar, h1, h1)", form="squares")
    assert proves(f"-diff(Fbar, h1, h1) = {result}") and proves(f"{-result} >= 0")
    with pytest.warns(UserWarning, match="no sum of squares"):
        assert hjsym.derive("t - 1", form="squares") == t - 1


def random_tensor(random, space, depth):
    vectors = {"m": ["x", "x'", "x''", "X", "U"], "n": ["y", "y'", "Y", "V"]}
    if not depth:
        return random.choice(vectors[space])
    own, other = (lambda of=of: random_tensor(random, of, depth - 1) for of in (space, "mn".replace(space, "")))
    shapes = [
        own,
        lambda: f"<{own()}>",
        lambda: f"(E<{own()}>)",
        lambda: f"({own()} - {own()})",
        lambda: f"({random_scalar(random, depth - 1)}*{own()})",
        lambda: f"(W.{other()})" if space == "m" else f"({other()}.W)",
    ]
    return random.choice(shapes)()


def random_scalar(random, depth):
    space = random.choice("mn")
    a, b, c = (random_tensor(random, space, max(depth - 1, 0)) for _ in range(3))
    shapes = [f"({a}.{b})", f"|{a}|^2", f"<{a}.{b}>", f"sum(({a})[i]*({b})[i]*({c})[i], i)", "F", "sqrt(t/N)"]
    return random.choice(shapes)


@pytest.mark.parametrize("seed", range(2, 28))
def test_random_results_read_back_in(seed):
    random = Random(seed)
    first, second = random_scalar(random, 2), random_scalar(random, 2)
    tensor = random_tensor(random, "m", 2)
    text = random.choice([f"E<{first}*{second}>", f"<{first}>*{second}", f"E<{first}*{tensor}>", f"diff(<{first}>, t)"])
    model = random.choice(["nonsymmetric", "sphere"])
    derivation = Derivation(text, MODELS[model], ())
    for printed in (derivation.to_text(derivation.result, centred=centred) for centred in (False, True)):
        assert proves(f"{text} = {printed}", model), text
