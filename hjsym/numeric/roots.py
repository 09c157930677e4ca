"""Many bracketed roots at once, in float64."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from hjsym.numeric.arrays import Floats

Rising: TypeAlias = Callable[[Floats, Any], tuple[Floats, Floats]]
"""Values and slopes at some points. The second argument indexes the roots that those points belong to."""

_TRUSTED_STEPS = 12  # after these every other step bisects, so that Newton's method cannot cycle
_MOST_STEPS = 150


def rising_roots(
    function: Rising, start: Floats, low: Floats, high: Floats, *, step: float, noise: float = 0.0
) -> tuple[Floats, Floats]:
    """Where each function rises through 0 between `low` and `high`, and its last slope.

    A root is settled by a Newton step shorter than `step`, which leaves an error of the order of its square,
    or by a value within `noise` of 0.
    """
    roots, slopes = np.empty_like(start), np.empty_like(start)
    live: Any = slice(None)
    x = start
    for count in range(_MOST_STEPS):
        value, slope = function(x, live)
        is_below = value < 0
        low, high = np.where(is_below, x, low), np.where(is_below, high, x)
        newton = x - value / slope
        is_inside = (low <= newton) & (newton <= high)
        roots[live], slopes[live] = np.where(is_inside, newton, x), slope
        if count > _TRUSTED_STEPS and count % 2:
            is_inside[:] = False
        is_open = (abs(value) > np.maximum(step * slope, noise)) & (high - low > step * step)
        x = np.where(is_inside, newton, (low + high) / 2)
        kept = is_open.nonzero()[0]
        if not kept.size:
            break
        if kept.size < x.size:
            live = kept if isinstance(live, slice) else live[kept]
            x, low, high = x[kept], low[kept], high[kept]
    return roots, slopes
