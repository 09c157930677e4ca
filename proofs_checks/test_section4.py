"""Section 4: weak solutions, their uniqueness and the Hopf formula."""

from fractions import Fraction
from itertools import product
from math import prod, sqrt

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import hjsym
from hjsym import strategies, weak
from hjsym.ledger import corrects, fails, holds

from . import fields
from .fields import div, grad, unknown
from .solutions import ROUNDING, brief, cached_smooth, eighths, fractions, polygonals, seeded, smooth_cases

SPHERES = hjsym.Problem.nonsymmetric("spherical", "spherical")
HIGHER = hjsym.Problem.of(["spherical", "spherical"], weights=[1, 2])
KINKED = "max(h1/4, h1 - 1/2) + max(h2/3, h2 - 1/2)"


def slope_in_transport(hamiltonian, p, q, sign):
    """b = ∫ ∇H(r p ± (1 − r) q) dr, for a polynomial H."""
    r, axes = sympy.Symbol("r"), sympy.symbols(f"p1:{len(p) + 1}")
    path = {axis: r * a + sign * (1 - r) * b for axis, a, b in zip(axes, p, q, strict=True)}
    return [sympy.Poly(hamiltonian.diff(axis).subs(path), r).integrate().eval(1) for axis in axes]


@fails("Proposition 4.2", "Remark 4.4", "(4.16)", "4/f-close-to-g", by="numerical")
def test_uniqueness_needs_more_than_the_hessian(witness):
    """If H satisfies (4.1), weak solutions from one ψ have a J that never grows, and so are ordered and equal."""
    example = weak.not_unique()
    f, g = example.candidate, example.solution
    for solution in (f, g):
        weak.check(example.problem, solution, only=weak.DEFINITION, examples=2000).require()
    assert "refuted" in {weak.compare(example.problem, *pair).verdict for pair in ((f, g), (g, f))}
    assert weak.energy(example.problem, f, g).grows
    witness(f"d = 1, H(p) = −p, ψ(h1) = h1: {f} and {g} are both weak solutions, and J grows from 0.")


@corrects("Proposition 4.2", "Remark 4.4", "(4.16)", "4/f-close-to-g", by="numerical")
def test_uniqueness_for_nondecreasing_hamiltonians():
    """Also assume ∇H ≥ 0 on the orthant. Then J never grows, order is kept, and a monotone scheme finds f."""
    assert weak.compare(SPHERES, None, HIGHER).verdict == "held"
    assert not weak.energy(SPHERES, None, HIGHER, times=5).grows
    scheme = weak.upwind(SPHERES, t=1, h=(1, 1), steps=128)
    assert abs(scheme.f - float(SPHERES.solve(1, (1, 1)))) < scheme.error < 0.01


@holds("Proposition 4.3", "4/hopf-formula", by="property")
@pytest.mark.parametrize("priors", [("rademacher", "bernoulli(1/3)"), ("spherical", "rademacher", "rademacher")])
def test_the_hopf_formula_is_a_weak_solution(priors):
    """For H = Π pᵢ and ψ = Σ ψᵢ, the Hopf formula has every property of Definition 4.1."""
    weak.check(hjsym.Problem.of(priors), only=weak.DEFINITION, box=4, examples=60).require()


@holds("4/remark-4.4-equal-lipschitz-norms", by="numerical")
def test_the_lipschitz_norm_is_conserved():
    """‖f(t,·)‖_Lip = ‖ψ‖_Lip at every t."""
    solution, h = cached_smooth("rademacher", "bernoulli(1/3)"), np.geomspace(1e-3, 1e3, 25)
    for t in (0, 1, 10):
        slopes = np.linalg.norm(solution.problem.sweep(t, np.meshgrid(h, h)).grad, axis=0)
        assert slopes.max() == pytest.approx(solution.lipschitz, abs=1e-9)


