"""Section 6: ψ in the two special cases, and the concentration of Fₙ."""

from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import hjsym
from hjsym import weak
from hjsym.ledger import corrects, fails, holds

from .posteriors import signs, slopes, weights
from .solutions import seeded

SPHERE, COIN = hjsym.prior("spherical"), hjsym.prior("rademacher")


def at_time_zero(m, n, h):
    """F̄ₙ(0,h) for ±1 entries, from the finite system and not from ψ."""
    return hjsym.FiniteSystem(COIN, COIN, m=m, n=n).free_energy(0, h, samples=4000)


@fails("(2.8)", "Lemma 6.2", "6/iid-tensorisation", "6/iid-psi", by="numerical")
def test_the_first_weight_in_the_iid_case(witness):
    """F̄ₙ(0,h₁,0) = √(m(n) m(1)/n) F̄₁(0,h₁,0), so that ψ has the first weight √(α m(1))."""
    true, printed = at_time_zero(8, 4, (1, 0)), 2 * at_time_zero(2, 1, (1, 0)).free_energy
    assert printed > true.free_energy + 20 * true.stderr
    witness(f"±1 entries, m(n) = 2n, h = (1, 0): F̄₄ is {true.free_energy:.2f}, and the formula gives {printed:.2f}.")


@corrects("(2.8)", "Lemma 6.2", "6/iid-tensorisation", "6/iid-psi", by="numerical")
@holds("6/iid-rate", by="numerical")
@pytest.mark.parametrize(("m", "n"), [(2, 1), (5, 3), (9, 4)])
def test_psi_in_the_iid_case(m, n):
    """F̄ₙ(0,h) = √(m/n) ψ_X(h₁) + √(n/m) ψ_Y(h₂), so the first weight is √(α/m(1)), and the error is at most M β(n)."""
    found, parts = at_time_zero(m, n, (1, 1 / 2)), np.array([COIN.psi(1), COIN.psi("1/2")], dtype=float)
    exact = parts @ np.sqrt([m / n, n / m])
    assert abs(found.free_energy - exact) <= 4 * found.stderr + 1e-12
    assert abs(exact - float(hjsym.Problem.nonsymmetric(COIN, COIN, alpha=2).solve(0, (1, "1/2")))) <= (
        abs(m / n - 2) + 1e-12
    )


def on_spheres(m, n, h):
    """F̄ₙ(0,h), from certified values."""
    return (m * float(SPHERE.psi(h[0], size=m)) + n * float(SPHERE.psi(h[1], size=n))) / np.sqrt(m * n)


@fails("(2.9)", "Lemma 6.3", "6/spherical-psi", by="numerical")
def test_the_weights_in_the_spherical_case(witness):
    """With G(h) = h − log(1 + 2h)/2, the limit of F̄ₙ(0,·) is ψ = α G(h₁) + G(h₂)/α."""
    printed = 4 * float(SPHERE.psi(1)) + float(SPHERE.psi("1/2")) / 4
    found = [on_spheres(4 * n, n, (1, 1 / 2)) for n in (256, 65536)]
    assert all(printed - value > 0.8 for value in found)
    witness(f"α = 4, h = (1, 1/2): F̄ₙ is {found[0]:.5f} at n = 256 and {found[1]:.5f} at 65,536; ψ is {printed:.5f}.")


@corrects("(2.9)", "Lemma 6.3", "6/spherical-psi", by="numerical")
@holds("6/spherical-rate", "(2.4)", by="numerical")
@pytest.mark.parametrize("n", [1, 16, 256, 4096])
def test_psi_in_the_spherical_case(n):
    """F̄ₙ(0,·) tends to ψ = √α G(h₁) + G(h₂)/√α, and is within M (n^(−1/2) + β(n)) of it on [0,M]²."""
    problem = hjsym.Problem.nonsymmetric(SPHERE, SPHERE, alpha=4)
    for h in [(1, 0.5), (0.125, 8), (8, 8)]:
        assert abs(on_spheres(4 * n + 1, n, h) - float(problem.solve(0, h))) <= max(h) * (n**-0.5 + 1 / n)


