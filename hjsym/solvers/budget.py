"""How long a search may run. One that runs out hands back what it has proved so far."""

from collections.abc import Iterator, MutableSequence
from time import thread_time
from typing import TypeVar

from hjsym.support.progress import progress

Item = TypeVar("Item")

_PLAIN_BITS = 333  # 100 digits; from there the time grows as the square of the digits


class Budget:
    """`seconds` of CPU time from now, for work at `bits` bits."""

    def __init__(self, seconds: float, bits: int = 0) -> None:
        self._deadline = thread_time() + seconds * max(1, bits / _PLAIN_BITS) ** 2

    @property
    def is_spent(self) -> bool:
        return thread_time() > self._deadline


def drained(stack: MutableSequence[Item], description: str) -> Iterator[Item]:
    """Take items off the end of a list that may grow meanwhile, with a progress bar."""

    def items() -> Iterator[Item]:
        while stack:
            yield stack.pop()

    return iter(progress(items(), description))