@fails("(4.8)", by="certificate")
def test_the_euclidean_lipschitz_norm_is_larger(witness):
    """‖f‖_Lip ≤ ‖ψ‖_Lip ∨ sup {|H(p)| : |p| ≤ ‖ψ‖_Lip}."""
    rise = hjsym.Problem.of(psi="h1 + h2").solve(1, (1, 1)).lower  # from f(0, 0) = 0, over a distance of √3
    assert rise**2 / 3 > 2  # ‖ψ‖ = √2, and p₁p₂ ≤ 1 on that disc
    witness("H = p₁p₂, ψ = x₁ + x₂: f = x₁ + x₂ + t has the constant √3, and the bound is √2.")


@corrects("(4.8)", by="property")
@holds("4/lipschitz-in-space", "4/lipschitz-in-time", "(5.6)", by="property")
@seeded
@given(smooth_cases(dimensions=[2]), eighths(), st.tuples(eighths(), eighths()))
def test_lipschitz_bounds(case, s, other):
    """With c = ‖ψ‖_Lip and d = 2, |f(t,x) − f(t′,x′)| ≤ c |x − x′| + |t − t′| sup_{|z|≤c} H, and that sup is ≤ c^d."""
    solution, t, x = case
    z, c, here = solution.maximiser(t, x), solution.lipschitz, solution.f(t, x)
    assert here - solution.f(t, other) <= z @ (x - other) + ROUNDING <= c * np.linalg.norm(x - other) + 2 * ROUNDING
    assert here - solution.f(s, x) <= (t - s) * z.prod() + ROUNDING <= abs(t - s) * c**2 / 2 + 2 * ROUNDING


@fails("4/definition-of-b", by="proof")
def test_the_sign_in_b(witness):
    """b = ∫ ∇H(r∇f − (1 − r)∇g) dr turns H(∇f) − H(∇g) into b·∇(f − g)."""
    assert slope_in_transport(sympy.prod(sympy.symbols("p1:3")), (2, 1), (1, 1), -1)[0] == 0
    witness("H = p₁p₂, ∇f = (2, 1), ∇g = (1, 1): H(∇f) − H(∇g) = 1, and b·∇(f − g) = 0.")


@corrects("4/definition-of-b", by="property")
@holds("4/difference-is-transported", by="property")
@brief
@given(st.lists(st.tuples(st.integers(1, 5), st.tuples(*[st.integers(0, 3)] * 3)), min_size=1, max_size=3))
def test_the_difference_is_transported(terms):
    """H(∇f) − H(∇g) = b·∇(f − g), with b = ∫ ∇H(r∇f + (1 − r)∇g) dr."""
    p, q, axes = (sympy.symbols(f"{name}1:4") for name in "fgp")
    hamiltonian = sum(weight * prod(map(pow, axes, powers)) for weight, powers in terms)
    at_p, at_q = (hamiltonian.subs(dict(zip(axes, point, strict=True))) for point in (p, q))
    b = slope_in_transport(hamiltonian, p, q, +1)
    assert sympy.expand(at_p - at_q - sum(b[i] * (p[i] - q[i]) for i in range(3))) == 0


@holds("(4.9)", "(4.11)", by="proof")
def test_the_equation_for_v():
    """If ∂w/∂t = b·∇w and v = φ(w), then ∂v/∂t = b·∇v = div(v b_ε) − v div b_ε + (b − b_ε)·∇v, axis by axis."""
    w, b, smoothed = unknown("w"), fields.field("b"), fields.field("c")
    v = sympy.Function("phi")(w)
    rate = v.diff(fields.t).subs(w.diff(fields.t), b.dot(grad(w)))
    assert sympy.expand(rate - b.dot(grad(v))) == 0
    assert sympy.expand(rate - div(v * smoothed) + v * div(smoothed) - (b - smoothed).dot(grad(v))) == 0


@holds("(4.5)", "4/signs-of-mollified-derivatives", "(4.12)", "(4.13)", by="numerical")
def test_mollified_solutions():
    """Across shocks too, ∇f_ε ≥ 0, |∇f_ε| ≤ ‖f‖_Lip, ∂ᵢⱼf_ε ≥ 0, and so div b_ε ≥ 0."""
    h, step = np.linspace(0, 1, 41, retstep=True)
    problems = hjsym.Problem.of(psi=KINKED), SPHERES
    f, g = (fields.mollified(problem.sweep(1 / 4, np.meshgrid(h, h, indexing="ij")).f, 4) for problem in problems)
    for values in (f, g):
        slopes = np.array(np.gradient(values, step))
        assert slopes.min() >= 0 and np.linalg.norm(slopes, axis=0).max() <= sqrt(2) + 1e-9
        assert all(part.min() >= -ROUNDING for part in fields.second_differences(values))
    b2, b1 = np.gradient((f + g) / 2, step)  # ∇H swaps the two axes
    divergence = np.gradient(b1, step, axis=0) + np.gradient(b2, step, axis=1)
    assert divergence.min() >= -1e-9 and divergence.max() > 0.1