@fails("6/spherical-normalisation", "(6.2)", "6/spherical-rate-in-h2", by="certificate")
def test_the_subscript_is_n(witness):
    """One sphere of dimension m has the free energy √(n/m) F̄₁(0,h₁,0), within C h₁/√m of G(h₁); so too in h₂."""
    first, large, limit = SPHERE.psi(1, size=1), SPHERE.psi(1, size=10**6), SPHERE.psi(1)
    assert first.lower - max(large.upper, limit.upper) > 0.04
    witness(f"m = n, h₁ = 1: F̄₁ is {first.value:.4f} whatever n is, and the other two tend to {limit.value:.4f}.")


@corrects("6/spherical-normalisation", "(6.2)", "6/spherical-rate-in-h2", by="numerical")
@pytest.mark.parametrize(("m", "n"), [(1, 2), (12, 3)])
def test_one_sphere(m, n):
    """With F̄ₙ for F̄₁, and C = 2."""
    found = hjsym.FiniteSystem(SPHERE, SPHERE, m=m, n=n).free_energy(0, (1, 1 / 4), samples=200)
    assert abs(found.free_energy - on_spheres(m, n, (1, 1 / 4))) <= 4 * found.stderr + 1e-9
    for size, h in [(m, 1 / 64), (m, 1), (n, 64)]:
        assert abs(float(SPHERE.psi(h, size=size)) - float(SPHERE.psi(h))) <= 2 * h / np.sqrt(size)


@cache
def spread(n, box):
    """If X and Y are all ones, Fₙ − F̄ₙ is linear in the noise. This is its variance at the corner of [0, box]³."""
    system = hjsym.FiniteSystem("discrete(1:1)", "discrete(1:1)", m=n, n=n)
    one, other = (system.disorder(seed=seed) for seed in (0, 1))
    here, there = (np.hstack([slopes(system, d, p, box, (box, box)).ravel() for p in "WUV"]) for d in (one, other))
    assert here == pytest.approx(there, rel=1e-6)
    return here @ here


def absolute_moment(rate, variance):
    """E exp(rate |g|) for a centred Gaussian g."""
    return 2 * np.exp(rate**2 * variance / 2) * stats.norm.cdf(rate * np.sqrt(variance))


@fails("(6.3)", by="numerical")
def test_hoelder_is_not_an_equality(witness):
    """The mean of the product of three exponentials equals the product of their L³ norms."""
    left, right = absolute_moment(1, spread(2, 1)), absolute_moment(3, spread(2, 1)) ** (1 / 3)
    assert right > 10 * left
    witness(f"X and Y all ones, m = n = 2, t = h₁ = h₂ = λ = 1: the sides are {left:.1f} and {right:.0f}.")


@cache
def all_signals(n=3, box=1):
    """Fₙ at the corner of the box, indexed by the draw of the noise, by X and by Y."""
    system, vectors = hjsym.FiniteSystem(COIN, COIN, m=n, n=n), signs(n)
    draw, i, j = np.indices((300, 2**n, 2**n)).reshape(3, -1)
    disorder = system.disorder(samples=300)
    every = vectors[i], vectors[j], disorder.W[draw], disorder.U[draw], disorder.V[draw]
    return system.observe(every, box, (box, box), moments=False)["F"].reshape(300, 2**n, 2**n)


@corrects("(6.3)", "(6.4)", by="numerical")
@holds("(6.6)", "(6.7)", "6/linear-exponential-moment", by="numerical")
@pytest.mark.parametrize("rate", [0.01, 0.3, 1])
def test_exponential_moments(rate):
    """E exp λ|F − F̄| is at most the product of the three L³ norms. For m = n, the parts due to X and to Y have
    E exp λ|·| ≤ 2 exp(8λ²M²/n), that due to the noise ≤ 2 exp(3λ²M/n), and the whole ≤ 2 exp(19λ²M²/n)."""
    f = all_signals()
    over_x, over_both = f.mean(axis=1, keepdims=True), f.mean(axis=(1, 2), keepdims=True)
    parts = [np.exp(rate * abs(part)) for part in (f - over_x, over_x - over_both, over_both - f.mean())]
    whole = np.exp(rate * abs(f - f.mean())).mean()
    assert whole <= (parts[0] * parts[1] * parts[2]).mean() <= np.prod([(part**3).mean() for part in parts]) ** (1 / 3)
    assert max(parts[0].mean(axis=1).max(), parts[1].mean(axis=2).max()) <= 2 * np.exp(8 * rate**2 / 3)
    assert parts[2].mean() <= 2 * np.exp(rate**2) and whole <= 2 * np.exp(19 * rate**2 / 3)


