"""Sweeps, thresholds and phase diagrams for sums of terms and joint priors, against the solver for one term."""

import json
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hjsym import Problem, phase_diagram
from hjsym.errors import LimitError
from hjsym.numeric.balls import precision
from hjsym.solvers.general import cover, enclosed_events, general_thresholds, landscape
from hjsym.solvers.general.ball_map import BallMap
from hjsym.solvers.general.general_solver import GeneralSolver
from hjsym.solvers.general.landscape import Landscape

SIGNS = "joint((1,1):1/4,(1,-1):1/4,(-1,1):1/4,(-1,-1):1/4)"
RARE = "discrete(0:0.98999999, -1:0.005, 1:0.005, -100:0.000000005, 100:0.000000005)"
CUBES = "p1^3 + 0.9*p2^3"
CUBE_JUMPS = ["0.5892019820462031524", "0.6546688689402257249"]

# A prior and the power of its overlap, with the time of its transition for the coefficient 1 to three digits.
PARTS = st.sampled_from(
    [
        ("rademacher", 3, 0.589),
        ("spherical", 3, 0.728),
        ("rademacher", 2, 0.25),
        ("spherical", 2, 0.25),
        ("sparse_rademacher(1/20)", 2, 74.7),
        ("bernoulli(1/50)", 2, 223),
    ]
)
CLOSE = st.sampled_from(["0.9", "0.99", "1.003", "1.02"])


@st.composite
def sums(draw):
    """Priors, the terms of H, and each part as a problem of one term. All their transitions lie near t = 1."""
    parts = draw(st.lists(PARTS, min_size=2, max_size=3))
    factors = ["1", *draw(st.lists(CLOSE, min_size=len(parts) - 1, max_size=len(parts) - 1, unique=True))]
    sizes = [Fraction(str(t)) * Fraction(factor) for (_, _, t), factor in zip(parts, factors, strict=True)]
    terms = [f"{c}*p{i}^{k}" for i, ((_, k, _), c) in enumerate(zip(parts, sizes, strict=True), 1)]
    alone = [Problem.of([x], hamiltonian=f"{c}*p^{k}") for (x, k, _), c in zip(parts, sizes, strict=True)]
    return [x for x, _, _ in parts], terms, alone


def transitions(found):
    return [each for each in found if each.order]


def holds(enclosure, value):
    return abs(Fraction(enclosure.value_text) - Fraction(value)) <= Fraction(enclosure.radius_text) + Fraction("1e-19")


@settings(max_examples=8)
@given(sums(), st.sampled_from([0, 0.001]))
def test_exclusion_finds_the_sum_of_independent_parts(drawn, field):
    priors, terms, alone = drawn
    t, h = np.linspace(0.7, 1.3, 301), [np.array([field])] * len(priors)
    with np.errstate(all="ignore"):
        f, z = GeneralSolver(Problem.of(priors, hamiltonian=" + ".join(terms))).sweep(t, h)
    parts = [part.sweep(t, field) for part in alone]
    assert f == pytest.approx(sum(part.f for part in parts), abs=1e-12)
    assert z == pytest.approx(np.array([part.grad[0] for part in parts]), abs=1e-6)


@settings(max_examples=2)
@given(sums())
def test_the_cover_finds_the_transitions_of_independent_parts(drawn):
    priors, terms, alone = drawn
    events = GeneralSolver(Problem.of(priors, hamiltonian=" + ".join(terms))).thresholds(
        [Fraction(0)] * len(priors), 15
    )
    expected = sorted((each for part in alone for each in transitions(part.thresholds(digits=20))), key=float)
    found = sorted((event for event in events.found if event.order), key=lambda event: float(event.t))
    assert events.is_complete
    assert [event.order for event in found] == [each.order for each in expected]
    assert all(event.t.overlaps(each.ball()) for event, each in zip(found, expected, strict=True))