@holds("4/derivative-of-J", by="numerical")
def test_the_derivative_of_j():
    """dJ/dt is ∫ ∂v/∂t less R ∫_Γ v, and equals the four integrals that the divergence theorem gives."""
    t, x1, x2 = fields.t, fields.x1, fields.x2
    v, b = sympy.cos(x1 + t * x2 + t**2 / 2) ** 2 * (x2 + t), sympy.Matrix([x2, 1])
    assert sympy.expand(v.diff(t) - b.dot(grad(v))) == 0
    slope, *forms = fields.energy_balance(v, b, sympy.Matrix([x1 * x2, 1 + x2**2]))
    assert forms == pytest.approx([slope, slope], abs=1e-7)


@holds("4/J-vanishes-at-delta", by="numerical")
def test_j_starts_at_zero():
    """If f = g at t = 0 and φ vanishes up to δ (‖f‖_Lip + ‖g‖_Lip), then J(δ) = 0."""
    tent, reach = weak.not_partially_convex(), (sqrt(2 * 1.5**2 + 2.25**2) + sqrt(3)) / 10
    phis = (lambda w, cut=cut: (abs(w) - cut).clip(0) ** 2 for cut in (reach, reach / 100))
    wide, narrow = (weak.energy(tent.problem, tent.candidate, tent.solution, phi=phi).J[1] for phi in phis)
    assert wide == 0 < narrow


@holds("(4.18)", by="property")
@brief
@given(polygonals(), fractions(), st.tuples(fractions(), fractions()))
def test_the_hopf_formula_is_a_transform(data, t, x):
    """The sup–inf is (ψ* − tH)*."""
    assert float(hjsym.Problem.of(psi=data.psi).solve(t, x)) == pytest.approx(data.f(t)(*x), abs=ROUNDING)


@fails("(4.20)", by="proof")
def test_the_biconjugate_needs_psi_of_y(witness):
    """ψ**(x) is sup_z inf_y {z·(x − y) + ψ(x)}."""
    assert weak.fenchel(weak.fenchel("min(h1, 1)"))(1) == 0
    witness(
        "With ψ(x) inside, only z = 0 counts and any ψ is returned. For ψ = min(x, 1) that is 1 at x = 1; ψ** is 0."
    )


@corrects("(4.20)", by="property")
@holds("(4.21)", by="property")
@seeded
@given(polygonals(), st.tuples(fractions(), fractions()))
def test_the_initial_condition(data, x):
    """For convex, nondecreasing ψ, ψ(x) = sup_z inf_y {z·(x − y) + ψ(y)} = ψ**(x)."""
    psi = sympy.parse_expr(data.psi.replace("max", "Max")).subs({"h1": x[0], "h2": x[1]})
    assert psi == weak.fenchel(data.conjugate)(*x) == data.f(0)(*x)


@holds("Lemma 4.5", by="property")
@seeded
@given(st.sampled_from([1, 2]).flatmap(strategies.piecewise_linear))
def test_fenchel_moreau(u):
    """On the orthant, u** = u exactly if u is convex, lower semicontinuous and nondecreasing."""
    result = weak.fenchel_moreau(u)
    assert result.is_fixed == (result.convex and result.nondecreasing)