@fails("(6.4)", by="numerical")
def test_an_absolute_value_costs_a_factor(witness):
    """E_G exp λ|E_{X,Y}Fₙ − F̄ₙ| ≤ exp(Cλ²M/n)."""
    rates = np.array([1e-2, 1e-4, 1e-6])
    needed = np.log(absolute_moment(rates, spread(2, 1))) / (rates**2 / 2)
    assert needed[1:] / needed[:-1] == pytest.approx(100, rel=0.02)
    witness(f"X and Y all ones, n = 2, λ = 1e-2, 1e-4, 1e-6: C must be {', '.join(f'{c:.3g}' for c in needed)}.")


@holds("(6.5)", "(6.8)", by="numerical")
@pytest.mark.parametrize(("m", "n"), [(2, 3), (5, 4)])
def test_derivatives_in_the_disorder(m, n):
    """N∇F is √(2t/N)⟨xyᵀ⟩ in W, √(2h₁)⟨x⟩ in U, √(2h₂)⟨y⟩ in V, and ⟨(2t/N)(Y·y)x + 2h₁x⟩ in X.
    The last has entries of at most 2M(n/N + 1), and a norm of at most √m times that, on spheres too."""
    system, x, y, scale, t, h = hjsym.FiniteSystem(COIN, COIN, m=m, n=n), signs(m), signs(n), np.sqrt(m * n), 2, (1, 2)
    disorder = system.disorder()
    gibbs = weights(x, y, [part[0] for part in disorder], t, h)
    gibbs /= gibbs.sum()
    mean_x, mean_y, mean_xy = gibbs.sum(axis=1) @ x, gibbs.sum(axis=0) @ y, x.T @ gibbs @ y
    expected = {"W": np.sqrt(2 * t / scale) * mean_xy, "U": np.sqrt(2 * h[0]) * mean_x, "V": np.sqrt(2 * h[1]) * mean_y}
    expected["X"] = 2 * t / scale * mean_xy @ disorder.Y[0] + 2 * h[0] * mean_x
    for part, value in expected.items():
        assert scale * slopes(system, disorder, part, t, h) == pytest.approx(value, abs=1e-7)
    assert abs(expected["X"]).max() <= (most := 4 * (n / scale + 1))
    spheres = hjsym.FiniteSystem(SPHERE, SPHERE, m=m, n=n)
    assert scale * np.linalg.norm(slopes(spheres, spheres.disorder(), "X", t, h)) <= np.sqrt(m) * most


@holds("Lemma 6.4", by="numerical")
@pytest.mark.parametrize("n", [2, 10, 1000])
def test_levy(n):
    """On the unit sphere, one coordinate is at least t from its mean with probability at most 2 exp(−nt²/2)."""
    t = np.linspace(0, 1, 50)
    assert (special.betainc((n - 1) / 2, 1 / 2, 1 - t**2) <= 2 * np.exp(-n * t**2 / 2)).all()


@fails("(6.9)", "(6.11)", "6/sup-moment-with-noise-factor", "6/sup-moment", by="numerical")
def test_no_rate_serves_every_box(witness):
    """For some λ > 0 and every M, exp(λ²n|Fₙ − F̄ₙ|²) has a finite mean at each point of [0,M]³."""
    assert [n * spread(n, box) for n, box in [(1, 1), (2, 1), (3, 100)]] == pytest.approx([6, 6, 600])
    witness("X and Y all ones: √n (Fₙ − F̄ₙ) at (M, M, M) is Gaussian of variance 6M, so the mean is ∞ if 12λ²M ≥ 1.")


