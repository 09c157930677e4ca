"""The monotone scheme, the other almost-everywhere solutions, and J(t)."""

from math import log, pi

import numpy as np
import pytest

from hjsym import InputError, Problem, weak

SPHERICAL = Problem.nonsymmetric("spherical", "spherical")
FAMILIES = [
    *(weak.not_partially_convex(dimension=d, spread=s, at=a) for d, s, a in [(1, 1, 1), (2, "1/2", 1), (4, 0.1, 3)]),
    *(weak.not_monotone(dimension=d, slope=s) for d, s in [(1, 3), (2, 2), (3, "1.01")]),
    weak.not_unique(),
    weak.not_unique(slope="1/2"),
]


@pytest.mark.parametrize(("h", "value"), [((0, 0), 3 / 4 - log(2)), ((1, 1), 1.434277921326883)])
def test_scheme_converges_at_first_order(h, value):
    result = weak.upwind(SPHERICAL, 1, h, steps=256)
    assert abs(result.f - value) < result.error < 8 * abs(result.f - value)
    assert result.order == pytest.approx(1, abs=0.15)


def test_scheme_on_a_box_needs_no_boundary_data():
    result = weak.upwind_grid(SPHERICAL, 1, 2, cells=64)
    errors = np.abs(result.f - SPHERICAL.sweep(1, np.meshgrid(*result.h, indexing="ij")).f)
    assert abs(result.f[32, 32] - 1.434277921326883) <= errors.max() < result.error < 0.1


@pytest.mark.parametrize(
    ("problem", "t", "h", "steps"),
    [
        (Problem.nonsymmetric("gauss_bernoulli(0.1)", "gauss_bernoulli(0.1)"), "32.625272013", (0, 0), 256),
        (Problem.of(psi="max(0, h1 - 1) + max(0, h2 - 1)"), 1, ("1/2", "1/2"), 256),
        (Problem.of(["rademacher"], hamiltonian="p1^2"), 2, ("1/10",), 512),
        (Problem.of(["spherical"] * 3), 3, (0, 0, 0), 64),
    ],
    ids=["first-order transition", "shock", "one axis", "three axes"],
)
def test_scheme_converges_to_the_hopf_value(problem, t, h, steps):
    result, value = weak.upwind(problem, t, h, steps=steps), float(problem.solve(t, h).f)
    coarse, middle, fine = (abs(level - value) for level in result.levels)
    assert coarse > 1.3 * middle > 1.3**2 * fine and fine < result.error


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: weak.upwind(Problem.of(["spherical"] * 5), 1), "5 axes"),
        (lambda: weak.upwind(SPHERICAL, 1, steps=100_000), "too many"),
        (lambda: weak.upwind(SPHERICAL, -1), "negative"),
        (lambda: weak.upwind(weak.not_unique().problem, 1), "not a problem"),
        (lambda: weak.not_monotone(slope=1), "never overtakes"),
        (lambda: weak.not_partially_convex(spread=2), "monotonicity too"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(("problem", "solution"), list({(each.problem, each.solution): 0 for each in FAMILIES}))
def test_each_family_names_a_weak_solution(problem, solution):
    weak.check(problem, solution, only=weak.DEFINITION, examples=2000).require()


@pytest.mark.parametrize("example", FAMILIES, ids=lambda example: example.candidate)
def test_each_hypothesis_is_needed(example):
    verdicts = weak.check(example.problem, example.candidate, only=weak.DEFINITION, examples=2000).verdicts
    assert verdicts == {label: "refuted" if label in example.breaks else "held" for label in weak.DEFINITION}
    assert weak.compare(example.problem, example.candidate, example.solution, examples=2000).verdict == "refuted"


@pytest.mark.parametrize("example", [FAMILIES[i] for i in (0, 1, 3, 4, 6)], ids=lambda example: example.candidate)
def test_j_grows_for_the_counterexamples(example):
    result = weak.energy(example.problem, example.candidate, example.solution, times=5)
    assert result.J[0] < 1e-25 and result.grows


def test_j_never_grows_for_weak_solutions():
    result = weak.energy(SPHERICAL, None, Problem.nonsymmetric("spherical", "gaussian", alpha=2), horizon=2, times=6)
    assert not result.grows and (np.diff(result.J) < 0).all() and (result.error <= 1e-3 * result.J[0]).all()


def test_j_integrates_over_the_cone():
    linear = weak.Formulas("p1*p2", "h1 + h2")
    result = weak.energy(linear, "h1 + h2 + t + 3", "h1 + h2 + t", times=3)
    assert result.speed == pytest.approx(1 + 2**0.5)
    assert pytest.approx(9 * pi / 4 * (result.speed * (1 - result.t)) ** 2, rel=1e-6) == result.J
    assert (
        pytest.approx([1.5, 0.5, 0]) == weak.energy(weak.Formulas("p1", "h1"), "1", "0", eta="1/2", speed=2, times=3).J
    )
