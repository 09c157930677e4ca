"""Section 5: the energy estimate behind convergence. Its theorems are measured with those of section 2."""

from functools import cache

import numpy as np
import pytest
import sympy

import hjsym
from hjsym.ledger import corrects, fails, holds

from . import fields
from .fields import Quarter, div, grad, t, unknown
from .posteriors import signs, weights

PRIORS = "rademacher", "bernoulli(1/2)"
SIZES = [1, 3, 6]
SPEED, ETA = 2.5, 1 / 16  # R ≥ 1 + sup |a|, and T = 1


class Slice:
    """Draws of Fₙ, with F̄ₙ and f, on the nodes of a quadrature rule at one time."""

    def __init__(self, n, time, rule):
        system, h, self.weights = hjsym.FiniteSystem(*PRIORS, m=n, n=n), tuple(rule[0]), rule[1]
        self.disorder = system.disorder(samples=300)
        self.draws, limit = system.observe(self.disorder, time, h), system.problem.sweep(time, h)
        self.mean = mean = {name: values.mean(axis=0) for name, values in self.draws.items()}
        self.w, self.w_t = mean["F"] - limit.f, mean["dt"] - np.prod(limit.grad, axis=0)
        self.r, self.laplacian = mean["dt"] - mean["dh1"] * mean["dh2"], mean["dh1_dh1"] + mean["dh2_dh2"]
        self.wobble = (self.draws["dF_dh1"] - mean["dh1"]) ** 2 + (self.draws["dF_dh2"] - mean["dh2"]) ** 2
        self.deviation = abs(self.draws["F"] - mean["F"]).max(axis=1)  # at most the supremum in K
        noise = np.linalg.norm(self.disorder.U, axis=1) + np.linalg.norm(self.disorder.V, axis=1)
        self.noise_factor = 1 + noise / np.sqrt(n * ETA)


@cache
def on(part, n, time=0.5):
    return Slice(n, time, getattr(Quarter(SPEED * (1 - time), ETA, order=6), part))


def transport(first, second, remainders):
    """w = first − second, its drift a, and the value of ∂w/∂t if each solves the equation up to its remainder."""
    rates = [sympy.prod(grad(u)) + r for u, r in zip((first, second), remainders, strict=True)]
    a = sympy.Matrix([grad(second)[1], grad(first)[0]])
    return first - second, a, {first.diff(t): rates[0], second.diff(t): rates[1]}


def left_over(remainders, source):
    """What remains of (5.5) for v = φ_δ(w), if its last term is φ′_δ(w) times `source`."""
    w, a, equations = transport(unknown("F"), unknown("f"), remainders)
    v, smoothed = sympy.sqrt(sympy.Symbol("delta") + w**2), fields.field("c")
    plain = a.dot(grad(v)) + w / v * source
    split = div(v * smoothed) - v * div(smoothed) + (a - smoothed).dot(grad(v)) + w / v * source
    return [sympy.expand((v.diff(t).subs(equations) - side) * v) for side in (plain, split)]


@fails("(5.2)", by="proof")
def test_the_gradient_is_that_of_w(witness):
    """∂wₙ/∂t = aₙ·∇ωₙ + rₙ."""
    w, a, equations = transport(unknown("F"), unknown("f"), (unknown("r"), 0))
    omega = unknown("omega")
    difference = sympy.expand(w.diff(t).subs(equations) - a.dot(grad(omega)) - unknown("r"))
    assert difference == sympy.expand(a.dot(grad(w - omega))) != 0
    witness("ωₙ is defined nowhere. The two sides differ by aₙ·∇(wₙ − ωₙ).")


@holds("5/equation-for-v", "(5.5)", by="proof")
def test_the_equation_for_v():
    """For v = φ_δ(w): ∂v/∂t = a·∇v + φ′_δ(w) r = div(v a^ε) − v div a^ε + (a − a^ε)·∇v + φ′_δ(w) r."""
    assert left_over((unknown("r"), 0), unknown("r")) == [0, 0]


@fails("5/cauchy-equation-for-v", by="proof")
def test_the_remainders_do_not_add(witness):
    """For w = F̄ₙ − F̄ₙ′, the last term of the equation for v is φ′_δ(w)(rₙ + rₙ′)."""
    r, other = unknown("r"), unknown("s")
    assert left_over((r, other), r + other)[1] == sympy.expand(-2 * (unknown("F") - unknown("f")) * other)
    witness("The two sides differ by −2 φ′_δ(w) rₙ′. The display also has ∇ where ∇v is meant.")


@corrects("5/cauchy-equation-for-v", by="proof")
def test_the_remainders_subtract():
    """∂v/∂t = div(v a^ε) − v div a^ε + (a − a^ε)·∇v + φ′_δ(w)(rₙ − rₙ′)."""
    r, other = unknown("r"), unknown("s")
    assert left_over((r, other), r - other) == [0, 0]