@cache
def deviations(n, box):
    """The disorder, the nodes of a net of [0, box]³, and Fₙ on it."""
    system, net = hjsym.FiniteSystem(COIN, "bernoulli(1/2)", m=n, n=n), box * np.indices((4, 4, 4)).reshape(3, -1) / 3
    disorder = system.disorder(samples=300)
    return disorder, net, system.observe(disorder, net[0], tuple(net[1:]), moments=False)["F"]


@corrects("(6.9)", "(6.11)", "6/sup-moment-with-noise-factor", "6/sup-moment", by="numerical")
@holds("6/jensen-step", by="numerical")
@pytest.mark.parametrize(("n", "box"), [(1, 1), (6, 1), (6, 30)])
def test_a_rate_of_order_one_over_m(n, box):
    """At λ = 1/(6M), E sup exp(λ²n|Fₙ − F̄ₙ|²) stays bounded, and its logarithm bounds λ²n E sup |Fₙ − F̄ₙ|²."""
    f = deviations(n, box)[2]
    exponent = n * ((f - f.mean(axis=0)) ** 2).max(axis=1) / (6 * box) ** 2
    assert exponent.mean() <= np.log(np.exp(exponent).mean()) <= 1


@holds("6/hoelder-continuity", by="numerical")
@pytest.mark.parametrize(("n", "box"), [(1, 1 / 3), (6, 1 / 3), (6, 1e-6)])
def test_hoelder_continuity(n, box):
    """|Fₙ(t,h) − Fₙ(t′,h′)| ≤ 5 (1 + (|W|_op + |U| + |V|)/√n)(|t − t′|^(1/2) + |h − h′|^(1/2)) at distances up to 1."""
    (_, _, W, U, V), net, f = deviations(n, box)
    noise = np.linalg.norm(W, 2, axis=(1, 2)) + np.linalg.norm(U, axis=1) + np.linalg.norm(V, axis=1)
    apart = net[:, :, None] - net[:, None]
    distance = np.sqrt(abs(apart[0])) + np.sqrt(np.hypot(*apart[1:]))
    assert (abs(f[:, :, None] - f[:, None]) <= 5 * (1 + noise / np.sqrt(n))[:, None, None] * distance).all()


@fails("(6.10)", by="numerical")
def test_leaving_the_net_costs_a_factor(witness):
    """The supremum of exp(λ²n|Fₙ − F̄ₙ|²) over the box exceeds that over the net by a factor exp(O(ε)), in the mean."""
    system = hjsym.FiniteSystem("discrete(1:1)", "discrete(1:1)", m=1, n=1)
    corners = np.indices((2, 2, 2)).reshape(3, -1).astype(float)  # |F − F̄| is convex in √t, √h₁ and √h₂

    def mean_supremum(nearest):
        nodes = corners.clip(nearest)
        f = system.sample(nodes[0], tuple(nodes[1:]), samples=2000, moments=False)["F"]
        return np.exp((f - nodes.sum(axis=0)) ** 2 / 100).max(axis=1).mean()

    gaps = np.array([(mean_supremum(0) - mean_supremum(mesh)) / mesh for mesh in (1e-4, 1e-6, 1e-8)])
    assert gaps[1:] / gaps[:-1] == pytest.approx(10, rel=0.05)
    witness(f"X = Y = 1, λ = 1/10, ε = 1e-4, 1e-6, 1e-8: the excess over ε is {', '.join(f'{g:.3g}' for g in gaps)}.")


@holds("(6.13)", "6/moment-of-Wx", "(6.14)", by="numerical")
def test_moments_of_gaussian_vectors():
    """For a standard Gaussian g in ℝⁿ and λ² ≤ 1/4: E exp(λ²|g|²) = (1 − 2λ²)^(−n/2) ≤ exp(2λ²n), so that
    E exp(λ²|g|²/n) ≤ √e and P{λ²|g|² ≥ t} ≤ exp(2λ²n − t)."""
    g, room = sympy.Symbol("g"), sympy.Symbol("r", positive=True)  # r = 1 − 2λ²
    assert sympy.integrate(sympy.exp(-room * g**2 / 2), (g, -sympy.oo, sympy.oo)) ** 2 == 2 * sympy.pi / room
    square, n, t = np.meshgrid(np.linspace(1e-3, 1 / 4, 30), [1, 10, 300], np.geomspace(0.1, 300, 30))
    assert (-np.log1p(-2 * square) / 2 <= 2 * square).all()
    assert (stats.chi2.sf(t / square, n) <= np.exp(2 * square * n - t)).all()