@settings(max_examples=2)
@given(sums())
def test_a_weak_coupling_moves_each_jump_a_little(drawn):
    priors, terms, alone = drawn
    problem = Problem.of(priors, hamiltonian=" + ".join([*terms, "1e-7*p1^2*p2^2"]))
    found = problem.thresholds()
    expected = sorted(float(each) for part in alone for each in transitions(part.thresholds(digits=8)))
    assert found.complete
    assert list(map(float, transitions(found))) == pytest.approx(expected, rel=1e-3)
    t = np.linspace(0.7, 1.3, 61)
    gain = problem.sweep(t).f - sum(part.sweep(t).f for part in alone)
    assert (gain > -1e-12).all() and (gain < 1.3e-7).all()


def test_a_joint_sweep_leaves_no_local_maximum():
    sweep = Problem.of([SIGNS], hamiltonian=CUBES).sweep("0.6:0.66:4")
    assert sweep.f[1:3] == pytest.approx([0.01777279275410700692, 0.03041352650937494469], abs=1e-13)


@pytest.mark.parametrize("coupling", ["", " + 1e-25*p1*p2"])
def test_a_sweep_sees_a_prior_with_two_scales(coupling):
    problem = Problem.of([RARE, "sparse_rademacher(1/100)"], hamiltonian=f"p1^2 + 60*p2^2{coupling}")
    assert problem.sweep("16.9:18.4:2").f[0] == pytest.approx(0.0389393285793117, abs=1e-14)


@pytest.mark.parametrize("coupling", ["", " + 1e-25*p1^2*p2^2"])
def test_both_jumps_of_two_cubes(coupling):
    found = Problem.of(["rademacher"] * 2, hamiltonian=CUBES + coupling).thresholds()
    assert found.complete
    assert [each.name for each in found[:4]] == ["lower spinodal", "first-order transition"] * 2
    assert float(found[0]) == pytest.approx(0.53813, abs=1e-5)
    assert all(map(holds, transitions(found), CUBE_JUMPS))
    first, second = transitions(found)
    assert [float(z) for z in first.below.overlaps] == [0, 0] and float(first.below.mmse) == 1
    assert float(first.above.overlaps[1]) == 0 and first.above.overlaps[0].value == second.above.overlaps[1].value


def test_the_overlaps_beside_a_jump_in_closed_form():
    """With H = p² + p³ a spherical branch has t = 1/(2(1 − z)(2 + 3z)), and the MMSE is 1 − (z² + z³)/2."""
    lower, jump, unstable = Problem.of(["spherical"], hamiltonian="p1^2 + p1^3").thresholds(digits=25)
    with mpmath.workdps(50):
        z = mpmath.findroot(lambda z: z + mpmath.log(1 - z) + (z**2 + z**3) / ((1 - z) * (2 + 3 * z)), 0.22)
        assert holds(jump.above.overlaps[0], str(z)) and holds(jump.above.mmse, str(1 - (z**2 + z**3) / 2))
    assert jump.above.overlaps[0].certified and jump.below.overlaps[0].value == 0
    assert lower.below == lower.above == jump.below
    assert holds(unstable.below.overlaps[0], "1/3") and unstable.below == unstable.above


def test_the_overlaps_of_one_term_are_those_of_solve():
    problem = Problem.of(["sparse_rademacher(1/20)", "bernoulli(1/20)", "spherical"], hamiltonian="p1^2")
    for each in problem.thresholds(("1/100", 1, 0), digits=20):
        for side, state in ((-2, each.below), (2, each.above)):
            solution = problem.solve(Fraction(each.value_text) + side * Fraction(each.radius_text), ("1/100", 1, 0))
            assert all(entry.certified for entry in state.overlaps)
            assert list(map(float, state.overlaps)) == pytest.approx(list(map(float, solution.grad)), rel=1e-14)
            assert float(state.mmse) == pytest.approx(float(solution.mmse), rel=1e-14)