@fails("5/cauchy-derivative-of-J", by="numerical")
def test_j_can_rise_above_the_printed_integral(witness):
    """dJ_δ/dt ≤ ∫ φ′_δ(w)(rₙ + rₙ′)."""
    (h, masses), remainders = Quarter(SPEED, ETA, order=4).inside, []
    for n in (2, 1):
        draws = hjsym.FiniteSystem("joint((1,1):1/2, (-1,-1):1/2)", m=n, n=n).sample(0, tuple(h), samples=4000)
        remainders.append(draws["dt"].mean(axis=0) - draws["dh1"].mean(axis=0) * draws["dh2"].mean(axis=0))
    gap = remainders[0] - remainders[1]  # w = t·gap + O(t²), since F̄ₙ(0,·) = ψ at every n
    rise, bound = masses @ abs(gap), masses @ (np.sign(gap) * sum(remainders))
    assert bound < -0.1 and rise > 0.03
    witness(f"X = Y = ±1, n = 2, n′ = 1, δ → 0, t → 0: dJ/dt is {rise:.2f}, and the bound is {bound:.2f}.")


@corrects("5/cauchy-derivative-of-J", by="numerical")
@holds("(5.12)", by="numerical")
@pytest.mark.parametrize(("n", "other"), [(1, None), (3, None), (1, 3), (3, 1)])
def test_j_rises_by_at_most_the_remainders(n, other):
    """dJ_δ/dt ≤ ∫ φ′_δ(w)(rₙ − rₙ′) ≤ ∫ |rₙ| + |rₙ′| for w = F̄ₙ − F̄ₙ′, and for w = F̄ₙ − f with rₙ′ = 0."""

    def difference(part, name):
        return getattr(on(part, n), name) - (getattr(on(part, other), name) if other else 0)

    v = {part: np.sqrt(1e-4 + difference(part, "w") ** 2) for part in ("inside", "arc")}
    slope = on("inside", n).weights * difference("inside", "w") / v["inside"]
    rise = slope @ difference("inside", "w_t") - SPEED * on("arc", n).weights @ v["arc"]
    sizes = sum(on("inside", size).weights @ abs(on("inside", size).r) for size in (n, other) if size)
    assert rise <= slope @ difference("inside", "r") <= sizes


@holds("5/derivative-of-J", by="numerical")
def test_the_derivative_of_j():
    """dJ_δ/dt is ∫ ∂v/∂t less R ∫_Γ v, and equals the integrals that the divergence theorem gives."""
    x1, x2 = fields.x1, fields.x2
    big, small = sympy.log(1 + t + x1 + 2 * x2) * x1, x1 + 2 * x2 + 2 * t
    w, a, _ = transport(big, small, (0, 0))
    v, r = sympy.sqrt(1 + w**2), big.diff(t) - sympy.prod(grad(big))
    slope, *forms = fields.energy_balance(v, a, sympy.Matrix([x1 * x2, 1 + x2**2]), source=w / v * r)
    assert forms == pytest.approx([slope, slope], abs=1e-6)


def drift_errors():
    """a − a^ε in its first entry, ∂f/∂h₂, for ever smaller ε: the largest and the mean."""
    h = (np.arange(160) + 1 / 2) / 160
    problem = hjsym.Problem.of(psi="h1 + max(0, h2 - 3/4)")
    drift = np.repeat([problem.sweep(1 / 4, (1 / 2, h)).grad[1]], 65, axis=0)  # it does not depend on h₁
    gaps = [abs(fields.mollified(drift, k)[0] - drift[0, k:-k]) for k in (32, 8, 2)]
    return np.array([gap.max() for gap in gaps]), np.array([gap.sum() / 160 for gap in gaps])


@fails("(5.7)", by="numerical")
def test_the_drift_is_not_approached_uniformly(witness):
    """‖aₙ − aₙ^ε‖_∞ → 0 as ε → 0."""
    assert drift_errors()[0].min() > 1 / 4
    witness("ψ = h₁ + max(0, h₂ − 3/4), t = 1/4: ∂f/∂h₂ jumps by 1 at h₂ = 1/2, so no continuous a^ε is within 1/2.")


@corrects("(5.7)", by="numerical")
def test_the_drift_is_approached_in_the_mean():
    """aₙ − aₙ^ε → 0 in L¹ on bounded sets, which is all that the proof uses."""
    means = drift_errors()[1]
    assert (means[1:] < means[:-1] / 3).all()


