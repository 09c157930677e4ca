"""The curves of stationary points z = ∇ψ(h + t∇H(z)) of any smooth problem, followed in float64 with no proof.

They start from the global maximum at many times and from each instability, so an isolated curve can be missed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise
from math import log
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from hjsym.equation.equation import Equation, Floats, Separable
from hjsym.equation.subgradients import sheet_of
from hjsym.errors import InputError, LimitError
from hjsym.numeric.balls import precision
from hjsym.solvers.general.ascent import maximise_floats

Support = tuple[int, ...]
"""The axes on which z is not 0."""

_LEVEL = 1e-8  # a margin this small has no sign
_SHORTEST, _LONGEST = 0.004, 4.0  # steps, in the logarithms of z and t
_MOST_STEPS = 3000
_SETTLED = 300  # once each term of tH(z) is this many times the weights, nothing folds
_LOG_RANGE = 70.0  # how far in log t an unsettled curve is followed; twice that in log z


class Node(NamedTuple):
    """A stationary point, with `x` = (log z on the support, log t). Its objective is t·`height` − `cost`.

    `margin` is (1 − λ)/(1 + λ) for the largest eigenvalue λ of ∇²ψ·t∇²H, so it is positive at a local maximum.
    """

    support: Support
    x: Floats
    z: Floats
    jacobian: Floats
    residual: Floats
    margin: float
    gain: Floats  # that matrix
    is_pushed_off: bool  # whether λ belongs to the axes where z is 0
    height: float
    cost: float

    @property
    def t(self) -> float:
        return float(np.exp(self.x[-1]))

    @property
    def tangent(self) -> Floats:
        return np.asarray(np.linalg.svd(self.jacobian)[2][-1]) if self.support else np.ones(1)


@dataclass(frozen=True)
class Landscape:
    """The runs of local maxima along each curve, and the nodes at which such a run ends."""

    runs: list[list[Node]]
    ends: list[Node]


class Walker:
    def __init__(self, equation: Equation, h: Sequence[Fraction]) -> None:
        self.equation, self.sheet, self.hamiltonian = equation, sheet_of(equation.initial), equation.hamiltonian
        if self.sheet.branches(None) is not None:
            raise InputError("thresholds need a smooth ψ, and this one has kinks; a sweep's plot marks the jumps of ∇f")
        with precision(64):
            self.box = np.array([float(slope) for slope in equation.initial.slopes()])
        sizes = [*h, *self.box, *(c for _, c in self.hamiltonian.terms)]
        if not all(1e-30 < size < 1e30 for size in sizes if size):
            raise LimitError("thresholds of this problem need h, ρ and the coefficients of H within 1e±30; rescale it")
        self.h = np.array(h, float)
        terms = [(powers, float(c)) for powers, c in self.hamiltonian.terms if any(powers)]
        self.powers = np.reshape([powers for powers, _ in terms], (-1, len(h)))
        self.coefficients = np.array([c for _, c in terms])
        self.weight, self.rarity = 1.0, 1e-3
        if isinstance(initial := equation.initial, Separable):
            self.weight = sum(map(float, initial.weights))
            pairs = zip(initial.priors, initial.weights, strict=True)
            shares = [float(w) * float(p.moment(2) * p.moment(6) / p.moment(8)) for p, w in pairs if p.moment(2)]
            self.rarity = min(shares, default=1)

    def _terms(self, z: Floats) -> Floats:
        terms = self.coefficients * (z**self.powers).prod(axis=1)
        return np.asarray(terms[terms > 0])

    def node(self, support: Support, x: Floats) -> Node:
        z, t, partials = np.zeros(len(self.h)), np.exp(x[-1]), self.hamiltonian.partials
        z[support,] = np.exp(x[:-1])
        point = z.tolist()
        push = t * np.array([partial(point) for partial in partials])
        if not np.isfinite(push).all():
            raise np.linalg.LinAlgError
        touch, rows = self.sheet.expand(list((self.h + push)[:, None]))
        whole = np.array([np.ravel(entry)[0] for entry in touch.slope])
        image, rest = whole[support,], [axis for axis in range(len(z)) if axis not in support]
        if whole[rest].any():
            raise np.linalg.LinAlgError
        curvature = np.array([[np.ravel(entry)[0] for entry in row] for row in rows])
        gain = curvature @ (t * np.array([[second(point) for second in first.partials] for first in partials]))
        own, other = (np.linalg.eigvals(gain[np.ix_(axes, axes)]).real.max(initial=0) for axes in (support, rest))
        jacobian = np.column_stack([(gain * z)[np.ix_(support, support)], (curvature @ push)[support,]])
        jacobian = jacobian / image[:, None] - np.eye(*jacobian.shape)
        margin = 2 / (1 + max(own, other)) - 1
        cost = float(z @ push - np.ravel(touch.psi)[0])
        residual = np.log(image) - x[:-1]
        return Node(support, x, z, jacobian, residual, margin, gain, other > own, self.hamiltonian(point), cost)

    def settled(self, support: Support, x: Floats, normal: Floats, accuracy: float = 1e-9) -> Node | None:
        """The stationary point near x on the plane through it, if Newton's method finds one."""
        with suppress(np.linalg.LinAlgError):
            for _ in range(12):
                node = self.node(support, x)
                if abs(node.residual).max(initial=0) < accuracy:
                    return node
                step = np.linalg.lstsq(np.vstack([node.jacobian, normal]), np.append(-node.residual, 0))[0]
                if not abs(step).max() < 1:
                    break
                x = x + step
        return None

    def at_time(self, node: Node, log_t: float) -> Node | None:
        """The point of the same curve at a time close by."""
        return self.settled(node.support, np.append(node.x[:-1], log_t), np.eye(len(node.x))[-1], 1e-12)

    def best(self, t: Floats) -> tuple[Floats, Floats]:
        f, z = maximise_floats(self.equation, t, [entry + 0 * t for entry in self.h])
        return f, np.array(z)

    def landscape(self) -> Landscape:
        found = Landscape([], [])
        if not (terms := self._terms(self.box)).size:
            return found
        span = log(1e-3 * self.rarity / terms.sum()), log(_SETTLED * self.weight / terms.min())
        curves: list[list[Node]] = []
        for seed in chain(self._seeds(*span), self._offshoots(found.ends)):
            if not any(_passes(curve, seed) for curve in curves):
                back, ahead = (list(self._walk(seed, sign * seed.tangent, span)) for sign in (-1, 1))
                curves.append([*back[::-1], seed, *ahead])
                self._cut(curves[-1], found)
        return found

    def _seeds(self, low: float, high: float) -> Iterator[Node]:
        log_t = np.linspace(high, low, 2 + int((high - low) * (0.3 if self.sheet.is_dear else 4)))
        for time, z in zip(log_t, self.best(np.exp(log_t))[1].T, strict=True):
            for floor in (1e-9, 0):  # rounding can leave a trace in an entry that is 0
                support = tuple(np.flatnonzero(z > floor * self.box).tolist())
                x = np.append(np.log(z[support,]), time)
                if seed := self.settled(support, x, np.eye(len(x))[-1]):
                    yield seed
                    break

    def _offshoots(self, ends: list[Node]) -> Iterator[Node]:
        """A node on the curve that grows out of each instability. `ends` gets longer meanwhile."""
        for end in (each for each in ends if each.is_pushed_off):
            rest = np.flatnonzero(end.z == 0)
            values, vectors = np.linalg.eig(end.gain[np.ix_(rest, rest)])
            escape = np.zeros_like(end.z)
            escape[rest] = np.nan_to_num(abs(vectors[:, values.real.argmax()]) / self.box[rest], posinf=0)
            escape = np.where(escape > 1e-9 * escape.max(), escape / escape.max(), 0)
            z = end.z + 1e-3 * min(1, self.rarity) * escape * self.box
            for _ in rest[1:]:  # other entries can follow at a higher order
                y = [
                    np.array([h + end.t * pull(list(z))])
                    for h, pull in zip(self.h, self.hamiltonian.partials, strict=True)
                ]
                z = np.where(z > 0, z, np.ravel(self.equation.initial.floats(y)[1]))
            support = tuple(np.flatnonzero(z).tolist())
            if seed := self.settled(support, np.log([*z[support,], end.t]), np.append(escape[support,], 0)):
                yield seed

    def _walk(self, start: Node, direction: Floats, span: tuple[float, float]) -> Iterator[Node]:
        """Steps shrink with the margin, so that it cannot change its sign twice unseen, except beside a cusp."""
        node, step, count = start, 0.1, 0
        while step > 1e-5 and count < _MOST_STEPS and not self._is_over(node, direction, span):
            after, count = self.settled(node.support, node.x + step * direction, direction), count + 1
            if after is None or abs(turn := float(direction @ (tangent := after.tangent))) < 0.98:
                step /= 3
                continue
            change = abs(after.margin - node.margin) / (0.4 * abs(node.margin) + 10 * _LEVEL)
            drift = np.linalg.norm(after.x - node.x - step * direction) / 0.03
            excess = max(change, np.sqrt(drift), 0.4)
            if excess < 1.3 or step <= _SHORTEST:
                yield after
                if count > 10 and _passes([node, after], start):
                    return
                node, direction = after, np.sign(turn) * tangent
            step = min(max(0.85 * step / excess, min(step, _SHORTEST)), _LONGEST)

    def _is_over(self, node: Node, direction: Floats, span: tuple[float, float]) -> bool:
        """Whether the curve has run out of the times that matter, or has met a curve on which more of z is 0."""
        shares, log_t = node.x[:-1] - np.log(self.box[node.support,]), node.x[-1]
        is_level = abs(direction[-1]) < _LEVEL and abs(node.margin) < _LEVEL
        least = log(1e-9 * min(1, self.rarity)) if is_level and not self.h.any() else -2 * _LOG_RANGE
        if ((shares < least) & (direction[:-1] < 0)).any():
            return True
        if log_t < span[0] and direction[-1] < 0:
            return True
        is_settled = (node.t * self._terms(node.z) > _SETTLED * self.weight).all()
        return bool(log_t > span[1] + (0 if is_settled else _LOG_RANGE) and direction[-1] > 0)

    def _has_sign(self, node: Node) -> bool:
        """A joint prior's ∇ψ has an absolute error, which blurs the margin of a curve as it runs into z = 0."""
        blur = 1e-14 * (self.box / node.z)[node.support,].max(initial=0) if self.sheet.is_dear else 0
        return bool(abs(node.margin) > _LEVEL + min(blur, 1e-6))

    def _cut(self, curve: list[Node], found: Landscape) -> None:
        signed = list(filter(self._has_sign, curve))
        run = [node for node in signed[:1] if node.margin > 0]
        for before, after in pairwise(signed):
            if (before.margin > 0) != (after.margin > 0):
                found.ends.append(end := self._neutral(before, after))
                run.append(end)
                if before.margin > 0:
                    found.runs.append(run)
                    run = []
            if after.margin > 0:
                run.append(after)
        if run:
            found.runs.append(run)

    def _neutral(self, before: Node, after: Node) -> Node:
        """The point between two nodes at which the margin is 0."""
        chord, seen = after.x - before.x, {0.0: before, 1.0: after}

        def margin(part: float) -> float:
            node = seen.get(part) or self.settled(before.support, before.x + part * chord, chord, 1e-12)
            return seen.setdefault(part, node).margin if node else 0.0

        brentq(margin, 0, 1, xtol=1e-12, maxiter=30, disp=False)
        return min(seen.values(), key=lambda node: abs(node.margin))


def _passes(curve: list[Node], node: Node) -> bool:
    """Whether a chord of the curve comes close to the node."""
    if curve[0].support != node.support or len(curve) < 2:
        return False
    offsets = np.array([each.x for each in curve]) - node.x
    chords = np.diff(offsets, axis=0)
    parts = (-(offsets[:-1] * chords).sum(axis=1) / (chords * chords).sum(axis=1)).clip(0, 1)
    return bool(np.linalg.norm(offsets[:-1] + parts[:, None] * chords, axis=1).min() < 0.02)
