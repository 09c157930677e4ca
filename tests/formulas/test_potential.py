"""The written-out potential and state evolution, against the certified solver."""

import numpy as np
import pytest
import sympy
from scipy import special

from hjsym import InputError, Problem

NODES, WEIGHTS = special.roots_hermitenorm(120)


def evaluated(expression, values):
    """Each Gaussian integral by Gauss–Hermite quadrature."""
    expression = sympy.sympify(expression)
    expression = expression.xreplace({symbol: values[symbol.name] for symbol in expression.free_symbols})
    means = {}
    for integral in expression.atoms(sympy.Integral):
        kept, count = abs(NODES) < 9, len(integral.variables)
        weights = (WEIGHTS * np.exp(NODES**2 / 2))[kept]
        total = sympy.lambdify(integral.variables, integral.function, "scipy")(*np.meshgrid(*[NODES[kept]] * count))
        for _ in range(count):
            total = total @ weights
        means[integral] = total
    return float(expression.xreplace(means))


@pytest.mark.parametrize(
    "priors",
    [
        ["scale(rademacher, 3/4)", "gaussian(1/2, 1/3)"],
        ["sparse_rademacher(1/3)", "bernoulli(1/4)"],
        ["gauss_bernoulli(1/3)", "mixture(gaussian(1, 1/4):1/3, -1/2:1/3, 1/2:1/3)"],
        ["mixture(uniform(-1, 1/2):1/2, 0:1/2)", "discrete(-1:1/4, -1/2:1/8, 0:1/8, 1/4:1/8, 1/3:1/8, 1/2:1/8, 1:1/8)"],
        ["joint((1,1):1/2, (0,-1):1/4, (-1,1/2):1/4)"],
    ],
)
def test_the_maximiser_is_a_fixed_point_where_the_potential_is_f(priors):
    alpha, h = 2 ** (len(priors) - 1), ("1/10", "1/20")
    problem = Problem.of(priors, alpha=alpha)
    solution = problem.solve("1/2", h, digits=12)
    q1, q2 = float(solution.grad[0]) / alpha**0.5, float(solution.grad[1]) * alpha**0.5
    values = {"t": 0.5, "q1": q1, "q2": q2}
    assert evaluated(problem.potential(h), values) == pytest.approx(float(solution.f), 1e-6)
    assert [evaluated(each.rhs, values) for each in problem.state_evolution(h)] == pytest.approx([q1, q2], 1e-6)


@pytest.mark.parametrize(
    "priors",
    [["discrete((1,0):1/4, (0,1):1/4, (-1,-1):1/2)", "gaussian([[1,1/2],[1/2,2]])"], ["product(rademacher, gaussian)"]],
)
def test_the_same_for_matrix_overlaps(priors):
    options, weights = ({"alpha": 4}, (2, 0.5)) if len(priors) == 2 else ({"model": "symmetric"}, (1,))
    problem, h = Problem.of(priors, **options), [[["1/10", "1/20"], ["1/20", "1/5"]]] * len(priors)
    solution, found = problem.solve("1/5", h, digits=7), problem.formulas(h)
    overlaps = [
        float(z[i][j]) / w for z, w in zip(solution.grad, weights, strict=True) for i, j in ((0, 0), (0, 1), (1, 1))
    ]
    values = {"t": 0.2} | dict(zip(map(str, found.overlaps), overlaps, strict=True))
    assert evaluated(found.expression, values) == pytest.approx(float(solution.f), 1e-5)
    assert [evaluated(each.rhs, values) for each in found.equations] == pytest.approx(overlaps, 1e-4)


def test_symbols_stay_symbols_through_json(cli):
    words = ["--prior", "unit(sparse_rademacher(q))", "--prior", "gaussian(0, beta)", "--alpha", "alpha"]
    record = cli("potential", *words, "--lambda", "--convention", "n", "--json").json
    fixed = Problem.nonsymmetric("unit(sparse_rademacher(1/2))", "gaussian(0, 1/2)", alpha=4)
    solution = fixed.solve(lam=2, convention="n")
    overlaps = float(solution.grad[0]) / 2, float(solution.grad[1]) * 2
    values = {"q": 0.5, "beta": 0.5, "alpha": 4, "lamda": 2} | dict(zip(record["overlaps"], overlaps, strict=True))
    assert evaluated(record["potential"], values) == pytest.approx(float(solution.f), 1e-5) and solution.f > 0
    assert evaluated(sympy.sympify(record["state_evolution"][0]).rhs, values) == pytest.approx(overlaps[0], 1e-5)


def test_a_mixed_hamiltonian_and_a_formula_for_psi():
    problem = Problem.of(psi="h - log(1+2*h)/2", hamiltonian="p^2 + a*p^3", parameters=["a"])
    solution = problem.at(a=2).solve(1)
    values = {"a": 2, "t": 1, "q": float(solution.grad[0])}
    assert evaluated(problem.potential(), values) == pytest.approx(float(solution.f), 1e-12)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"psi": "max(h1, h2)"}, "differentiable"),
        ({"priors": ["bernoulli(t)"] * 2}, "another name"),
        ({"priors": ["bernoulli(p)"], "hamiltonian": "p1^2 - p1"}, "nonnegative"),
        ({"priors": ["bernoulli(p)", "rademaker"]}, "did you mean"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(InputError, match=words):
        Problem.of(**options).potential()
