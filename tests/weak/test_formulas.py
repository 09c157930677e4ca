"""Definition 4.1 on formulas: each condition alone, small faults found, and nothing true refuted."""

import os
import shlex
import subprocess
import sys
from fractions import Fraction

import pytest

from hjsym import InputError, Problem, weak

LINEAR = weak.Formulas("p1*p2", "h1 + h2")
PLANE = "h1 + h2 + t"

# `spherical` twice: (1 − z₁)A = (1 − z₂)B = W at the maximiser. The root vanishes at the threshold t = 1/2, h = 0.
A, B = "(1 + 2*h1 + 2*t)", "(1 + 2*h2 + 2*t)"
W = f"(2/(1 + sqrt(1 - 8*t/({A}*{B}))))"
Z1, Z2 = f"(1 - {W}/{A})", f"(1 - {W}/{B})"
SPHERICAL = f"{Z1}*h1 + {Z2}*h2 + t*{Z1}*{Z2} + ({Z1} + {Z2} + log({W}^2/({A}*{B})))/2"


def failures(data, candidate, **options):
    report = weak.check(data, candidate, **{"only": weak.DEFINITION, **options})
    return {label: verdict for label, verdict in report.verdicts.items() if verdict != "held"}


def test_the_closed_form_for_spherical_priors_has_every_property():
    report = weak.check(Problem.nonsymmetric("spherical", "spherical"), SPHERICAL, examples=100)
    report.require()
    assert tuple(report.verdicts) == weak.LABELS


@pytest.mark.parametrize(
    "candidate",
    [
        "max(h1, h2) + min(h1, h2) + sqrt(t^2)",
        "max(h1, h1) + |h2| + (t + 1e9) - 1e9",
        f"{PLANE} + sqrt(max(0, h1 - 3))",
        f"{PLANE} + sqrt((h1 - 1)^2) - |h1 - 1|",
        "h2 + t + ((1 + max(t, 1e-40)*h1) - 1)/max(t, 1e-40)",
        "h1 + h2 + t*1.414213562373095/sqrt(2)",
    ],
)
def test_ties_roots_and_cancellation_refute_nothing(candidate):
    assert failures(LINEAR, candidate, examples=2000) == {}


def test_a_closed_form_with_a_removable_singularity_passes_as_the_error_advises():
    z = "((4*T - 1 - 2*h + sqrt((4*T - 1 - 2*h)^2 + 32*T*h))/(8*T))"
    f, problem = f"{z}*h + T*{z}^2 + ({z} + log(1 - {z}))/2", Problem.of(["gaussian"], hamiltonian="p1^2")
    with pytest.raises(InputError, match=r"t \+ 1e-40"):
        weak.check(problem, f.replace("T", "t"))
    assert failures(problem, f.replace("T", "(t + 1e-40)"), only="equation", examples=1000) == {}


def test_a_kink_is_no_violation_of_the_equation():
    assert failures(weak.Formulas("p1*p2", "max(0, h1 + h2 - 1)"), "max(0, h1 + h2 - 1 + t)") == {}


@pytest.mark.parametrize(
    ("candidate", "label"),
    [
        (f"{PLANE} + 1e-9", "initial"),
        ("100*h1 + 100*h2 + 10000*t", "initial"),
        (f"{PLANE} - 1e-9*t", "equation"),
        (f"{PLANE} + 1e-9*max(0, t - 1.99999)", "equation"),
        (f"max({PLANE}, 1.00020001*t - 1.0001*(h1 + h2) - 0.0004)", "monotone"),
        (weak.not_partially_convex(spread="0.001", at="7.9999").candidate, "partial_convexity"),
    ],
)
def test_a_small_fault_is_refuted_on_its_own_condition(candidate, label):
    assert failures(LINEAR, candidate) == {label: "refuted"}


@pytest.mark.parametrize(
    "patch",
    [
        "max(0, 1e-6 - |t - 0.7| - |h1 - 0.3| - |h2 - 1.1|)",
        "max(0, 1e-10 - (t - 0.7123)^2 - 30*(h1 - 0.3)^2 - (h2 - 1.1)^2)",
        "max(0, 1e-3 - |h1 - 0.31|)*max(0, 1e-3 - |h2 - 0.77|)*max(0, 1e-3 - |t - 0.53|)",
        "1e-9*exp(-1e8*((t - 0.51)^2 + (h1 - 1.23)^2 + (h2 - 0.1)^2))",
        "1e-9*max(0, min(1, 1e6*min(h1 - 0.5, 0.5001 - h1, h2 - 1, 1.0001 - h2, t - 1.3, 1.3001 - t)))",
    ],
)
def test_a_small_patch_is_found(patch):
    broken = ["equation", "partial_convexity"]
    assert weak.check(LINEAR, f"{PLANE} + {patch}", only=broken).refuted == broken


