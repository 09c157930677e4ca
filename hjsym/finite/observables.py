"""What is recorded of each draw: F, its derivatives, and quantities whose means are the derivatives of F̄."""

import numpy as np

from hjsym.finite.draws import Brackets, Disorder, dot
from hjsym.finite.ensemble import Ensemble
from hjsym.numeric.arrays import Floats

RANDOM = ("F", "dF_dt", "dF_dh1", "dF_dh2")
MOMENTS = (
    *("dt", "dh1", "dh2", "dt_dt", "dh1_dh1", "dh1_dh2", "dh2_dh2"),
    *("overlap_x", "overlap_y", "overlap_x_squared", "overlap_y_squared", "mmse"),
)
NAMES = RANDOM + MOMENTS
SYMMETRIC_NAMES = {  # in the spiked Wigner model, which has one signal and one h
    **{name: name for name in ("F", "dF_dt", "dt", "dt_dt", "mmse")},
    "dF_dh1": "dF_dh",
    "dh1": "dh",
    "dh1_dh1": "dh_dh",
    "overlap_x": "overlap",
    "overlap_x_squared": "overlap_squared",
}
QUARTIC = ("dt_dt", "dh1_dh1", "dh1_dh2", "dh2_dh2", "overlap_x_squared", "overlap_y_squared")  # in the signal


def observed(ensemble: Ensemble, disorder: Disorder, points: Floats, gibbs: Brackets) -> Floats:
    """A column for each of `NAMES`, for one row (t, h₁, h₂) of `points` a draw.

    By Nishimori's identity the signal may stand for one replica, so that the second derivatives behind (3.16)
    need only the joint moments of x·X and y·Y.
    """
    (X, Y, W, U, V), N, m, n = disorder, ensemble.scale, ensemble.m, ensemble.n
    with np.errstate(divide="ignore"):  # F is not differentiable on the boundary
        gains = np.where(points > 0, 1 / np.sqrt(2 * points * [N, 1, 1]), np.nan).T
    p, q = dot(gibbs.x, X), dot(gibbs.y, Y)
    x, y, xy = dot(gibbs.x, gibbs.x), dot(gibbs.y, gibbs.y), dot(gibbs.xy, gibbs.xy)
    slopes = (
        gains[0] * dot(gibbs.xy, W) + (2 * gibbs.pq - gibbs.xx_yy) / N,
        gains[1] * dot(gibbs.x, U) + 2 * p - gibbs.xx,
        gains[2] * dot(gibbs.y, V) + 2 * q - gibbs.yy,
    )
    curvatures = (
        (gibbs.pp_qq - gibbs.pq**2 - (gibbs.pq - xy) ** 2) / N**2,
        gibbs.pp - p * p - (p - x) ** 2,
        gibbs.pq - p * q - (p - x) * (q - y),
        gibbs.qq - q * q - (q - y) ** 2,
    )
    extensive = (gibbs.log_partition, *slopes, xy / N, x, y, *(2 * curvature for curvature in curvatures))
    overlaps = (x / m, y / n, gibbs.pp / m**2, gibbs.qq / n**2, (gibbs.xx_yy - xy) / N**2)
    return np.stack([*(column / N for column in extensive), *overlaps], axis=1)


def jumps(ensemble: Ensemble) -> Floats:
    """Roughly how far each of `MOMENTS` moves when the posterior is wrong about one entry, or one is rare."""
    (x, y), N, m, n = ensemble.peaks, ensemble.scale, ensemble.m, ensemble.n
    row = x * y * max(m, n) / N
    x, y = np.multiply(ensemble.revealed, (x, y))
    derivatives = np.array([row, x, y, 4 * row * row, 4 * x * x, x * y, 4 * y * y]) / N
    return np.concatenate([derivatives, [x / m, y / n, 4 * x * x / m, 4 * y * y / n, row / N]])
