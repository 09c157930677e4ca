"""Where ∇f jumps between neighbouring points of a sweep, for any problem."""

from collections.abc import Sequence

import numpy as np

from hjsym.equation.equation import Equation
from hjsym.numeric.arrays import Floats
from hjsym.solvers.choice import solver_for

_HALVINGS = 24
_LEAST_JUMP = 1e-4  # as a share of the largest ∂ᵢf in the sweep
_NOISE = 1e-5  # as a share of ρᵢ; a ∂ᵢf that stays below it is not magnified further
_KEPT_SHARE = 0.9  # of a change on halving its step; a continuous z keeps at most 2^(−1/3), at a cusp


def shocks(equation: Equation, points: Sequence[Floats], grad: Floats) -> Floats:
    """The (t, h) of the jump on each step along the last axis, or nan. `points` is t and each entry of h."""
    noise = _NOISE * equation.initial.float_slopes()
    if equation.cone.rank:  # an entry off the diagonal may be 0 in ρ and not in z
        noise[:] = noise.max()
    size = np.maximum(np.nanmax(abs(grad).reshape(len(grad), -1), axis=1, initial=1e-300), noise)
    change = (abs(np.diff(grad)).T / size).T.sum(axis=0)
    padded = np.pad(change, [(0, 0)] * (change.ndim - 1) + [(1, 1)])
    # A jump stands out from at least one neighbouring step.
    is_suspect = (change > _LEAST_JUMP) & (change > 1.3 * np.minimum(padded[..., :-2], padded[..., 2:]))
    both = np.concatenate([np.array(points, float), grad])
    left, right, count = both[..., :-1][:, is_suspect], both[..., 1:][:, is_suspect], len(points)
    steps = np.flatnonzero(is_suspect)

    def gap(one: Floats, other: Floats) -> Floats:
        return np.asarray((abs(one - other)[count:].T / size).sum(axis=1))

    for halving in range(_HALVINGS):
        if not steps.size:
            break
        middle, before = (left + right) / 2, gap(left, right)
        with np.errstate(all="ignore"):
            middle[count:] = solver_for(equation).sweep(middle[0], list(middle[1:count]))[1]
        is_left = gap(left, middle) > gap(middle, right)
        left, right = np.where(is_left, left, middle), np.where(is_left, middle, right)
        after = gap(left, right)
        is_kept = (after > _LEAST_JUMP) & ((after > _KEPT_SHARE * before) | (halving < _HALVINGS // 3))
        left, right, steps = left[:, is_kept], right[:, is_kept], steps[is_kept]
    found = np.full((count, change.size), np.nan)
    found[:, steps] = (left + right)[:count] / 2
    return found.reshape(count, *change.shape)