@holds("(5.8)", "(5.9)", by="numerical")
@pytest.mark.parametrize("n", [1, 3])
def test_the_mollified_drift(n):
    """|a^ε| ≤ sup |a| ≤ √2 and div a^ε ≥ 0."""
    system, (h, step) = hjsym.FiniteSystem(*PRIORS, m=n, n=n), np.linspace(0, 1, 11, retstep=True)
    grid = tuple(np.meshgrid(h, h, indexing="ij"))
    a = np.array([system.problem.sweep(1, grid).grad[1], system.sample(1, grid, samples=1000)["dh1"].mean(axis=0)])
    smoothed = np.array([fields.mollified(entry, 2) for entry in a])
    assert np.linalg.norm(smoothed, axis=0).max() <= np.linalg.norm(a, axis=0).max() <= np.sqrt(2)
    assert (np.gradient(smoothed[0], step, axis=0) + np.gradient(smoothed[1], step, axis=1)).min() > 0


@holds("(5.13)", "(5.15)", "(5.16)", by="numerical")
@pytest.mark.parametrize("n", SIZES)
def test_the_integral_of_the_remainder(n):
    """On D_t: ∫|rₙ| ≤ ∫ΔF̄ₙ/2n + E∫|∇(Fₙ − F̄ₙ)|²/2, ∫ΔF̄ₙ ≤ CT and E∫|∇(Fₙ − F̄ₙ)|² ≤ CT(1 + η^(−1/2))K, at C = 2."""
    part = on("inside", n)
    curvature, wobble = part.weights @ part.laplacian, part.weights @ part.wobble.mean(axis=0)
    assert part.weights @ abs(part.r) <= curvature / (2 * n) + wobble / 2
    assert curvature <= 2 and wobble <= 2 * (1 + ETA**-0.5) * np.sqrt(np.mean(part.deviation**2))


@holds("5/boundary-gradient", "5/pathwise-gradient-bound", by="numerical")
@pytest.mark.parametrize("n", SIZES)
def test_bounds_for_each_draw(n):
    """With Q = 1 + (|U| + |V|)/√(nη): ∫_∂D |∇Fₙ| + |∇F̄ₙ| ≤ CTQ, and ∫_D |∇(Fₙ − F̄ₙ)|² ≤ CTQ ‖Fₙ − F̄ₙ‖_∞, at C = 4."""
    edge, part = on("boundary", n), on("inside", n)
    slopes = np.hypot(edge.draws["dF_dh1"], edge.draws["dF_dh2"]) + np.hypot(edge.mean["dh1"], edge.mean["dh2"])
    assert (slopes @ edge.weights <= 4 * edge.noise_factor).all()
    assert (part.wobble @ part.weights <= 4 * part.noise_factor * np.maximum(part.deviation, edge.deviation)).all()


@holds("(5.17)", by="numerical")
def test_greens_identity():
    """∫|∇u|² = ∫_∂D u ∇u·n − ∫ uΔu ≤ ‖u‖_∞ (∫_∂D |∇u| + ∫|Δu|)."""
    u, region = sympy.sin(fields.x1 * fields.x2) + sympy.sqrt(fields.x1 + 1), Quarter(SPEED, ETA)
    evaluate = sympy.lambdify((fields.x1, fields.x2), [u, *grad(u), div(grad(u))])
    (inner, *slope, laplacian), (outer, *edge, _) = (evaluate(*rule[0]) for rule in (region.inside, region.boundary))
    area, (_, length, normal) = region.inside[1], region.boundary
    energy = area @ np.hypot(*slope) ** 2
    assert energy == pytest.approx(length @ (outer * (edge * normal).sum(axis=0)) - area @ (inner * laplacian))
    assert energy <= max(abs(inner).max(), abs(outer).max()) * (length @ np.hypot(*edge) + area @ abs(laplacian))


@holds("5/free-energy-splits-at-t=0", "6/free-energy-splits-at-t=0", "6/two-decoupled-free-energies", by="numerical")
def test_independent_signals_decouple():
    """For independent X and Y, Fₙ(0,h) is the sum of a free energy of x at h₁ and one of y at h₂, draw by draw."""
    system, h = hjsym.FiniteSystem("rademacher", "rademacher", m=3, n=5), np.array([[0.7, 0.7, 0], [1.3, 0, 1.3]])
    disorder = system.disorder(samples=1)
    both, first, second = system.observe(disorder, 0, tuple(h))["F"][0]
    assert both == pytest.approx(first + second, abs=1e-12)
    draw, x, y = [part[0] for part in disorder], signs(3), signs(5)
    alone = weights(x, y[:1], draw, 0, h[:, 1]), weights(x[:1], y, draw, 0, h[:, 2])
    assert [first, second] == pytest.approx([np.log(part.mean()) / np.sqrt(15) for part in alone], abs=1e-12)
