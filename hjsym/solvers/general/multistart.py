"""The stationary points of a smooth problem that has no path, by Newton's method from many starts.

Nothing shows that they are all of them.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from hjsym.equation.equation import Equation, Floats
from hjsym.equation.subgradients import sheet_of
from hjsym.errors import InputError
from hjsym.numeric.balls import precision
from hjsym.solvers.path.stationary_points import objective
from hjsym.solvers.protocol import Stationary
from hjsym.support.progress import progress

_MOST_STEPS = 60
_ITERATES = 20_000  # in memory at once
_SAME = 1e-5  # as a share of the box; at a fold Newton's method gets no closer than the root of the rounding error


class Newton:
    """Solves z = ∇ψ(h + t∇H(z)) in units of the box 0 ≤ z ≤ ρ."""

    def __init__(self, equation: Equation) -> None:
        self.equation, self.sheet = equation, sheet_of(equation.initial)
        if self.sheet.branches(None) is not None:
            raise InputError("branches need a smooth ψ, and this one has kinks; leave them out")
        with precision(64):
            self.box = np.array([float(slope) or 1.0 for slope in equation.initial.slopes()])
        d = equation.dimension
        diagonal = np.outer(np.append(0, np.geomspace(1e-4, 1, 9 if self.sheet.is_dear else 40)), np.ones(d))
        side = 2 if self.sheet.is_dear else max(2, round(64 ** (1 / d)))
        self.starts = np.vstack([diagonal, list(product(np.linspace(0, 1, side) ** 2, repeat=d))])

    def pieces(self, t: Floats, h: Sequence[Floats], best: Floats) -> Iterator[Stationary]:
        """One branch at a time, with an even `piece` if it is stable. `best` has the maximiser of each point."""
        fields, size = np.transpose(np.broadcast_arrays(t, *h)[1:]), _ITERATES // len(self.starts)
        found = []
        for first in progress(range(0, t.size, size), "branches"):
            rows = slice(first, first + size)
            found += self._roots(t[rows], fields[rows], best.T[rows] / self.box)
        branches = _linked(found)
        heights = [np.median(self.equation.hamiltonian(list((x * self.box).T))) for _, _, x in branches]
        for rank, index in enumerate(np.argsort(heights, kind="stable")):
            is_stable, point, x = branches[index]
            pulls = [t[point] * partial(list((x * self.box).T)) for partial in self.equation.hamiltonian.partials]
            f, z = objective(self.equation, t[point], list(fields[point].T), pulls)
            yield Stationary(point, np.full(point.size, 2 * rank + (not is_stable)), f, z)

    def _roots(self, t: Floats, h: Floats, best: Floats) -> list[list[tuple[bool, Floats]]]:
        """For each point, its distinct roots and whether each is stable."""
        owner = np.append(np.arange(t.size), np.arange(t.size).repeat(len(self.starts)))
        x = np.vstack([np.nan_to_num(best), np.tile(self.starts, (t.size, 1))])
        roots: list[list[tuple[bool, Floats]]] = [[] for _ in t]
        for _ in range(_MOST_STEPS):
            distinct = np.unique(np.column_stack([owner, np.round(1000 * np.log(x + 1e-9))]), True, axis=0)[1]
            owner, x = owner[distinct], x[distinct]
            image, gain = self._map(t[owner], h[owner], x)
            step = (np.linalg.pinv(np.eye(x.shape[1]) - gain) @ (image - x)[..., None])[..., 0]
            is_root = (abs(image - x) <= 1e-13).all(axis=1)
            rates = np.linalg.eigvals(gain[is_root]).real.max(axis=1)
            for point, root, rate in zip(owner[is_root], image[is_root], rates, strict=True):
                if all(abs(root - other).max() > _SAME for _, other in roots[point]):
                    roots[point].append((bool(rate <= 1 + 1e-12), root))
            target = (x + step).clip(0, 1)
            is_moving = ~is_root & (target != x).any(axis=1) & np.isfinite(target).all(axis=1)
            owner, x = owner[is_moving], target[is_moving]
            if not owner.size:
                break
        return roots

    def _map(self, t: Floats, h: Floats, x: Floats) -> tuple[Floats, Floats]:
        """One step of state evolution, and its Jacobian."""
        z, partials = list((x * self.box).T), self.equation.hamiltonian.partials
        touch, rows = self.sheet.expand([entry + t * partial(z) for entry, partial in zip(h.T, partials, strict=True)])
        curvature = np.array([[entry + 0 * t for entry in row] for row in rows])
        bends = np.array([[t * second(z) for second in first.partials] for first in partials])
        gain = np.einsum("ijn,jkn->nik", curvature, bends) * self.box / self.box[:, None]
        return np.transpose([entry + 0 * t for entry in touch.slope]) / self.box, np.nan_to_num(gain, False, 0, 0, 0)


def _linked(roots: list[list[tuple[bool, Floats]]]) -> list[tuple[bool, Any, Floats]]:
    """Whether each branch is stable, its points and its roots. A root joins the nearest free branch."""
    branches: list[tuple[bool, list[int], list[Floats]]] = []
    for point, own in enumerate(roots):
        pairs = [
            (points[-1] < point - 1, abs(x - xs[-1]).max(), number, branch)
            for number, (is_stable, x) in enumerate(own)
            for branch, (kind, points, xs) in enumerate(branches)
            if kind == is_stable
        ]
        homes: dict[int, int] = {}
        for _, _, number, branch in sorted(pairs):
            if branch not in homes.values():
                homes.setdefault(number, branch)
        for number, (is_stable, x) in enumerate(own):
            if number not in homes:
                branches.append((is_stable, [], []))
            _, points, xs = branches[homes.get(number, -1)]
            points.append(point)
            xs.append(x)
    return [(is_stable, np.array(points), np.array(xs)) for is_stable, points, xs in branches]