@holds("(4.22)", "(4.23)", "4/restrict-sup-to-orthant", "4/chain-of-suprema", "4/suprema-agree", by="property")
@seeded
@given(st.lists(st.integers(0, 3), min_size=9, max_size=9), st.tuples(fractions(), fractions()))
def test_negative_slopes_add_nothing(rises, x):
    """For nondecreasing u, the transform over all of space at z is u*(z∨0), so its supremum needs only z ≥ 0."""
    heights = np.reshape(rises, (3, 3)).cumsum(axis=0).cumsum(axis=1)
    u = {y: int(heights[y]) for y in product(range(3), repeat=2)}
    conjugate, gains = weak.fenchel(u), {}
    for z in product(range(-3, 4), repeat=2):
        everywhere = max(np.dot(y, z) - value for y, value in u.items())
        truncated = max(np.dot(cut := np.where(np.less(z, 0), 0, y), z) - u[tuple(cut)] for y in u)
        assert everywhere == truncated == conjugate(max(z[0], 0), max(z[1], 0))
        gains[z] = x[0] * z[0] + x[1] * z[1] - int(everywhere)
    assert max(gains.values()) == max(gain for z, gain in gains.items() if min(z) >= 0)


@holds("(4.26)", by="property")
@seeded
@given(st.dictionaries(st.tuples(fractions(), fractions()), fractions(-8), min_size=1, max_size=8))
def test_the_biconjugate_is_below(u):
    """u** ≤ u for every u."""
    twice = weak.fenchel(weak.fenchel(u))
    assert all(twice(*y) <= value for y, value in u.items())


@holds("4/semigroup", "(4.25)", "(4.27)", "4/semigroup-reverse-inequality", by="property")
@brief
@given(polygonals(), fractions(), fractions(), st.tuples(fractions(), fractions()))
def test_the_semigroup_property(data, t, s, x):
    """The Hopf formula for time s, started from f(t,·), is neither above nor below f(t + s,·)."""
    restarted = hjsym.Problem.of(psi=str(data.f(t)), hamiltonian="p1*p2").solve(s, x)
    assert float(restarted) == pytest.approx(data.f(t + s)(*x), abs=ROUNDING)


@holds("4/semigroup-convex-combination", "4/semigroup-biconjugated", by="property")
@holds("4/semigroup-rearranged", "4/semigroup-before-transform", by="property")
@seeded
@given(polygonals(), fractions(1), fractions(), st.tuples(fractions(0, 4), fractions(0, 4)))
def test_steps_of_the_semigroup_property(data, t, s, shares):
    """With B_t = (ψ* − tH)**: (sψ* + tB_{t+s})/(t + s) ≤ B_t ≤ ψ* − tH, and B_{t+s} − B_t ≤ (s/t)(B_t − ψ*) ≤ −sH."""
    z = [share * top for share, top in zip(shares, data.top, strict=True)]
    conjugate, now, later = data.conjugate(*z), weak.fenchel(data.f(t))(*z), weak.fenchel(data.f(t + s))(*z)
    assert (s * conjugate + t * later) / (t + s) <= now <= conjugate - t * prod(z)
    assert later - now <= s / t * (now - conjugate) <= -s * prod(z)


@holds("4/maximiser-exists", "(4.28)", "(4.31)", by="property")
@seeded
@given(smooth_cases())
def test_the_supremum_is_attained(case):
    """At each point some z with |z| ≤ ‖ψ‖_Lip gives f(t,x) = z·x − ψ*(z) + tH(z)."""
    solution, t, x = case
    z = solution.maximiser(t, x)
    assert np.linalg.norm(z) <= solution.lipschitz
    assert solution.f(t, x) == pytest.approx(solution.objective(z, t, x), abs=ROUNDING)


@holds("(4.29)", "4/forward-time-bound", by="property")
@seeded
@given(smooth_cases(least=2), eighths(0, 2), st.tuples(*[eighths(-2, 2)] * 3))
def test_tangent_planes(case, s, shift):
    """With z̄ the maximiser at (t,x), f(t,x) ≤ f(t − s, x + h) − z̄·h + sH(z̄) and f(t + s, x) ≥ f(t,x) + sH(z̄)."""
    solution, t, x = case
    z, here, h = solution.maximiser(t, x), solution.f(t, x), np.array(shift[: x.size])
    assert here <= solution.f(t - s, x + h) - z @ h + s * z.prod() + ROUNDING
    assert solution.f(t + s, x) >= here + s * z.prod() - ROUNDING


