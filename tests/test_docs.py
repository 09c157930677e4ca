"""Every snippet of the manual runs and prints what the page shows, and so does every example."""

import doctest
import inspect
import json
import re
import runpy
import shlex
import shutil
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import hjsym
from hjsym.cli.main import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "proofs_checks", tmp_path / "proofs_checks")
    monkeypatch.chdir(tmp_path)


def run_python(code, namespace, page):
    if ">>>" not in code:
        exec(code, namespace)
        return
    report = []
    test = doctest.DocTestParser().get_doctest(code, namespace, page.name, str(page), 0)
    failed, _ = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
    assert not failed, "".join(report)
    namespace.update(test.globs)


def run_console(session, cli):
    for step in re.split(r"^\$ ", session.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, expected = step.partition("\n")
        program, *words = shlex.split(command, comments=True)
        assert program == "hjsym", command
        run = cli(*words)
        if expected.strip():
            printed = run.out + run.err
            assert doctest.OutputChecker().check_output(expected, printed, FLAGS), f"{command}\n{printed}"
        else:
            assert run.status in (0, 1), f"{command}\n{run.out}{run.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, cli, capsys):
    namespace = {"__name__": "snippet"}
    for language, title, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            run_python(code, namespace, page)
            capsys.readouterr()
        elif language == "console":
            run_console(code, cli)


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text("utf-8"))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.stem)
def test_example_script(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("notebook", sorted((ROOT / "examples").glob("*.ipynb")), ids=lambda path: path.stem)
def test_example_notebook(notebook):
    cells = [cell for cell in json.loads(notebook.read_text("utf-8"))["cells"] if cell["cell_type"] == "code"]
    assert cells
    namespace = {}
    for cell in cells:
        exec("".join(cell["source"]), namespace)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_an_example(command, cli, capsys):
    with pytest.raises(SystemExit):
        cli(command, "--help")
    assert import_module(f"hjsym.cli.{command}").EXAMPLE in capsys.readouterr().out


def test_the_table_of_limits_is_true():
    rows = re.findall(r"\| ([\d,e]+) \| `([\w.]+)\.(\w+)` \|", (ROOT / "docs/limits.md").read_text("utf-8"))
    stated = {(module, name): float(value.replace(",", "")) for value, module, name in rows}
    assert len(stated) > 30
    assert stated == {(module, name): getattr(import_module(f"hjsym.{module}"), name) for module, name in stated}


def test_the_api_page_lists_every_public_name():
    table = (ROOT / "docs/api.md").read_text("utf-8").partition("| Module |")[0]
    cells = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    assert sorted(re.findall(r"`(\w+)`", " ".join(cells))) == sorted(hjsym.__all__)


def test_the_signatures_on_the_api_page_are_true():
    stated = re.findall(r"^(?!mpf)([\w.]+)(\(.*\))$", (ROOT / "docs/api.md").read_text("utf-8"), flags=re.MULTILINE)
    assert len(stated) > 30
    for name, arguments in stated:
        parameters = inspect.signature(attrgetter(name)(hjsym)).parameters.values()
        plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
        assert str(inspect.Signature(plain)) == arguments, name
