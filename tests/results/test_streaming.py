"""A long sweep is solved and written in blocks, and must read the same as a short one."""

import json
import tracemalloc

import pytest

from hjsym import Problem
from hjsym.results import run_sweep, sweep
from hjsym.support import tables

PAIR = ("--prior", "spherical", "--prior", "rademacher")


@pytest.fixture
def small_blocks(monkeypatch):
    def shrink(rows):
        monkeypatch.setattr(sweep, "_HELD_ROWS", 2 * rows)
        monkeypatch.setattr(run_sweep, "_POINTS_AT_ONCE", 3 * rows + 1)
        monkeypatch.setattr(tables, "_ROWS_AT_ONCE", rows)

    return shrink


@pytest.mark.parametrize("points", [("--t", "0:3:9", "--h", "0:1:7", 0), ("--delta", "0.1:2:56")], ids=str)
def test_blocks_change_no_output(cli, tmp_path, small_blocks, points):
    def outputs(name):
        cli("sweep", *PAIR, *points, "--out", tmp_path / name)
        heading, *rows = (tmp_path / name).read_text().splitlines()
        document = json.loads(cli("sweep", *PAIR, *points, "--json").out)
        numbers = [float(cell) for row in rows for cell in row.split(",")]
        return heading, numbers, document, len(cli("sweep", *PAIR, *points).out.splitlines())

    heading, numbers, document, lines = outputs("whole.csv")
    small_blocks(7)
    in_blocks = outputs("blocks.csv")
    assert in_blocks[:2] == (heading, pytest.approx(numbers, abs=1e-12)) and in_blocks[3] == lines
    assert list(in_blocks[2]) == list(document)
    for name in heading.split(","):
        assert in_blocks[2][name] == pytest.approx(document[name], abs=1e-12)


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_saving_holds_no_whole_column(tmp_path, small_blocks, suffix):
    result = Problem.of(["spherical"], hamiltonian="p^2").sweep("0:3:12000")
    small_blocks(100)
    tracemalloc.start()
    result.save(tmp_path / f"table{suffix}")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 32 * result.t.size  # a list of one column's floats would take that
