"""Certificates of values, against closed forms and the solver, which shares no code with the checker."""

import copy
import json
import shutil
import subprocess
import sys
from fractions import Fraction
from itertools import product
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hjsym
from hjsym.checker import value
from hjsym.checker.document import Rejected
from hjsym.checker.value_psi import PriorPart, as_ball, psi
from hjsym.numeric.balls import precision

README = ["--prior", "rademacher", "--prior", "sparse_rademacher(1/20)", "--alpha", "2", "--t", "30"]
README_VALUE = Fraction("0.6088663622358721289129211633804674643386")
SPHERES = hjsym.Problem.nonsymmetric("spherical", "spherical")


def mixture(spelling):
    return tuple(PriorPart(w, c, v, r) for c, v, r, w in hjsym.prior(spelling).law.pieces)


def ends(document):
    return Fraction(document["lower"]), Fraction(document["upper"])


def test_a_copied_checker_confirms_what_hopf_saves(cli, tmp_path):
    path = tmp_path / "value.json"
    assert cli("hopf", *README, "--certificate", path).status == 0
    lower, upper = ends(json.loads(path.read_text()))
    assert lower <= README_VALUE <= upper and upper - lower <= README_VALUE / 10**15
    shutil.copytree(Path(value.__file__).parent, tmp_path / "checker")
    script = "import runpy, sys; sys.modules['hjsym'] = None; runpy.run_module('checker', run_name='__main__')"
    run = subprocess.run([sys.executable, "-c", script, path], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0 and "0 with weight 19/20" in run.stdout and "<= f(30, (0, 0)) <=" in run.stdout
    assert cli("replay", path).out == run.stdout


@pytest.mark.parametrize(
    ("priors", "hamiltonian", "t", "h", "expected"),
    [
        (["rademacher"] * 2, "p1*p2", "1/4", None, "0"),
        (["rademacher"] * 2, "p1*p2", "10000", None, "9998.613705638880109381"),  # t − 2 log 2
        (["spherical"] * 2, "p1*p2", "1", (1, 1), "1.434277921326883"),
        (["rademacher"] * 2, "p1^3 + 0.9*p2^3", "0.62", None, "0.01777279275410700692"),
        (["discrete(2:1)", "discrete(0:1)"], "p1^2 + p1*p2", "1", (1, 1), "20"),
        (["spherical"] * 4, "p1*p2 + p3*p4", "1", None, "0.113705638880109381"),  # 3/2 − 2 log 2
        (["scale(rademacher, sqrt(2))"] * 2, "p1*p2", "2500", None, "9998.613705638880109381"),
    ],
)
def test_the_enclosure_holds_the_value(priors, hamiltonian, t, h, expected):
    lower, upper = ends(hjsym.Problem.of(priors, hamiltonian=hamiltonian).certificate(t, h, digits=8))
    assert lower <= Fraction(expected) <= upper and upper - lower <= (Fraction(expected) or 1) / 10**8


@pytest.mark.parametrize("bits", [4, 40])
@pytest.mark.parametrize(
    ("spelling", "y"),
    [
        ("bernoulli(1/3)", "40"),
        ("gauss_bernoulli(1/10)", "3"),
        ("uniform(0, 1)", "1/10000"),
        ("uniform(-1, 2)", "5"),
        ("mixture(0:1/2, uniform(0, 1):1/4, gaussian(1, 1):1/4)", "1"),
    ],
)
def test_psi_by_acb_integral_holds_psi(spelling, y, bits):
    found = psi(mixture(spelling), Fraction(y), bits)
    with precision(100):
        assert found.rad() < 2.0 ** (8 - bits) and found.contains(hjsym.prior(spelling).psi(y, digits=25).ball())


@given(st.data())
def test_the_highest_corner_is_among_the_peaks(data):
    """Lemma V5, against a look at every corner of an arbitrary grid."""
    axes, small = data.draw(st.integers(1, 3)), st.fractions(0, 2, max_denominator=8)
    terms = data.draw(st.lists(st.tuples(small, st.tuples(*[st.integers(0, 3)] * axes)), max_size=3))
    grid = [sorted(data.draw(st.lists(st.tuples(small, small), min_size=1, max_size=6))) for _ in range(axes)]
    with precision(80):
        problem = value.HopfProblem(Fraction(1), terms, [value.Signal((), Fraction(2), Fraction(1, 4))] * axes)
        highest = max(float(height) for _, height in value.peaks(problem, grid))
        for corner in product(*grid):
            u, costs = ([as_ball(entry) for entry in side] for side in zip(*corner, strict=True))
            assert float(problem.objective(u, costs)) <= highest + 1e-12


def leaves(tree, path=()):
    if not isinstance(tree, dict | list):
        return [path]
    items = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return [leaf for key, child in items for leaf in leaves(child, (*path, key))]


def mutated(document, random):
    document = copy.deepcopy(document)
    paths = [
        path for path in leaves(document) if path != ("format",) and ("nodes" not in path or random.random() < 0.2)
    ]
    for *parents, key in random.sample(paths, random.choice([1, 1, 2])):
        holder = document
        for parent in parents:
            holder = holder[parent]
        if isinstance(holder[key], int):
            holder[key] = random.choice([holder[key] + 1, holder[key] // 2, -1, None, True])
        else:
            change = Fraction(random.choice([-1, 1]), 10 ** random.randrange(7))
            holder[key] = random.choice([str(Fraction(holder[key]) * (1 + change))] * 8 + [str(change), "0", "nan", 1])
    return document


def stated_problem(document):
    def spelled(part):
        weight, centre, variance, radius = (Fraction(part[key]) for key in PriorPart._fields)
        shape = f"uniform({centre - radius}, {centre + radius})" if radius else f"gaussian({centre}, {variance})"
        return f"{shape if radius or variance else centre}:{weight}"

    priors = [f"mixture({', '.join(map(spelled, axis['prior']))})" for axis in document["axes"]]
    terms = [f"({term['coefficient']})*p1^{term['powers'][0]}*p2^{term['powers'][1]}" for term in document["H"]]
    weights = [f"sqrt({axis['weight_squared']})" for axis in document["axes"]]
    return hjsym.Problem.of(priors, weights=weights, hamiltonian=" + ".join(terms))


def accepted_mutants(count):
    problem = hjsym.Problem.of(["bernoulli(1/3)", "spherical"], hamiltonian="p1*p2 + 2*p2^3")
    document, random, accepted = problem.certificate(1, ("1/4", "1/8"), digits=4), Random(5), 0
    for _ in range(count):
        mutant = mutated(document, random)
        try:
            value.check_value(mutant)
        except Rejected:
            continue
        accepted += 1
        solution = stated_problem(mutant).solve(mutant["t"], [axis["h"] for axis in mutant["axes"]], digits=10)
        lower, upper = ends(mutant)
        assert lower <= Fraction(str(solution.upper)) and Fraction(str(solution.lower)) <= upper, mutant
    return accepted


def test_whatever_is_accepted_of_a_mutated_certificate_is_true():
    assert 10 < accepted_mutants(120) < 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"upper": "0.0568528"}, "do not show that f <="),  # f is 3/4 − log 2 = 0.056852819…
        ({"lower": "0.0568529"}, "does not show that f >="),
        ({"lower": "1e999999999"}, "must be text such as"),
        ({"t": "-1"}, "must not be negative"),
        ({"H": [{"coefficient": "-1", "powers": [1, 1]}]}, "must not be negative"),
        ({"axes": [{}] * 5}, "1 to 4 entries"),
        ({"note": "f is 7"}, "expected a table with the keys"),
        ({"version": 2}, "this checker reads 1"),
    ],
)
def test_a_false_or_malformed_claim_is_rejected(change, message):
    with pytest.raises(Rejected, match=message):
        value.check_value(SPHERES.certificate(1, digits=8) | change)


def test_a_stored_certificate_goes_on_opening():
    assert "checked" in value.check_value(json.loads((Path(__file__).parent / "data/value1.json").read_text()))


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--psi", "h1 + h2", "--t", 1], "one scalar prior on each axis"),
        (["--prior", "joint((1,1):1/2, (-1,-1):1/2)", "--t", 1], "one scalar prior on each axis"),
        (["--prior", "spherical"] * 5 + ["--t", 1], "covers 4 axes"),
        (["--prior", "spherical"] * 2 + ["--t", "sqrt(2)"], "rational t and h"),
        (["--prior", "spherical"] * 2 + ["--t", 1, "--digits", 100], "at most 60"),
    ],
)
def test_other_problems_are_refused_with_the_reason(cli, tmp_path, words, reason):
    run = cli("hopf", *words, "--certificate", tmp_path / "value.json")
    assert run.status == 2 and reason in run.err and not list(tmp_path.iterdir())
