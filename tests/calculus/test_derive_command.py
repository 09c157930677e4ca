import pytest
from calculus.calculus_models import proves


@pytest.mark.parametrize("form", ["replicas", "centred", "Centered", "squares"])
def test_each_form_reads_back_and_counts_uncentred_terms(cli, form):
    run = cli("derive", "diff(Fbar, h1, h2)", "--form", form, "--json")
    assert (run.status, run.json["terms"]) == (0, 3)
    assert proves(f"diff(Fbar, h1, h2) = {run.json['result']}")


def test_latex_reads_back(cli):
    plain = cli("derive", "diff(Fbar, t, h1, h2)", "--json").json
    assert plain["terms"] == 16
    assert cli("derive", cli("derive", "diff(Fbar, t, h1, h2)", "--latex").out, "--json").json == plain


def test_steps_go_from_the_hamiltonian_to_the_result(cli):
    steps = cli("derive", "diff(Fbar, h1, h2)", "--steps", "--json").json["steps"]
    assert [step["rule"] for step in steps[:3]] == ["the model's channels", *["differentiate H with sympy"] * 2]
    assert [step["rule"] for step in steps[-4:]] == [
        "differentiate in h2",
        "Gaussian integration by parts in V",
        "Nishimori",
        "replica symmetry",
    ]
    assert all(proves(f"{step['where']} = {step['result']}") for step in steps)


def test_equation(cli):
    run = cli("derive", "--equation", "--model", "symmetric", "--json")
    assert run.json["hamiltonian"] == "p1^2" and proves(run.json["result"], "symmetric")


def test_no_squares_is_undecided(cli):
    run = cli("derive", "-t + 1", "--form", "squares")
    assert run.status == 3 and "no sum of squares" in run.out


@pytest.mark.parametrize(
    "words",
    [(), ("t", "--equation"), ("t", "--form", "short"), ("t", "--real", "t"), ("t = t",), ("--equation", "--steps")],
)
def test_bad_input(cli, words):
    run = cli("derive", *words, "--json")
    assert run.status == 2 and run.json["error"]
