"""Progress bars: on standard error, only on a terminal, and only once the work has proved long."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from multiprocessing import parent_process

    from tqdm import tqdm

    # A worker shares the terminal of its parent, which has a bar of its own.
    return items if parent_process() else tqdm(items, desc=description, total=total, delay=0.5, leave=False)