def test_a_second_onset_on_a_face():
    """z₁ = 1 − 1/(4t) while z₂ = 0, and z₂ leaves 0 once 2t(1 + z₁) = 1."""
    found = Problem.of(["spherical"] * 2, hamiltonian="p1^2 + p2^2/2 + p1*p2^2/2").thresholds(digits=20)
    first, second = transitions(found)
    assert found.complete and holds(first, "1/4") and holds(second, "3/8")
    assert holds(second.below.overlaps[0], "1/3") and second.below == second.above


def test_a_joint_prior_of_equal_entries_is_one_signal():
    found = Problem.of(["joint((1,1):1/40, (-1,-1):1/40, (0,0):19/20)"]).thresholds(digits=10)
    expected = Problem.of(["sparse_rademacher(1/20)"], hamiltonian="p^2").thresholds(digits=10)
    assert found.complete
    assert [(each.name, each.t) for each in found] == [(each.name, each.t) for each in expected]


def test_a_joint_sweep_exactly_at_an_onset_on_a_face():
    """Y has the mean 0 whatever X is, so until z₂ leaves 0 at this t, X alone is a Rademacher signal."""
    problem, t = Problem.of(["joint((1,1):1/4, (1,-1):1/4, (-1,0):1/2)"], hamiltonian="p1^2 + p2^2"), 0.583668379
    assert problem.sweep(t).f == pytest.approx(Problem.of(["rademacher"], hamiltonian="p^2").sweep(t).f, abs=1e-13)


def test_a_formula_whose_slope_at_zero_is_rounded_has_a_certified_jump():
    """On the branch z = tanh(y) with y = 3tz², and the objective is log cosh(y) − 2yz/3."""
    _, jump = Problem.of(psi="log(cosh(h1))", hamiltonian="p1^3").thresholds()
    with mpmath.workdps(30):
        y = mpmath.findroot(lambda y: mpmath.log(mpmath.cosh(y)) - 2 * y * mpmath.tanh(y) / 3, 2)
        assert jump.certified and holds(jump, str(y / (3 * mpmath.tanh(y) ** 2)))


def test_a_jump_that_float64_misses_leaves_the_list_incomplete(monkeypatch):
    monkeypatch.setattr(landscape.Landscape, "ties", [])
    assert not Problem.of(["spherical"], hamiltonian="p1^2 + p1^3").thresholds().complete


def test_an_onset_that_float64_misses_leaves_the_list_incomplete(monkeypatch):
    monkeypatch.setattr(landscape.Landscape, "neutral", [])
    monkeypatch.setattr(cover, "_MOST_LINKS", 100)
    assert not Problem.of(["spherical"], hamiltonian="p1^2 + p1^3/9").thresholds().complete


def test_a_tie_below_the_global_maximum_is_not_certified(monkeypatch):
    """The second cube has the same tie on the branch where the first stays at 0, but that is a local maximum only."""
    problem = Problem.of(["spherical"] * 2, hamiltonian=f"{CUBES} + 1e-25*p1^2*p2^2")
    with np.errstate(all="ignore"):
        _, tie = landscape.Landscape(problem, [Fraction(0)] * 2).ties
    below, above = (side._replace(z=side.z * [0, 1]) for side in (tie.below, tie.above))
    monkeypatch.setattr(landscape.Landscape, "ties", [tie._replace(below=below, above=above)])
    (found,) = transitions(problem.thresholds())
    assert float(found) == pytest.approx(tie.t) and not found.certified


def test_a_proof_that_runs_out_of_time_says_so(monkeypatch):
    monkeypatch.setattr(general_thresholds, "MAX_SECONDS", 0)
    found = Problem.of(["spherical"], hamiltonian="p1^2 + p1^3").thresholds()
    assert not found.complete and "ran out" in found.notes[0]


def test_a_jump_of_one_part_has_no_certified_overlaps_while_another_is_in_doubt(monkeypatch):
    monkeypatch.setattr(general_thresholds, "MAX_SECONDS", 0)
    found = Problem.of(["spherical"] * 2, hamiltonian="p1^3 + p2^2 + p2^3/10").thresholds()
    (jump,) = [each for each in found if each.order == 1]
    assert jump.certified and not found.complete and not jump.above.overlaps[1].certified


