"""Priors on vectors: how they are spelled, and their ψ against its definition and against scalar priors."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from flint import arb

import hjsym
from hjsym import InputError, LimitError, Problem
from hjsym.numeric.balls import precision
from hjsym.numeric.matrices import to_balls
from hjsym.priors.vector.communities import EqualChannel

ATOMS = "discrete((1,0):1/4, (0,1):1/4, (-1,-1):1/2)"
FIELD = [[0.25, -0.125], [-0.125, 0.5]]


def by_definition(points, weights, h):
    """ψ and ∇ψ on the plane, by Gauss–Hermite quadrature over Z."""
    nodes, masses = np.polynomial.hermite_e.hermegauss(100)
    values, vectors = np.linalg.eigh(h)
    noise = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2) @ (vectors * np.sqrt(2 * values)).T
    masses, psi, gradient = np.outer(masses, masses).ravel() / (2 * np.pi), 0, 0
    for truth, weight in zip(points, weights, strict=True):
        gibbs = weights * np.exp(noise @ points.T + ((2 * truth - points) @ h * points).sum(axis=1))
        means = gibbs @ points / gibbs.sum(axis=1)[:, None]
        psi += weight * masses @ np.log(gibbs.sum(axis=1))
        gradient += weight * (means.T * masses) @ means
    return psi, gradient


def test_psi_and_its_gradient_are_the_integrals_that_define_them():
    psi, gradient = by_definition(np.array([[1, 0], [0, 1], [-1, -1]]), np.array([1, 1, 2]) / 4, np.array(FIELD))
    given = hjsym.prior(ATOMS)
    assert given.psi(FIELD).certified and float(given.psi(FIELD)) == pytest.approx(psi, abs=1e-12)
    assert np.array(given.gradient(FIELD), float) == pytest.approx(gradient, abs=1e-10)


@pytest.mark.parametrize("size", ["1e-40", "1e-7", "1", "40", "1e9"])
@pytest.mark.parametrize("shortcuts", ["0", "1"])
def test_a_turned_product_has_the_psi_of_its_coordinates(size, shortcuts, monkeypatch):
    """The rows of [[3, 4], [−4, 3]]/5 are orthonormal."""
    monkeypatch.setenv("HJSYM_FLOAT_SHORTCUTS", shortcuts)
    turn, s = np.array([[3, 4], [-4, 3]]) / Fraction(5), Fraction(size)
    atoms = {tuple(turn @ [a, b]): Fraction(3 - 2 * b, 8) for a in (-1, 1) for b in (0, 1)}
    fields = s / 100, s / 50
    found = hjsym.prior(atoms).psi(turn @ np.diag(fields) @ turn.T, digits=12)
    with precision(100):
        scalars = zip(("rademacher", "bernoulli(1/4)"), fields, strict=True)
        assert found.certified and found.ball().overlaps(
            sum(hjsym.prior(p).psi(h, digits=20).ball() for p, h in scalars)
        )


def test_the_hessian_is_the_slope_of_the_gradient_and_obeys_its_growth():
    channel, step = hjsym.prior("product(gaussian(1, 2), sparse_rademacher(1/3))").channel, 2.0**-20
    h, move = np.array(FIELD), np.array([[1, 0.5], [0.5, -0.25]])
    with precision(120):
        here, up, down, far = (channel.enclose(to_balls(h + s * move), 2, 70) for s in (0, step, -step, 2.0**-6))
        slope = (up.gradient - down.gradient).ravel() / (2 * step)
        assert abs((here.hessian @ move.ravel() - slope).astype(float)).max() < 1e-9
        first, second = (move.ravel() @ each.hessian @ move.ravel() for each in (here, far))
        assert 0 < abs((second / first).log()) < channel.growth(to_balls(h)) * 2.0**-6


@pytest.mark.parametrize(("count", "y"), [(2, 0.75), (3, 2.0**-12), (3, 1.5), (3, 200.0)])
def test_the_one_dimensional_form_of_communities_is_the_integral_over_their_span(count, y):
    with precision(100):
        whole = hjsym.prior(f"communities({count})").channel.enclose(to_balls(y * np.eye(count)), 2, 50)
        line, identity = EqualChannel(count).enclose(to_balls([[y]]), 2, 50), np.eye(count).ravel()
        pairs = (line.psi, whole.psi), (line.gradient[0, 0], whole.gradient.trace())
        for own, other in (*pairs, (line.hessian[0, 0], identity @ whole.hessian @ identity)):
            assert own.rad() < 1e-13 and other.rad() < 1e-9 and (own * (count - 1)).overlaps(other)


def test_a_gaussian_has_its_closed_form_at_any_rank():
    found = hjsym.prior(f"gaussian({(np.eye(12, dtype=int) + 1).tolist()})").psi("1/2", digits=40)
    with precision(200):  # the eigenvalues are 1, eleven times, and 13
        assert found.certified and found.ball().overlaps(12 - (11 * arb(2).log() + arb(14).log()) / 2)


@pytest.mark.parametrize(
    "text", [ATOMS, "Communities( 1/2, 1/3, 1/6 )", "product(communities(2), bernoulli(0.1))", "discrete((1,):1)"]
)
def test_a_prior_reads_back_and_pickles(text):
    given = hjsym.prior(text)
    assert hjsym.prior(str(given)) == given == pickle.loads(pickle.dumps(given))


def test_brackets_around_a_number_make_no_vector():
    assert hjsym.prior("discrete((1+1)/(2+2):1/2, gaussian(0,1):1/2)").mean == Fraction(1, 4)


@pytest.mark.parametrize(
    ("priors", "h", "message"),
    [
        ([ATOMS], "[[1,2],[3,4]]", r"not symmetric: h1\[1,2\]=2 but h1\[2,1\]=3"),
        ([ATOMS], [[1, 0], [0, -1]], r"h1\[2,2\]=-1 is negative"),
        ([ATOMS], [[0, "1/2"], ["1/2", 1]], r"the square of h1\[1,2\]=1/2 exceeds"),
        (["communities(3)"], [[1, -1, -1], [-1, 1, -1], [-1, -1, 1]], r"h1\[3,3\]=1 is too small"),
        ([ATOMS], "[[1,0],[0]]", "row 2 of h1 has 1 entry"),
        ([ATOMS], [[1, "a b"], [0, 1]], r"h1\[1,2\]='a b' is not"),
        ([ATOMS], np.eye(3), "h1 is 3×3 but its prior has rank 2"),
        ([ATOMS] * 2, [np.eye(2)], "too few"),
        ([ATOMS] * 2, np.eye(2), "h1=.* is not a matrix"),
        ([ATOMS, "communities(3)"], None, r"prior 2, 'communities\(3\)', has rank 3"),
        ([ATOMS, "rademacher"], None, "prior 2, 'rademacher', has rank 1"),
        (["discrete((1,0):1/2, (1,0,2):1/2)"], None, r"atom 2, \(1, 0, 2\), has length 3"),
        (["discrete(1:1/2, (1,0):1/2)"], None, r"atom 2, \(1, 0\), has length 2"),
        (["gaussian([[1,2],[2,1]])"], None, "the covariance is not positive semidefinite"),
        (["communities(1/2,1/3)"], None, "sum to 5/6"),
        (["communities(1)"], None, "from 2 to 100"),
        (["scale(communities(3), 2)"], None, "a prior on vectors"),
    ],
)
def test_bad_input_names_the_entry(priors, h, message):
    with pytest.raises(InputError, match=message):
        Problem.of(priors, model="symmetric" if len(priors) == 1 else "nonsymmetric").solve(1, h)


@pytest.mark.parametrize(
    ("text", "h", "digits", "message"),
    [
        ("communities(6)", np.diag([1, 0, 0, 0, 0, 0]), 15, r"span 5 dimensions.*100\^5 nodes"),
        (f"product({'bernoulli(1/2),' * 19} rademacher)", None, 15, "1,048,576 atoms"),
        ("product(gauss_bernoulli(1/2), rademacher)", FIELD, 15, "not atoms plus one Gaussian"),
        (ATOMS, None, 200, "at most 69"),
    ],
)
def test_what_is_out_of_reach_is_refused_with_its_cost(text, h, digits, message):
    with pytest.raises(LimitError, match=message):
        Problem.of([text], model="symmetric").solve(1, h, digits=digits)


def test_the_psi_command_gives_matrices(cli):
    run = cli("psi", "gaussian([[1,0],[0,2]])", "--h", "[[1/2,0],[0,1/4]]", "--json")
    record = json.loads(run.out)
    assert run.status == 0 and record["h"] == [["1/2", "0"], ["0", "1/4"]]
    assert np.array(record["grad"], float) == pytest.approx(np.diag([0.5, 1]))
    assert float(record["psi"]) == pytest.approx(1 - np.log(2))
