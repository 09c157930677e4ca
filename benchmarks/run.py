"""Time every feature, through Python and the command line, on inputs drawn from a seed.

    python benchmarks/run.py [--seed K] [AREA ...]

Each area runs in a process of its own, so that its peak memory is its own. The output is a Markdown table.
"""

import argparse
import os
import random
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from harness import Row, peak_megabytes

AREAS = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem not in ("harness", "run"))
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def duration(seconds: float) -> str:
    return (
        f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:.3g} s" if seconds < 999 else f"{seconds:,.0f} s"
    )


def line(row: Row) -> str:
    comparison = ""
    if row.reference is not None:
        ratio = max(row.reference, row.seconds) / min(row.reference, row.seconds)
        direction = "faster" if row.seconds < row.reference else "as long"
        comparison = f"{ratio:,.0f}× {direction}" if ratio >= 10 else f"{ratio:.1f}× {direction}"
    against = row.against if row.reference is None else f"{row.against}: {duration(row.reference)}"
    return f"| {row.work} | {duration(row.seconds)} | {against} | {comparison} | {row.goal} |"


def run_area(area: str, seed: int) -> None:
    print(f"\n### {area}\n\n| work | CPU time | against | ratio | goal |\n|---|---|---|---|---|", flush=True)
    for row in import_module(area).measure(random.Random(seed)):
        print(line(row), flush=True)
    print(f"\nPeak memory, baselines included: {peak_megabytes():.0f} MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)} (default: all)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a fresh one")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(AREAS):
        parser.error(f"unknown area {unknown.pop()!r}; choose from {', '.join(AREAS)}")
    if arguments.here:
        run_area(arguments.areas[0], arguments.seed)
        return 0
    print(f"Seed {arguments.seed}", flush=True)
    commands = ([sys.executable, __file__, "--here", f"--seed={arguments.seed}", a] for a in arguments.areas or AREAS)
    return max([subprocess.run(command, env=os.environ | ONE_THREAD).returncode != 0 for command in commands])


if __name__ == "__main__":
    sys.exit(main())