def test_every_stationary_point_of_two_coupled_cubes():
    """Each spherical cube has z = 0 and the roots of 6tc·z(1 − z) = 1."""
    sweep = Problem.of(["spherical"] * 2, hamiltonian=f"{CUBES} + 1e-20*p1^2*p2^2").sweep(1.0, branches=True)
    roots = [[0, *(0.5 + sign * (0.25 - 1 / (6 * c)) ** 0.5 for sign in (-1, 1))] for c in (1, 0.9)]
    expected = sorted(
        (round(a, 9), round(b, 9), 1 not in (i, j)) for i, a in enumerate(roots[0]) for j, b in enumerate(roots[1])
    )
    assert sorted((*branch.grad.round(9), branch.stable) for branch in sweep.branches) == expected
    assert not sweep.state_evolution.grad.any()


def test_the_tricritical_point_of_the_matrix_tensor_model():
    diagram = phase_diagram(lambda g: Problem.of(["spherical"], hamiltonian=f"p^2 + ({g})*p^3"), "0:2:4", digits=20)
    (point,) = diagram.tricritical
    assert point.kind == "onset" and point.parameter.certified and holds(point.parameter, "2/3")
    assert abs(point.t - 0.25) < 1e-19
    assert diagram.columns()["lower_spinodal"][-1] == pytest.approx(3 / 16)


@pytest.mark.parametrize(
    "hamiltonian, values, kind, t",
    [
        ("p^2 + g*p^4", "0:3:3", "cusp", 9 / 32),  # 1/t = 4(1 − z)(1 + 2gz²) has an inflection at z = 1/3
        ("p^2 + g*p^4", "0:2:2", "cusp", 9 / 32),
        ("g*p^2 + p^3", "0:4:2", "onset", 1 / 6),
    ],
)
def test_a_tricritical_point_is_found_on_a_column_and_beside_a_pure_tensor(hamiltonian, values, kind, t):
    problem = Problem.of(["spherical"], hamiltonian=hamiltonian, parameters=["g"])
    (point,) = phase_diagram(problem, values, name="g").tricritical
    assert point.kind == kind and point.parameter.certified and holds(point.parameter, "3/2")
    assert abs(point.t - t) < 1e-9


def test_equal_parts_share_one_tricritical_point():
    problem = Problem.of(["spherical"] * 2, hamiltonian="p1^2 + p2^2 + g*(p1^3 + p2^3)", parameters=["g"])
    (point,) = phase_diagram(problem, "0.6:0.7:2", name="g").tricritical
    assert point.parameter.certified and holds(point.parameter, "2/3")


def test_two_entries_that_leave_0_together_do_so_without_a_jump():
    """The cost (z₁³ + z₂³)/6 outweighs g z₁²z₂/4 in every direction while g³ < 2."""
    problem = Problem.of(["spherical"] * 2, hamiltonian="p1^2 + p2^2 + g*p1^2*p2", parameters=["g"])
    assert phase_diagram(problem, [1.24, 1.25], name="g").columns()["second_order"] == pytest.approx([0.25] * 2)


def test_a_jump_is_certified_while_another_prior_is_saturated():
    """z₂ is 1 to a hundred digits there, which leaves a problem in z₁ alone."""
    skewed = "discrete(29/30:1/30, -1/30:29/30)"
    found = Problem.of([skewed, "rademacher"], hamiltonian="p1^2*p2/5 + p2^2/2 + p1^3/10").thresholds([0, "1e-6"])
    alone = Problem.of([skewed], hamiltonian="p^2/5 + p^3/10").thresholds()
    assert found.complete and [each.t for each in found] == [each.t for each in alone]


def test_a_jump_beside_the_tricritical_point_is_enclosed():
    """To first order in g − 2/3, the objective is (t − 1/4)z² + (g − 2/3)z³/4 − z⁴/8, so z jumps by g − 2/3."""
    problem, h = Problem.of(["spherical"], hamiltonian="p^2 + 0.6667*p^3"), [Fraction(0)]
    with np.errstate(all="ignore"):
        (jump,) = Landscape(problem, h).ties
    starts = [enclosed_events.exact_point(side.z, jump.t) for side in (jump.below, jump.above)]
    with precision(220):
        _, (z, _) = enclosed_events.tie(BallMap(problem, h), *starts, 60)
    assert float(z) == pytest.approx(0.6667 - 2 / 3, rel=1e-3)


