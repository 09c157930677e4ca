"""Hypothesis as a search: one seed gives one result, whatever the caller's settings, and no file is written.

Every use of Hypothesis's internals is in this file.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import TypeVar
from unittest.mock import patch

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, control
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from hypothesis.internal.conjecture.providers import HypothesisProvider

from hjsym.weak.findings import Falsified

Drawn = TypeVar("Drawn")

_ONE_AT_A_TIME = RLock()


def falsify(
    strategy: st.SearchStrategy[Drawn], test: Callable[[Drawn], None], draws: int, seed: int, *, shrink: bool = True
) -> Falsified | None:
    """What `test` raises on the first example that fails in `draws` draws, after shrinking it if `shrink`."""
    settings = hypothesis.settings(
        max_examples=draws,
        phases=(Phase.generate, Phase.target, Phase.shrink) if shrink else (Phase.generate, Phase.target),
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )

    def run(example: Drawn) -> None:
        test(example)

    try:
        with _isolated():
            hypothesis.seed(seed)(settings(hypothesis.given(strategy)(run)))()
    except Falsified as failure:
        return failure
    except Unsatisfiable:  # the caller counts the examples that were tried
        pass
    return None


def named(test: Callable[[Drawn], None], name: str, subject: str) -> Callable[[Drawn], None]:
    """Hypothesis keys its database by a test's source, which generated tests share. This gives each its own key."""
    test.__name__ = test.__qualname__ = name
    vars(test)["_hypothesis_internal_add_digest"] = f"{name} {subject}".encode()
    return test


@contextmanager
def _isolated() -> Iterator[None]:
    """The two things that Hypothesis has no setting for.

    It mixes the constants of all imported source files into its draws, and caches them in the working folder. And
    it refuses to run inside a caller's own `@given` test.
    """
    no_constants = patch.object(HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None)
    with _ONE_AT_A_TIME, no_constants, control._current_build_context.with_value(None):
        yield
