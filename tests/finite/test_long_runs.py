"""Tasks and journals: one answer wherever the work is done, and nothing lost when it is stopped."""

import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hjsym import FiniteSystem, InputError, Problem
from hjsym.finite import sampling
from hjsym.support import tasks
from hjsym.support.journal_names import name_of
from hjsym.support.tasks import run_tasks

WORDS = ["finite", "--prior", "rademacher", "--prior", "bernoulli(1/3)", "--n", "8", "--t", "1", "--json"]


class Counting(ThreadPoolExecutor):
    submitted = 0

    def submit(self, *arguments):
        self.submitted += 1
        return super().submit(*arguments)


def mean(**running):
    result = FiniteSystem("rademacher", "bernoulli(1/3)", m=8, n=8).free_energy(1, samples=3000, **running)
    return result.free_energy, result.stderr


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def saved(journal):
    return journal.read_bytes().count(b"\n") - 1 if journal.exists() else 0


@pytest.fixture
def short_tasks(monkeypatch):
    monkeypatch.setattr(sampling, "_TASK_SECONDS", 0.001)


def test_one_seed_gives_one_answer_for_any_workers(short_tasks):
    with Counting(3) as threads, threadpool_limits(2):
        before = threadpool_info()
        assert mean(workers=1) == mean(workers=2) == mean(executor=threads)
        assert threads.submitted > 10 and threadpool_info() == before


@pytest.mark.parametrize(("forecast", "pools"), [(0.1, []), (100, [4])])
def test_only_long_work_moves_to_all_cores(forecast, pools, monkeypatch):
    started = []
    monkeypatch.setattr(tasks, "_cores", lambda: 4)
    monkeypatch.setattr(tasks, "_pool", lambda workers: started.append(workers) or ThreadPoolExecutor(workers))
    assert run_tasks(abs, range(-9, 0), seconds=forecast) == list(range(9, 0, -1))
    assert started == pools


STALLING = """
import functools, sys, time
from hjsym.cli.main import main
from hjsym.finite import sampling

sampling._TASK_SECONDS, tally = 0.001, sampling._tally
sampling._tally = functools.wraps(tally)(lambda jobs, task: time.sleep(100 * (task[1] > 500)) or tally(jobs, task))
main(sys.argv[1:])
"""


def test_a_killed_process_resumes_with_what_it_had(short_tasks, tmp_path):
    journal = tmp_path / "run.jsonl"
    words = [*WORDS, "--samples", "3000", "--workers", "1", "--journal", journal]
    process = subprocess.Popen([sys.executable, "-c", STALLING, *words])
    wait_for(lambda: saved(journal) > 2 or process.poll() is not None)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    kept = saved(journal)
    with Counting(1) as rest, Counting(1) as whole:
        assert mean(journal=journal, executor=rest) == mean(executor=whole)
    assert rest.submitted == whole.submitted - kept > 0


def test_an_interrupted_run_resumes_without_being_given_a_journal(monkeypatch, tmp_path):
    monkeypatch.setattr(tasks, "SAVE_SECONDS", -1)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    calls = []

    def work(task):
        calls.append(task)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return -task

    with pytest.raises(KeyboardInterrupt):
        run_tasks(work, range(4))
    assert run_tasks(work, range(4)) == [0, -1, -2, -3]
    assert calls == [0, 1, 2, 2, 3] and not any(tmp_path.iterdir())


@pytest.mark.parametrize("cut", [5, -40, -1])
def test_a_torn_journal_loses_only_its_last_line(cut, tmp_path):
    journal, work = tmp_path / "run.jsonl", partial(np.full, 2)
    expected = run_tasks(work, [0.1, np.pi, np.inf], journal=journal)
    journal.write_bytes(journal.read_bytes()[:cut])
    for again in ({5: 3, -40: 1, -1: 0}[cut], 0):
        with Counting(1) as executor:
            np.testing.assert_array_equal(
                run_tasks(work, [0.1, np.pi, np.inf], journal=journal, executor=executor), expected
            )
        assert executor.submitted == again


