import subprocess
import sys

import pytest
import sympy

from hjsym import Enclosure, prior


def test_json_keeps_the_enclosures(cli):
    run = cli("psi", "rademacher", "--h", 100, "--digits", 18, "--order", 2, "--taylor", 3, "--conjugate", 2, "--json")
    record = run.json
    assert run.status == 0
    assert record["mmse"] == "3.27680099174732846e-45"
    loaded = Enclosure(record["psi"], record["radius"], record["digits"], record["certified"])
    assert loaded == prior(record["prior"]).psi(record["h"], digits=18)
    assert (record["snr"], record["taylor"], record["conjugate"]) == ("200", ["0", "0", "1", "-4/3"], "inf")
    assert record["notes"] == []


def test_snr_is_twice_h(cli):
    assert cli("psi", "bernoulli(0.2)", "--snr", 3).out == cli("psi", "bernoulli(0.2)", "--h", 1.5).out


def test_spherical_formulas_read_back(cli):
    record = cli("psi", "spherical", "--alpha", 1, "--steps", "--json").json
    assert sympy.sympify(record["psi"]) == sympy.sympify("h - log(1 + 2*h)/2")
    assert sympy.sympify(record["f"]).subs("t", 1) == sympy.sympify("3/4 - log(2)")
    assert sum(step["result"] == record["psi"] for step in record["steps"]) == 2


def test_other_priors_have_an_integral(cli):
    assert isinstance(sympy.sympify(cli("psi", "rademacher", "--json").json["psi"]), sympy.Integral)
    assert r"\int" in cli("psi", "uniform(0, 1)", "--latex").out


def test_size_and_notes(cli):
    assert cli("psi", "spherical", "--h", 1, "--size", 1, "--json").json["psi"] == "0.499927863933155"
    assert "(1.1)" in cli("psi", "gauss_bernoulli(0.1)", "--h", 1).out
    assert "every size" in cli("psi", "rademacher", "--h", 1, "--size", 8).out


@pytest.mark.parametrize(
    "words",
    [
        ["rademacher", "--h", "-1/2"],
        ["rademacher", "--h", 1, "--snr", 2],
        ["rademacher", "--alpha", 2],
        ["spherical", "--alpha", 0],
        ["spherical", "--size", 0],
        ["spherical", "--size", 3, "--taylor", 2],
        ["spherical", "--h", 1, "--steps"],
        ["discrete(0:1/2)", "--h", 1],
    ],
)
def test_bad_input_has_status_2(cli, words):
    run = cli("psi", *words, "--json")
    assert run.status == 2
    assert run.json["error"]


def test_values_do_not_load_sympy():
    script = (
        "import sys, hjsym.cli.main as m; m.main(['psi', 'spherical', '--h', '1']); sys.exit('sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize(("factor", "meets"), [("2^(1/4)", False), ("2^(-1/4)", True)])
def test_a_sphere_of_irrational_variance_has_a_record(cli, factor, meets):
    assert cli("psi", f"scale(spherical, {factor})", "--h", 1, "--json").json["meets_assumption"] is meets
