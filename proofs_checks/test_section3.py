"""Section 3: integration by parts, the displays that cannot be read, and the estimates of Lemma 3.2."""

import numpy as np
import pytest
import sympy

import hjsym
from hjsym.ledger import corrects, fails, holds


@holds("3/gaussian-parts", by="proof")
def test_gaussian_integration_by_parts():
    """(x f − f′) e^(−x²/2) is the derivative of −f e^(−x²/2), which vanishes at ±∞ if f has polynomial growth."""
    x, degree = sympy.Symbol("x"), sympy.Symbol("k", positive=True)
    f, density = sympy.Function("f")(x), sympy.exp(-(x**2) / 2)
    assert sympy.expand((x * f - f.diff(x)) * density + (f * density).diff(x)) == 0
    assert sympy.limit(x**degree * density, x, sympy.oo) == 0


def refusal(claim):
    with pytest.raises(hjsym.InputError) as error:
        hjsym.check(claim)
    return f"{claim} has no meaning: {error.value.message}."


@fails("(3.2)", by="proof")
def test_the_noise_term_has_its_vectors_swapped(witness):
    """∂F/∂t has the term y·Wx."""
    witness(refusal("<y.W.x> = <x.W.y>"))


@fails("(3.11)", by="proof")
def test_a_stray_bracket(witness):
    """The last term of N ∂²F̄/∂h₁² is E|⟨x⟩|²⟩ / 2h₁."""
    witness(refusal("E|<x>|^2> = E<x.x'>"))


@fails("3/dh1dh2-first", by="proof")
def test_a_comma_for_a_dot(witness):
    """∂F̄/∂h₁ is E⟨x, x′⟩ / N."""
    witness(refusal("diff(Fbar, h1) = E<x, x'>/N"))


@fails("3/operator-norm", by="proof")
def test_the_operator_norm_is_taken_on_the_wrong_side(witness):
    """|W|_op is the supremum of |Wx| over the unit ball of ℝᵐ."""
    witness(refusal("|W.x|^2 >= 0"))


@corrects("3/operator-norm", by="proof")
def test_the_operator_norm():
    """W is m × n, so the supremum is that of |Wy| over the unit ball of ℝⁿ."""
    assert hjsym.check("|W.y|^2 = sum(sum(W[i, j]*y[j], j)^2, i)")


def draws_near_the_faces(n, h):
    system = hjsym.FiniteSystem("bernoulli(1/2)", "rademacher", m=n, n=n)
    disorder = system.disorder(samples=50)
    return disorder, system.observe(disorder, h[0], h)


@fails("(3.17)", "Lemma 3.2", by="numerical")
def test_the_gradient_bound_fails_near_a_face(witness):
    """|∇Fₙ| ≤ C (1 + (|U| + |V|)/√(n|h|))."""
    h1 = np.array([1e-4, 1e-8, 1e-12])
    (_, _, _, U, V), values = draws_near_the_faces(4, (h1, 1))
    noise = np.linalg.norm(U, axis=1) + np.linalg.norm(V, axis=1)
    needed = (abs(values["dF_dh1"]) / (1 + noise[:, None] / 2)).max(axis=0)
    assert needed[1:] / needed[:-1] == pytest.approx(100, rel=0.1)
    witness(f"m = n = 4, h₂ = 1, h₁ = 1e-4, 1e-8, 1e-12: C must be {', '.join(f'{c:.3g}' for c in needed)}.")


@corrects("(3.17)", "Lemma 3.2", by="numerical")
@pytest.mark.parametrize("n", [1, 4, 8])
def test_each_derivative_with_its_own_variable(n):
    """For m = n: |∂F/∂t| ≤ 3 + |W|_op/√(2nt), |∂F/∂h₁| ≤ 3 + |U|/√(2nh₁) and |∂F/∂h₂| ≤ 3 + |V|/√(2nh₂)."""
    h = np.geomspace(1e-10, 10, 12)
    (_, _, W, U, V), values = draws_near_the_faces(n, (h, h[::-1]))
    sizes = np.linalg.norm(W, 2, axis=(1, 2)), np.linalg.norm(U, axis=1), np.linalg.norm(V, axis=1)
    for name, size, variable in zip(("dF_dt", "dF_dh1", "dF_dh2"), sizes, (h, h, h[::-1]), strict=True):
        assert (abs(values[name]) <= 3 + size[:, None] / np.sqrt(2 * n * variable)).all()
