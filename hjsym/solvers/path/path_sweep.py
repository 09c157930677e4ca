"""The global maximum, or every stationary point, at many points (t, h) of a problem that has a path."""

from collections.abc import Iterator, Sequence

import numpy as np

from hjsym.equation.equation import Equation
from hjsym.numeric.arrays import Floats
from hjsym.solvers.path.float_path import Path
from hjsym.solvers.path.stationary_points import stationary_points, take
from hjsym.solvers.path.unfolded import unfolded_points
from hjsym.solvers.protocol import Stationary


def maxima(equation: Equation, t: Floats, h: Sequence[Floats]) -> tuple[Floats, Floats]:
    """f and z. Points whose path has no fold go first, since they need no chart."""
    path, best = Path.of(equation, h, latest=t.max()), np.full((1 + len(h), t.size), np.nan)
    if not path.is_flat and t.max() > 0:
        for found in unfolded_points(path, t, h):
            found.write(best)
    if (rest := np.flatnonzero(np.isnan(best[0]))).size:
        for found in _pieces(path, t[rest], take(h, rest), falling=False):
            points = rest[found.point]
            found._replace(point=points).write(best, ~(found.f <= best[0, points]))
    return best[0], best[1:]


def all_branches(equation: Equation, t: Floats, h: Sequence[Floats]) -> Iterator[Stationary]:
    """The pieces of the path. Where z = ∇ψ(h) is stationary for all t, it stays so after the path has left it."""
    is_left = np.ones(t.size, bool)
    for found in _pieces(Path.of(equation, h, latest=t.max()), t, h, falling=True):
        is_left[found.point[equation.hamiltonian(found.z) == 0]] = False
        yield found
    psi, start = equation.initial.floats(np.broadcast_arrays(t, *h)[1:])
    for partial in equation.hamiltonian.partials:
        is_left &= partial(start) == 0
    if (left := np.flatnonzero(is_left)).size:
        yield Stationary(left, np.full(left.size, -1), psi[left], [entry[left] for entry in start])


def _pieces(path: Path, t: Floats, h: Sequence[Floats], *, falling: bool) -> Iterator[Stationary]:
    """The stationary points of one piece at a time, so that no (t, h) comes twice in a batch."""
    for point, piece, f, z in stationary_points(path, t, h, falling=falling):
        cuts = np.searchsorted(piece, np.arange(piece[-1] + 2))
        for part in map(slice, cuts, cuts[1:]):
            if part.start < part.stop:
                yield Stationary(point[part], piece[part], f[part], [entry[part] for entry in z])
