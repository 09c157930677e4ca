"""Where a stationary point stops being a local maximum: the folds and the instabilities, in float64 with no proof.

There the largest eigenvalue λ of the Jacobian M is 1. Newton's method solves that together with z = G(z), in relative
changes of t and of the entries of z that are not 0.
"""

from collections.abc import Sequence

import numpy as np

from hjsym.numeric.arrays import Floats
from hjsym.solvers.general.float_map import FloatMap, largest_eigenvalue
from hjsym.solvers.protocol import Neutral

_MOST_STEPS = 40
_DIFFERENCE = 1e-6  # relative, for the derivatives of λ
_SETTLED = 1e-7  # a last step, which leaves an error of about `_DIFFERENCE` times itself
_LEVEL = 1e-9  # a curve whose λ is this close to 1 while Newton's steps stay long is running into an instability
_LONGEST, _LONGEST_IN_LOG_T = 0.8, 3.0
_SAME = 1e-6  # relative distance of two results that are one point
_BEND_STEP = 1e-4  # relative; with three values the error of λ's derivative is its square


def neutral_points(mapping: FloatMap, h: Floats, t: Floats, z: Floats, known: Sequence[Neutral] = ()) -> list[Neutral]:
    """Those that are `known` or are reached from the starts (t, z), in increasing order of t. h is a column."""
    found: list[tuple[float, Floats]] = []
    for count in range(_MOST_STEPS):
        if not t.size:
            break
        coarseness = max(0.2 / 2**count, _SAME)  # starts that have come this close share their fate
        kept = np.unique(np.round(np.log(np.vstack([z, t]) + 1e-300) / coarseness), True, axis=1)[1]
        t, z = t[kept], z[:, kept]
        step, excess = _newton_step(mapping, h, t, z)
        size = np.maximum(abs(step[:-1]).max(axis=0) / _LONGEST, abs(step[-1]) / _LONGEST_IN_LOG_T)
        step /= np.maximum(size, 1)
        t, z = t * np.exp(step[-1]), z * (1 + step[:-1])
        is_settled = size < _SETTLED
        found += zip(t[is_settled].tolist(), z.T[is_settled], strict=True)
        is_lost = ~np.isfinite(size) | ((size > 1) & (abs(excess) < _LEVEL)) | (z > 2 * mapping.slopes).any(axis=0)
        is_going = ~is_settled & ~is_lost & (abs(np.log(t)) < 200)
        t, z = t[is_going], z[:, is_going]
    points = list(known)
    for time, place in found:
        if not any(abs(time - old.t) <= _SAME * time and (abs(place - old.z) <= _SAME * place).all() for old in points):
            points.append(_classified(mapping, h, time, place))
    return sorted(points)


def _newton_step(mapping: FloatMap, h: Floats, t: Floats, z: Floats) -> tuple[Floats, Floats]:
    """The step in (z, t) and log λ. One part of it returns to the curve z = G(z), and the other goes along it."""
    system, is_on = mapping.at(t, h), z > 0
    image = mapping.image(system, z)
    gain, drift = mapping.gain(system, image.curvature, z), t * np.array(system.drift(list(image.curvature), list(z)))
    per_image = np.where(is_on, 1 / image.z, 0)
    rows = np.concatenate([gain * z, drift[:, None]], axis=1) * per_image[:, None]
    rows -= np.eye(len(z), len(z) + 1)[..., None]
    residual = np.where(is_on, np.log(image.z / z), np.where(image.z > 0, np.nan, 0))
    left, sizes, right = np.linalg.svd(np.moveaxis(np.nan_to_num(rows, posinf=0, neginf=0), 2, 0))
    back = -np.einsum("nki,nk->in", right[:, :-1], np.einsum("njk,jn->nk", left, residual) / sizes)
    along, length = right[:, -1].T, abs(back).max(axis=0) + 1e-300
    moves = _DIFFERENCE * np.nan_to_num(np.hstack([back / length, along]), posinf=0, neginf=0)
    beside = mapping.radius(np.tile(t, 2) * (1 + moves[-1]), h, np.tile(z, 2) * (1 + moves[:-1]))
    excess = np.log(largest_eigenvalue(gain))
    on_return, on_curve = (np.log(beside).reshape(2, -1) - excess) / _DIFFERENCE
    return back - along * (excess + on_return * length) / on_curve, excess


def escape(mapping: FloatMap, h: Floats, t: float, z: Floats) -> Floats:
    """The eigenvector of λ along which H rises, as long as the distance over which M changes."""
    system, column = mapping.at(np.array([t]), h), z[:, None]
    values, vectors = np.linalg.eig(mapping.gain(system, mapping.image(system, column).curvature, column)[..., 0])
    vector = vectors[:, values.real.argmax()].real
    vector = vector / (abs(vector) / np.where(z > 0, z, mapping.resolution[:, 0])).max()
    rise = vector @ np.ravel(system.push(list(column))) if z.all() else (vector / mapping.scales[:, 0]).sum()
    return np.asarray(np.where(abs(vector) > 1e-12 * mapping.resolution[:, 0] * (z == 0), vector, 0) * np.sign(rise))


def pivot_of(mapping: FloatMap, h: Floats, point: Neutral) -> int:
    """The entry of z that best follows the curve through a fold, or the one that grows out of an instability."""
    z = np.array(point.z)
    shares = abs(escape(mapping, h, point.t, z)) / np.where(z > 0, z, mapping.resolution[:, 0])
    return int((shares * ((z > 0) == (point.kind == "fold"))).argmax())


def _classified(mapping: FloatMap, h: Floats, t: float, z: Floats) -> Neutral:
    """A stable branch begins here if λ falls along its eigenvector, and ends here if it rises."""
    vector = escape(mapping, h, t, z)
    points = z[:, None] + _BEND_STEP * vector[:, None] * np.arange(3)
    first, second, third = mapping.radius(np.full(3, t), h, points.clip(0))
    opens = bool(4 * second - 3 * first - third < 0)
    kind = "instability" if vector[z == 0].any() else "fold"
    return Neutral(t, tuple(z.tolist()), kind, opens)