def test_a_mixed_difference_counts_though_the_function_is_convex():
    assert failures(weak.Formulas("p1*p2", "max(h1, h2)"), "max(h1, h2)") == {"partial_convexity": "refuted"}


@pytest.mark.parametrize(
    ("term", "verdict"),
    [
        ("sqrt(h1)", "refuted"),
        ("1e-9*sqrt(|h1 - 0.3|)", "refuted"),
        ("(h1 - 0.3123)/|h1 - 0.3123|", "refuted"),
        ("((h1 - 1.1)^2 + (h2 - 0.3)^2 + (t - 1)^2)^(1/4)", "refuted"),
        ("sqrt(h1 + 1e-60)", "held"),
        ("tanh(1e40*(h1 - 0.3))", "held"),
        ("sqrt((h1 - 1)^2 + (h2 - 0.3)^2)", "held"),
        ("h1^1.01", "held"),
    ],
)
def test_only_an_unbounded_slope_is_not_lipschitz(term, verdict):
    assert weak.check(LINEAR, f"{PLANE} + {term}", only="lipschitz", examples=100)["lipschitz"].verdict == verdict


def test_a_witness_is_short_and_true():
    witness = weak.check(LINEAR, weak.not_monotone().candidate, only="monotone")["monotone"].witness
    t, h1, h2, step = witness.at.values()

    def f(s):
        return max(s + t, 4 * t - 2 * s)

    assert f(h1 + h2) - f(h1 + h2 + step) == Fraction(witness.gap.value_text) > 0
    assert all(10 % value.denominator == 0 for value in witness.at.values())


def test_the_rerun_line_gives_the_same_witness(cli):
    words = ["--prior", "spherical", "--prior", "bernoulli(1/3)", "--alpha", 2, "--examples", 50, "--seed", 7]
    words += ["--only", "initial", "monotone", "hopf"]
    first = cli("properties", *words, "--candidate", "-h1 + t", "--box", "3/2", "--json")
    refuted = [entry for entry in first.json if entry["verdict"] == "refuted"]
    assert first.status == 1 and {"initial", "monotone", "hopf"} <= {entry["label"] for entry in refuted}
    for entry in refuted:
        (again,) = cli(*shlex.split(entry["reproduce"])[1:], "--json").json
        assert again["witness"] == entry["witness"]


def test_a_cold_process_gives_the_same_result_and_leaves_no_file(cli, tmp_path):
    words = ["properties", "--psi", "h1 + h2", "--candidate", weak.not_partially_convex().candidate, "--examples", "99"]
    words += ["--only", "equation", "partial_convexity"]
    environment = {**os.environ, "PYTHONHASHSEED": "5"}
    cold = subprocess.run([sys.executable, "-m", "hjsym", *words], cwd=tmp_path, env=environment, capture_output=True)
    assert cold.stdout.decode().splitlines() == cli(*words).out.splitlines()
    assert b"on 99 examples at tolerance 1e-13" in cold.stdout and b"proved" not in cold.stdout
    assert not list(tmp_path.iterdir())


def test_the_command_takes_data_without_a_hopf_solution(cli):
    run = cli("properties", "--psi", "h1", "--hamiltonian", "-p1", "--candidate", "max(h1 - t, 0)", "--json")
    assert run.status == 0 and [entry["label"] for entry in run.json] == list(weak.DEFINITION)
    assert cli("properties", "--psi", "h1", "--hamiltonian", "-p1").status == 2


@pytest.mark.parametrize(
    ("candidate", "options", "message"),
    [
        ("h1/t", {}, "no finite value at t=0"),
        (f"{PLANE} + sqrt(|h1 - 0.7| - 1e-6)", {}, "no finite value at .*h1=0.(7|69)"),
        ("h3", {}, "unknown symbol 'h3'"),
        ("open('x')", {}, "column"),
        ("9^9^9^9", {}, "exponent"),
        (3, {}, "no candidate"),
        (None, {}, "give a candidate"),
        (PLANE, {"box": 0}, "box=0"),
        (PLANE, {"box": "1e400"}, "box=.* out of range"),
        (PLANE, {"examples": 10**9}, "examples"),
        (PLANE, {"seed": -1}, "seed"),
        (PLANE, {"only": "monotonic"}, "did you mean 'monotone'"),
    ],
)
def test_bad_input_is_refused(candidate, options, message):
    with pytest.raises(InputError, match=message):
        weak.check(LINEAR, candidate, **options)