def test_an_instability_just_after_another_is_certified():
    """z₃ rests at 1/7500, so z₂ leaves 0 at t = 18750. Almost at once it lifts z₁."""
    priors = ["rademacher", "rademacher", "bernoulli(1/50)"]
    found = Problem.of(priors, hamiltonian="p2^2*p3/10 + p1^2*p2", weights=[1, 1, "1/3"]).thresholds()
    assert found.complete and found[-2].t == 18750 < found[-1].t < 18751


def test_a_cusp_of_two_terms_is_that_of_one():
    """p₂(p₁ + p₃) with equal outer layers is the matrix with a side of twice the weight."""

    def found(**problem):
        return phase_diagram(Problem.of(**problem), "0.01:0.2:3", lambda h: [h] * len(problem["priors"])).tricritical

    (point,) = found(priors=["spherical"] * 3, hamiltonian="p1*p2^2 + p3*p2^2")
    (expected,) = found(priors=["spherical"] * 2, hamiltonian="p1*p2^2", weights=[2, 1])
    assert point.kind == "cusp" and point.parameter.certified
    assert (point.parameter.value, point.t) == (expected.parameter.value, expected.t)


def test_the_command_gives_the_overlaps_and_exits_with_0(cli):
    run = cli("thresholds", *["--prior", "rademacher"] * 2, "--hamiltonian", CUBES, "--json")
    jump = json.loads(run.out)[1]
    assert run.status == 0 and jump["complete"] and jump["overlaps_below"] == ["0", "0"]
    assert float(jump["mmse_above"]) == pytest.approx(1 - float(jump["overlaps_above"][0]) ** 3 / 1.9, abs=1e-14)


def chain(priors):
    return Problem.of(priors, hamiltonian=" + ".join(f"p{i}*p{i + 1}" for i in range(1, len(priors))))


def test_a_chain_of_20_layers_leaves_zero_at_the_top_of_its_spectrum():
    onset, _ = found = chain(["spherical"] * 20).thresholds()
    with mpmath.workdps(30):
        assert found.complete and holds(onset, str(1 / (4 * mpmath.cos(mpmath.pi / 21))))


@pytest.mark.parametrize("t", [75, 78])
def test_a_long_chain_on_either_side_of_its_jump(t):
    """State evolution from the top gives the other local maximum, beside z = 0."""
    problem, z = chain(["sparse_rademacher(1/20)"] * 20), np.full(20, 0.05)
    for _ in range(300):
        y = t * np.convolve(z, [1, 0, 1], "same")
        psi, z = problem.initial.priors[0].floats(y, [0, 1])
    expected = max(0, psi.sum() - z @ y + t * z[1:] @ z[:-1])
    solution = problem.solve(t, digits=8)
    assert solution.certified and float(solution) == pytest.approx(expected, rel=1e-7) and (expected > 0) == (t > 76)
    assert problem.sweep(t).f == pytest.approx(expected, abs=1e-12)


def test_a_star_is_a_matrix_with_a_wider_side():
    star = Problem.of(["sparse_rademacher(1/20)"] * 8, hamiltonian=" + ".join(f"p1*p{i}" for i in range(2, 9)))
    matrix, t = Problem.of(["sparse_rademacher(1/20)"] * 2, weights=[1, 7]), np.linspace(30, 90, 61)
    assert star.sweep(t).f == pytest.approx(matrix.sweep(t).f, abs=1e-12)


def test_a_long_ring_is_refused():
    with pytest.raises(LimitError, match="chain"):
        Problem.of(["spherical"] * 7, hamiltonian=" + ".join(f"p{i}*p{i % 7 + 1}" for i in range(1, 8)))
