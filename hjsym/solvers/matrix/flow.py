"""Fixed points of state evolution in float64. They prove nothing, and tell the rigorous search where to look."""

from typing import NamedTuple

import numpy as np

from hjsym.numeric.arrays import Floats
from hjsym.numeric.matrices import float_factor
from hjsym.solvers.matrix.evolution import Evolution, Step

ROUGH_NATS, FINE_NATS = 13.0, 27.0

_MOST_STEPS = 200
_LONGEST = 1e12  # a step of this length in the flow's time is Newton's
_ROUGH, _SETTLED = 1e-3, 3e-7  # steps this short leave errors of about their squares
_NOISE = 3e-13  # of a residual that is as small as it gets
_NOISE_FACTOR = 30  # how far an estimate may err beyond what it aims at
_AIMED = 0.1  # how far a step may end from a known fixed point, relative to its length
_VANISHED = 1e-10
_SAME = 1e-5


class Rest(NamedTuple):
    """A fixed point q with the `overlaps` of each signal, the objective there, and dq/dt.

    It is a strict local maximum if `radius`, the spectral radius of the Jacobian of T, is below 1.
    """

    q: Floats
    overlaps: list[Floats]
    value: float
    radius: float
    velocity: Floats
    is_settled: bool = True

    @property
    def cleaned(self) -> Floats:
        """q, or exactly 0 if it is within rounding of that."""
        return self.q * (abs(self.q).max() > _VANISHED)

    def is_at(self, q: Floats) -> bool:
        return bool(abs(self.q - q).max() < _SAME)


def spectral_radius(jacobian: Floats) -> float:
    return float(abs(np.linalg.eigvals(jacobian)).max())


def on_cone(matrix: Floats) -> Floats:
    """The nearest positive semidefinite matrix."""
    factor = float_factor((matrix + matrix.T) / 2)
    return factor @ factor.T


def settle(
    evolution: Evolution, start: Floats, *, is_close: bool = False, is_stable: bool = True, goal: Rest | None = None
) -> Rest:
    """Where the flow dq = T(q) − q leads from `start`, by implicit steps that grow until they are Newton's.

    A step is taken back if T strayed from its tangent, so that none leaps over a fixed point. Unless `is_stable`, they
    are Newton's from the start, and may end on a saddle. A path that is about to reach `goal` ends there.
    """
    nats, length = FINE_NATS if is_close else ROUGH_NATS, _LONGEST
    step = evolution.estimate(start, 2, nats)
    for _ in range(_MOST_STEPS):
        jacobian, residual = evolution.jacobian(step), step.image - step.q
        radius = spectral_radius(jacobian)
        damping = (max(1.0, radius) if is_stable else 1.0) + 1 / length
        move = np.linalg.solve(damping * np.eye(len(jacobian)) - jacobian, residual.ravel()).reshape(residual.shape)
        size, is_newton = abs(move).max(), damping < 1 + _ROUGH
        if nats == FINE_NATS and ((is_newton and size < _SETTLED) or abs(residual).max() < _NOISE):
            return _rest(evolution, step, move * (size < _SETTLED), jacobian, radius)
        if goal and is_newton and abs(step.q + move - goal.q).max() < size * min(_AIMED, 1 - radius) < _ROUGH:
            return goal
        if size > 1:  # no overlap is much larger
            length = min(length, 1 / abs(residual).max()) / 4
            continue
        noise = _NOISE_FACTOR * np.exp(-nats)
        finer = FINE_NATS if size < _ROUGH or abs(residual).max() < noise else nats
        trial = evolution.estimate(on_cone(step.q + move), 2, finer)
        strayed = abs(trial.image - step.image - (jacobian @ (trial.q - step.q).ravel()).reshape(move.shape)).max()
        if strayed <= max(abs(residual).max(), size * (damping - 1)) / 2 + noise:
            step, nats, length = trial, finer, min(4 * length, _LONGEST)
        else:
            length = min(length, size / abs(residual).max()) / 2
    return _rest(evolution, step, 0 * step.q, jacobian, radius)._replace(is_settled=False)


def _rest(evolution: Evolution, step: Step, move: Floats, jacobian: Floats, radius: float) -> Rest:
    """The overlaps after a last, short move, to first order. The value is stationary."""
    overlaps, change, rate, source = [], move, 0 * move, step.q
    for index, local in enumerate(step.locals):
        change, rate = (
            (local.hessian @ evolution.pull(index, each).ravel()).reshape(local.gradient.shape)
            for each in (change, rate + source / (evolution.t or 1))
        )
        overlaps.append(source := local.gradient + change)
    velocity = np.linalg.solve((1 + 1 / _LONGEST) * np.eye(len(jacobian)) - jacobian, rate.ravel()).reshape(rate.shape)
    return Rest(on_cone(source), overlaps, float(step.value), radius, velocity)
