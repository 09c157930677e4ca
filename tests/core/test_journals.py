"""Journals that earlier releases wrote. Each file in data/ comes from the command beside its name."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from hjsym.support import tasks

DATA = Path(__file__).with_name("data")
COMMANDS = {
    "sweep": "sweep --prior rademacher --prior spherical --alpha 2 --t 1:2:3 --digits 10",
    "terms": "sweep --prior 'mixture(0:1/2, uniform(0,1):1/2)' --hamiltonian p1^2+p1^3 --t 1:2:2 --digits 6",
    "joint": "sweep --prior 'joint((1,1):1/2,(0,-1):1/2)' --t 1:2:2 --digits 6",
    "formula": "sweep --psi 'max(h1-1/2,0)+h1-log(1+h1)' --hamiltonian p1^2 --t 1:2:2 --digits 6",
    "finite": "finite --prior rademacher --prior spherical --m 19 --n 20 --t 1 --samples 12",
    "converge": "converge --prior rademacher --prior rademacher --sizes 2 3 4 --nodes 2 --samples 10",
}


@pytest.fixture
def pending(monkeypatch):
    """The numbers of the tasks that were computed."""
    numbers, locally = [], tasks._locally

    def counting(_, function, waiting, forecast):
        numbers.extend(number for number, _ in waiting)
        return locally(1, function, waiting, forecast)

    monkeypatch.setattr(tasks, "_locally", counting)
    return numbers


@pytest.mark.parametrize("name", COMMANDS)
def test_a_journal_of_the_first_release_resumes(cli, tmp_path, pending, name):
    *kept, last = (DATA / f"{name}.jsonl").read_text().splitlines()
    (tmp_path / "run.jsonl").write_text("\n".join(kept) + "\n")
    resumed = cli(*shlex.split(COMMANDS[name]), "--journal", tmp_path / "run.jsonl", "--json")
    assert (resumed.status, pending) == (0, [json.loads(last)[0]])
    if key := {"sweep": "f", "finite": "free_energy"}.get(name):
        assert resumed.json[key] == pytest.approx(cli(*shlex.split(COMMANDS[name]), "--json").json[key])


def test_an_automatic_journal_of_the_first_release_is_found(cli, tmp_path, pending, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    name = json.loads((DATA / "sweep.jsonl").read_text().splitlines()[0])["job"]
    shutil.copy(DATA / "sweep.jsonl", tmp_path / f"{name[:32]}.jsonl")
    assert (cli(*shlex.split(COMMANDS["sweep"])).status, pending) == (0, [])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("old", "new"), [("alpha 2", "alpha 3"), ("1:2:3", "1:3:3"), ("10", "11"), ("spherical", "gaussian")]
)
def test_the_journal_of_other_inputs_is_refused(cli, tmp_path, version, old, new):
    journal = shutil.copy(DATA / ("sweep.jsonl" if version == 1 else "sweep.2.jsonl"), tmp_path)
    run = cli(*shlex.split(COMMANDS["sweep"].replace(old, new)), "--journal", journal)
    assert run.status == 2 and "another job" in run.err


@pytest.mark.parametrize("name", ["sweep", "finite"])
def test_a_name_outlives_the_version_and_the_code(cli, tmp_path, pending, monkeypatch, name):
    monkeypatch.setattr("hjsym.__version__", "9.9")
    journal = shutil.copy(DATA / f"{name}.2.jsonl", tmp_path)
    assert (cli(*shlex.split(COMMANDS[name]), "--journal", journal).status, pending) == (0, [])
