"""Sweeps, thresholds and figures at finite rank."""

import json
from fractions import Fraction

import numpy as np
import pytest
from rank.matrix_cases import holds, symmetric, turned_signs

from hjsym import Problem


def test_a_sweep_finds_a_maximum_that_both_ends_miss():
    times = [0, 78]
    expected = sum(symmetric(f"sparse_rademacher({p})").sweep(times).f for p in ("1/20", "1/21"))
    assert symmetric(turned_signs("1/20", "1/21")).sweep(times).f == pytest.approx(expected, abs=1e-10)


def test_a_sweep_agrees_with_certified_values():
    problem = Problem.nonsymmetric(
        "discrete((1,0):1/4, (0,1):1/4, (-1,-1):1/2)", "gaussian([[1,1/2],[1/2,2]])", alpha=2
    )
    h = [[["1/4", "-1/10"], ["-1/10", "1/20"]], "0:1:2"]
    floats, exact = problem.sweep("0:1:21", h), problem.sweep("0:1:2", h, digits=10, workers=1)
    assert floats.grad.shape == (2, 2, 2, 21, 2) and exact.certified.all()
    for key in ("f", "grad", "mmse", "mutual_information"):
        assert getattr(floats, key)[..., ::20, :] == pytest.approx(np.array(getattr(exact, key), float), abs=2e-9)


def test_state_evolution_lags_in_the_hard_phase_of_ten_communities():
    sweep = symmetric("communities(10)").sweep([19, 19.4, 22, 24.9, 26], branches=True)
    assert (sweep.f > 1e-9).tolist() == [False, False, True, True, True]
    assert (sweep.state_evolution.mmse > sweep.mmse + 1e-9).tolist() == [False, False, True, True, False]
    assert [np.isfinite(branch.f).sum() for branch in sweep.branches] == [4, 3, 4]


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (4, {"second-order transition": "4", "instability": "4"}),
        (
            5,
            {
                "lower spinodal": "6.1258795138276075055",
                "first-order transition": "6.1374725841562979011",
                "instability": "25/4",
            },
        ),
    ],
)
def test_thresholds_of_equal_communities(count, expected):
    found = symmetric(f"communities({count})").thresholds()
    assert found.complete and [each.name for each in found] == list(expected)
    assert all(holds(each, expected[each.name], Fraction(1, 10**19)) for each in found)


@pytest.mark.parametrize("h", [0, "1/10"])
def test_gaussians_have_the_thresholds_of_the_directions_that_no_field_sees(h):
    """The covariance has the eigenvalue 3 along (1, 1), which the field sees, and 1 along (1, −1)."""
    found = Problem.nonsymmetric("gaussian([[2,1],[1,2]])", "gaussian([[2,0],[0,2]])").thresholds([[[h, h], [h, h]], 0])
    scalars = [Problem.nonsymmetric(f"gaussian(0, {v})", "gaussian(0, 2)").thresholds()[0].t for v in (3, 1)]
    assert found.complete and [each.t for each in found if each.order == 2] == scalars[bool(h) :]


def test_a_scan_finds_both_second_order_transitions_and_claims_no_proof():
    found = symmetric(turned_signs(1, "1/2")).thresholds()
    assert [float(each) for each in found if each.order == 2] == pytest.approx([1 / 4, 1], rel=1e-5)
    assert not found.complete and [each.kind for each in found if each.certified] == ["instability"]


@pytest.mark.parametrize(
    ("prior", "claim"),
    [
        ("product(rademacher, rademacher)", "transition"),
        ("communities(3)", "transition"),
        ("product(gaussian, gaussian)", "threshold"),
    ],
)
def test_nothing_is_claimed_of_branches_that_break_a_symmetry(prior, claim):
    assert symmetric(prior).thresholds(digits=3).layout().notes[0] == f"there is no other {claim} (proved)"


def test_a_scan_certifies_a_jump():
    (jump,) = [
        each for each in symmetric("communities(1/20,19/20)").thresholds([[0, 0], [0, "1e-3"]], digits=10) if each.order
    ]
    scalar = symmetric("discrete(19/20:1/20, -1/20:19/20)").thresholds("1e-3")  # X is this times (1, −1)
    assert jump.certified and float(jump) == pytest.approx(
        next(float(each) for each in scalar if each.order) / 4, rel=1e-9
    )


def test_the_commands_write_tables_and_figures(cli, tmp_path):
    problem = ["--model", "symmetric", "--prior", "product(rademacher, gaussian(0, 2))"]
    run = cli("sweep", *problem, "--t", "0:1:9", "--branches", "--plot", str(tmp_path / "f.svg"), "--json")
    assert run.status == 0 and json.loads(run.out)["grad1_2_2"][-1] == pytest.approx(2 - 1 / 8)
    assert "second-order transition" in (tmp_path / "f.svg").read_text()
    listed = json.loads(cli("thresholds", *problem, "--json").out)
    assert [float(each["t"]) for each in listed if each["order"] == 2] == [1 / 16, 1 / 4]


def test_a_parameter_may_not_change_the_rank(cli):
    run = cli("sweep", "--model", "symmetric", "--prior", "communities(k)", "--t", "3", "--vary", "k=2:4:3")
    assert run.status == 2 and "k changes the size of ∇f" in run.err
