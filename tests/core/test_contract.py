"""The names, keys and exit statuses that scripts rely on, and results that can be stored and sent."""

import pickle
import shlex
from math import log
from pathlib import Path

import mpmath
import numpy as np
import pytest

import hjsym
from hjsym import InputError, weak
from hjsym.cli.main import COMMANDS
from hjsym.errors import Span

SPHERES = "--prior spherical --prior spherical"
SIGNS = "--prior rademacher --prior rademacher"


@pytest.mark.parametrize(
    ("command", "status", "keys"),
    [
        ('derive "diff(Fbar, h1, h2)" --model nonsymmetric --steps --latex', 0, "result terms"),
        ('check "E<x.X>=E<x.x\'>"', 0, "[label line verdict"),
        ('check "a^2 >= 0" "b >= 0" --real a --real b', 1, "[label line verdict"),
        ('check "a >= 0" --real a --real b', 1, "[witness"),
        ("psi spherical --h 1 --digits 20 --size 3", 0, "psi radius mmse"),
        ("psi gaussian", 0, "psi"),
        (f"hopf {SPHERES} --alpha 2 --t 1 --h 0.1 1/10 --digits 20", 0, "f radius grad certified mmse"),
        ('hopf --psi "h1 + 2*h2" --hamiltonian p1*p2 --t 1', 0, "f radius grad certified mmse mutual_information"),
        (f"thresholds {SPHERES} --h 0 0 --digits 20", 0, "[kind t radius order"),
        (f"sweep {SPHERES} --t 0:3:1000 --h 0 0", 0, "t f"),
        (f"finite {SIGNS} --m 3 --n 2 --t 1 --h 0 1 --samples 20 --seed 1", 0, "free_energy stderr limit"),
        ('properties --psi "h1 + h2" --candidate "h1 + h2 + t" --box 1 --examples 9 --seed 1', 0, "[label verdict"),
        ('properties --psi "h1 + h2" --candidate "h1 + h2" --examples 9 --only equation --only initial', 1, "[witness"),
    ],
)
def test_json_keys_and_exit_status(command, status, keys, cli):
    """A bracket before the keys stands for a list, whose first entry has them."""
    run = cli(*shlex.split(command), "--json")
    assert run.status == status and not run.err
    assert set(keys.lstrip("[").split()) <= set(run.json[0] if keys[0] == "[" else run.json)


def test_hopf_reports_information_by_the_stated_formulas(cli):
    """At t = 1 and h = 0 each overlap is 1/2."""
    found = cli("hopf", *SPHERES.split(), "--t", 1, "--json").json
    values = [float(value) for value in (found["f"], *found["grad"], found["mmse"], found["mutual_information"])]
    assert values == pytest.approx([3 / 4 - log(2), 1 / 2, 1 / 2, 3 / 4, 1 / 4 + log(2)], abs=1e-14)


def test_a_fixed_point_that_is_not_the_maximiser_is_passed_over():
    problem = hjsym.Problem.nonsymmetric("gauss_bernoulli(0.1)", "gauss_bernoulli(0.1)")
    below, above = problem.sweep([32.625272012, 32.625272014]).f
    assert problem.solve(32).f == 0 == below < above


def test_other_papers_parameters_mean_the_same_in_each_command(cli):
    for command in (f"hopf {SIGNS}", f"finite {SIGNS} --n 2 --samples 20"):
        points = ("--t 2 --h 1/2 1", "--lambda 4 --snr 1 2", "--delta 1/4 --h 1/2 1")
        assert len({cli(*command.split(), *point.split(), "--json").out for point in points}) == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, cli, capsys):
    with pytest.raises(SystemExit):
        cli(command, "-h")
    assert f"example:\n  hjsym {command} " in capsys.readouterr().out


def test_a_file_may_start_with_a_minus_sign(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("sweep", *SPHERES.split(), "--t", "0:1:2", "--out", "-a.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["-a.csv"]


def test_completion_offers_the_public_names_alone():
    assert set(dir(hjsym)) == {*hjsym.__all__, "strategies", "weak", "__version__"}


def spheres(alpha=1):
    return hjsym.Problem.nonsymmetric("spherical", "spherical", alpha=alpha)


def signs():
    return hjsym.FiniteSystem("rademacher", "rademacher", m=2, n=2)


RESULTS = {
    "derive": lambda: hjsym.derive("diff(Fbar, h1, h2)"),
    "equations": hjsym.derive_equations,
    "model": lambda: hjsym.Model.load("symmetric"),
    "proved": lambda: hjsym.check("diff(Fbar, h1) >= 0"),
    "refuted": lambda: hjsym.check("E<x.X> = 1"),
    "manuscript": lambda: hjsym.check_file(Path(__file__).parents[2] / "examples/draft.tex"),
    "prior": lambda: hjsym.prior("bernoulli(1/3)"),
    "psi": lambda: hjsym.prior("rademacher").psi(1),
    "spherical": lambda: hjsym.derive_spherical(2),
    "problem": lambda: hjsym.Problem.of(psi="max(h1, 2*h1 - 1) + h2"),
    "solution": lambda: spheres().solve(1),
    "general solution": lambda: hjsym.Problem.of(psi="h1 + h2").solve(1),
    "sweep": lambda: spheres().sweep([0, 1], branches=True),
    "thresholds": lambda: spheres().thresholds(),
    "phase": lambda: hjsym.phase_diagram(spheres, [1, 2]),
    "system": signs,
    "free energy": lambda: signs().free_energy(1, samples=8),
    "convergence": lambda: hjsym.converge("rademacher", "rademacher", sizes=[2], nodes=2, samples=8),
    "report": lambda: weak.check(spheres(), "t", examples=4, only="initial"),
    "transform": lambda: weak.fenchel("h1"),
    "upwind": lambda: weak.upwind(spheres(), 1, steps=4),
    "error": lambda: InputError("a slip", Span("1 +", 2, 3)),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results_can_be_pickled(name):
    result = RESULTS[name]()
    copy = pickle.loads(pickle.dumps(result))
    assert type(copy) is type(result) and str(copy) == str(result)


def test_python_types():
    solution = spheres().solve(t="3/2", h=(0, 0.1), digits=30)
    assert isinstance(solution.f, mpmath.mpf) and solution.lower <= solution.f <= solution.upper
    assert spheres().sweep(t=np.ones((3, 1)), h=(0, np.ones(2))).f.shape == (3, 2)