def test_a_journal_survives_an_editor(tmp_path):
    journal = tmp_path / "run.jsonl"
    run_tasks(abs, [-1, -2], journal=journal)
    journal.write_bytes(b"\xef\xbb\xbf" + journal.read_bytes().replace(b"\n", b"\r\n\r\n"))
    with Counting(1) as executor:
        assert run_tasks(abs, [-1, -2], journal=journal, executor=executor) == [1, 2]
    assert executor.submitted == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my thesis", "not a journal"),
        (json.dumps({"format": "hjsym journal", "version": 3, "job": ""}) + "\n", "later than version 2"),
        (json.dumps({"format": "hjsym journal", "version": 1, "job": "other"}) + "\n", "another job"),
    ],
)
def test_any_other_file_is_refused_and_left_alone(content, message, tmp_path):
    (journal := tmp_path / "file").write_text(content)
    with pytest.raises(InputError, match=message):
        run_tasks(abs, [1], journal=journal)
    assert journal.read_text() == content


def test_every_input_is_part_of_the_name_of_a_job():
    def name(x="spherical", m=3, t=1.0, samples=10, seed=0, moments=False):
        ensemble = FiniteSystem(x, "rademacher", m=m, n=3).ensemble
        return name_of(sampling.Job(ensemble, np.array([[t, 0, 0]]), samples, seed, moments))

    changes = {"x": "gaussian", "m": 4, "t": 1 + 1e-15, "samples": 11, "seed": 1, "moments": True}
    assert len({name(), name(), *(name(**{key: value}) for key, value in changes.items())}) == 1 + len(changes)


def test_lost_workers_are_reported_with_the_remedy():
    def broken(_):
        raise BrokenExecutor

    with ThreadPoolExecutor(1) as executor, pytest.raises(InputError, match="again to resume"):
        run_tasks(broken, [1], executor=executor)


INTERRUPTED = """
import os, signal, time
from hjsym.support import tasks

os.setsid()
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with tasks._pool(2):
        time.sleep(0.1)
        os.killpg(0, signal.SIGINT)
        time.sleep(100)
except KeyboardInterrupt:
    print("stopped")
"""


def test_ctrl_c_is_quiet_while_workers_start():
    run = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("stopped\n", "")


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setattr(sys, "stderr", terminal)
    run_tasks(time.sleep, [0.6, 0], description="napping", journal=False)
    assert "napping" in terminal.getvalue() and "1/2" in terminal.getvalue()


def test_a_dask_cluster_outlives_one_of_its_workers(cli, short_tasks, tmp_path):
    from distributed import Client, LocalCluster

    journal, before_the_kill = tmp_path / "run.jsonl", []
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": str(tmp_path),
        "silence_logs": 50,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def kill():
            wait_for(lambda: saved(journal))
            os.kill(victim, signal.SIGKILL)
            before_the_kill.append(saved(journal))

        (killer := threading.Thread(target=kill)).start()
        run = cli(*WORDS, "--samples", 3000, "--scheduler", cluster.scheduler_address, "--journal", journal)
        killer.join()
        assert 0 < before_the_kill[0] < saved(journal)
        assert victim not in client.run(os.getpid).values()
        sweep = ["sweep", "--prior", "rademacher", "--prior", "spherical", "--t", "1:2:3", "--digits", 20, "--json"]
        assert cli(*sweep, "--scheduler", cluster.scheduler_address).json == cli(*sweep).json
    assert (run.json["free_energy"], run.json["stderr"]) == mean(workers=1)


def test_an_edited_python_psi_never_gets_the_rows_of_its_namesake(monkeypatch, tmp_path):
    def sweep(slope, **running):
        return Problem.of(psi=lambda a, b: slope * (a + b)).sweep([1], (1, 1), digits=6, workers=1, **running).f[0]

    journal = tmp_path / "run.jsonl"
    assert sweep(1, journal=journal) == sweep(1, journal=journal) == 3
    with pytest.raises(InputError, match="another job"):
        sweep(2, journal=journal)
    monkeypatch.delattr(tasks, "Journal")  # none is kept unasked
    assert sweep(2) == 8
