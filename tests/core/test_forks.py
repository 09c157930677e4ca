"""Work shared among copies of the process. Each case runs in a fresh one, since a process with threads never forks."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, time
from hjsym.support import forks
forks.ALONE_SECONDS, parent = 0, os.getpid()
def work(number):
    time.sleep(0.02)
    is_copy = os.getpid() != parent
    {}
    return number, is_copy
print("once")
try:
    results = forks.forked_map(work, range(20), "")
    print([number for number, _ in results] == list(range(20)), any(is_copy for _, is_copy in results))
except ValueError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores")
@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("", "True True"),
        ("if is_copy: os._exit(1)", "True False"),
        ("if is_copy: return lambda: 0", "True False"),
        ("if number >= 5: raise ValueError(number)", "5"),
    ],
)
def test_results_and_errors_are_those_of_a_plain_loop(line, printed):
    run = subprocess.run([sys.executable, "-c", SCRIPT.format(line)], capture_output=True, text=True, timeout=60)
    assert (run.stdout, run.stderr) == (f"once\n{printed}\n", "")