@fails("(4.30)", "4/subsolution-inequality", by="certificate")
def test_the_gradient_is_taken_at_x(witness):
    """For a small increment h, z̄ = ∇f(t,h) and ∂f/∂t (t,x) ≤ H(∇f(t,h))."""
    assert SPHERES.solve(Fraction(1, 4), (0, 0)).grad == (0, 0)
    assert SPHERES.solve(Fraction(1, 4), (1, 1)).lower > SPHERES.solve(0, (1, 1)).upper
    witness("Spherical priors, t = 1/4, x = (1, 1), h = 0: ∇f(t,h) = 0, but z̄ and ∂f/∂t (t,x) are positive.")


@corrects("(4.30)", "4/subsolution-inequality", by="property")
@holds("4/supersolution-inequality", by="property")
@seeded
@given(smooth_cases(least=1))
def test_the_equation(case):
    """Where f is differentiable, z̄ = ∇f(t,x), and ∂f/∂t is at most and at least H(∇f(t,x))."""
    solution, t, x = case
    z, steps = solution.maximiser(t, x), 2.0**-16 * np.eye(x.size + 1)
    rises = [solution.f(t + step[0], x + step[1:]) - solution.f(t - step[0], x - step[1:]) for step in steps]
    assert np.array(rises) * 2.0**15 == pytest.approx([z.prod(), *z], abs=1e-7)


@holds("4/case-1-lower-bounds", "(4.33)", "(4.35)", "4/case-2-remainder", "4/psi-swap", by="property")
@brief
@given(smooth_cases(), eighths(1))
def test_steps_of_partial_convexity(case, lam):
    """With z, z′ the maximisers at x + λe₁, x + λe₂: they and their swaps bound f below at the other two corners,
    any y bounds f above, swapping leaves ψ(y) + ψ(y′) alone, and (4.4) is at least what is left."""
    solution, t, x = case
    (e1, e2), f, psi = lam * np.eye(x.size)[:2], lambda y: solution.f(t, y), solution.psi
    z, w = solution.maximiser(t, x + e1), solution.maximiser(t, x + e2)
    z_swap, w_swap = np.where(e2, w, z), np.where(e2, z, w)
    assert all(f(x + e1 + e2) >= solution.objective(slope, t, x + e1 + e2) - ROUNDING for slope in (z, z_swap))
    assert all(f(x) >= solution.objective(slope, t, x) - ROUNDING for slope in (w, w_swap))
    y, v = x + t, x[::-1] + lam
    y_swap, v_swap = np.where(e2, v, y), np.where(e2, y, v)
    assert f(x + e1) <= z @ (x + e1 - y_swap) + psi(y_swap) + t * z.prod() + ROUNDING
    assert f(x + e2) <= w @ (x + e2 - v_swap) + psi(v_swap) + t * w.prod() + ROUNDING
    assert psi(y) + psi(v) == pytest.approx(psi(y_swap) + psi(v_swap), abs=ROUNDING)
    remainder = t * (z_swap.prod() + w_swap.prod() - z.prod() - w.prod())
    assert f(x + e1 + e2) + f(x) - f(x + e1) - f(x + e2) >= remainder - ROUNDING


@holds("(4.32)", by="proof")
def test_unordered_pairs():
    """Two points of the plane that are not ordered have (z₁ − z₁′)(z₂ − z₂′) < 0: all nine patterns of signs."""
    unordered = [gap for gap in product((-1, 0, 1), repeat=2) if min(gap) < 0 < max(gap)]
    assert unordered == [gap for gap in product((-1, 0, 1), repeat=2) if prod(gap) < 0] != []


@fails("4/H-swap", by="proof")
def test_the_swap_can_lower_h(witness):
    """Under (4.32), H(z̃) + H(z̃′) − H(z) − H(z′) = −(z₁ − z₁′)(z₂ − z₂′) z₃ ⋯ z_d ≥ 0."""
    z, w = (2, 1, 1), (1, 2, 3)
    gain = prod((z[0], w[1], z[2])) + prod((w[0], z[1], w[2])) - prod(z) - prod(w)
    assert (z[0] - w[0]) * (z[1] - w[1]) < 0 and gain < 0
    witness(f"z = {z}, z′ = {w}: the left side is {gain}.")