@holds("(6.12)", "6/operator-norm-moment", by="numerical")
@pytest.mark.parametrize("n", [1, 8, 64])
def test_moments_of_the_operator_norm(n):
    """For m = 2n and λ = 1/4, E exp(λ²(1 + (|W|²_op + |U|² + |V|²)/n)) ≤ 2."""
    _, _, W, U, V = hjsym.FiniteSystem(SPHERE, SPHERE, m=2 * n, n=n).disorder(samples=100)
    total = np.linalg.norm(W, 2, axis=(1, 2)) ** 2 + (U**2).sum(axis=1) + (V**2).sum(axis=1)
    assert np.exp((1 + total / n) / 16).mean() <= 2


def net_of_the_disc():
    """The centre, 6 points at radius 0.53 and 12 at 0.999, in thousandths."""
    rings = [(530, np.pi * (k / 3 + 1 / 12)) for k in range(6)] + [(999, np.pi * k / 6) for k in range(12)]
    return np.array([(0, 0)] + [(r * np.cos(angle), r * np.sin(angle)) for r, angle in rings]).astype(int)


@fails("(6.15)", by="proof")
def test_a_net_can_have_more_than_four_to_the_m_points(witness):
    """A 1/2-separated 1/2-net of the unit ball of ℝᵐ has at most 4ᵐ points."""
    net = net_of_the_disc()
    assert (net**2).sum(axis=1).max() <= 1000**2
    assert all((a - b) @ (a - b) > 500**2 for a, b in combinations(net, 2))
    # Each point of the disc is within 36 of a node, and each node within 464 of the net.
    nodes = 50 * (np.indices((41, 41)).reshape(2, -1).T - 20)
    nodes = nodes[(nodes**2).sum(axis=1) <= 1036**2]
    assert ((nodes[:, None] - net) ** 2).sum(axis=2).min(axis=1).max() <= 464**2
    assert len(net) > 4**2
    witness(f"m = 2: the centre, a hexagon of radius 0.53 and a 12-gon of radius 0.999 are {len(net)} such points.")


@corrects("(6.15)", by="proof")
def test_the_volume_bound():
    """The disjoint balls have radius 1/4 and lie within 5/4 of the centre, so there are at most 5ᵐ."""
    radius = Fraction(1, 2) / 2
    assert (1 + radius) / radius == 5 and len(net_of_the_disc()) <= 5**2


@holds("6/net-bound-on-operator-norm", by="property")
@seeded
@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=1, max_size=4))
def test_the_norm_on_a_net(rows):
    """|W|_op ≤ sup over the net of |Wx|, plus |W|_op/2."""
    norm = np.linalg.norm(rows, 2)
    assert norm <= np.linalg.norm(net_of_the_disc() @ np.transpose(rows) / 1000, axis=1).max() + norm / 2


@holds("6/sparse-data-in-A(c)", by="property")
@pytest.mark.parametrize("sparsity", ["1/2", "1/1000"])
def test_sparse_initial_conditions(sparsity):
    """For sparse i.i.d. entries in [−1, 1] and m = n, ψ(0) = 0, ‖ψ‖_Lip ≤ √2, and a weak solution exists."""
    problem = hjsym.Problem.nonsymmetric(f"sparse_rademacher({sparsity})", f"bernoulli({sparsity})")
    assert problem.solve(0).upper == 0 and np.hypot(*map(float, problem.solve(0, (1000, 1000)).grad)) <= np.sqrt(2)
    weak.check(problem, only=weak.DEFINITION, box=10 / Fraction(sparsity), examples=60).require()
