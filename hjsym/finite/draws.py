"""The disorder (X, Y, W, U, V), the data that it yields at (t, h), and the Gibbs brackets of those data.

Every array has a leading axis over draws. A rotation-invariant side may be held in fewer coordinates than it
has dimensions, so sizes always come from the `Ensemble` and never from shapes.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from hjsym.numeric.arrays import Floats


class Disorder(NamedTuple):
    """The signals X and Y, and the noises W, U and V of the Hamiltonian (1.3)."""

    X: Floats
    Y: Floats
    W: Floats
    U: Floats
    V: Floats

    def take(self, index: Any) -> Self:
        return type(self)(*(part[index] for part in self))

    def transposed(self) -> Self:
        return type(self)(self.Y, self.X, self.W.swapaxes(-1, -2), self.V, self.U)

    def reduced(self) -> Self:
        """The same disorder in a basis of the span of Y, V and the rows of W."""
        rows = np.concatenate([self.W, self.Y[:, None], self.V[:, None]], axis=1)
        if rows.shape[1] >= rows.shape[2]:
            return self
        rows = triangular(rows.swapaxes(1, 2)).swapaxes(1, 2)
        return type(self)(self.X, rows[:, -2], rows[:, :-2], self.U, rows[:, -1])


class WignerDisorder(NamedTuple):
    """The signal X and the noises W and U of the spiked Wigner model. All entries of W are independent."""

    X: Floats
    W: Floats
    U: Floats


class Data(NamedTuple):
    """H(x, y) = x·Ay + a·x + b·y − c|x|²|y|² − h₁|x|² − h₂|y|², and the signals that overlaps are taken with."""

    A: Floats
    a: Floats
    b: Floats
    c: Floats
    h1: Floats
    h2: Floats
    X: Floats
    Y: Floats

    @classmethod
    def of(cls, disorder: Disorder, points: Floats, scale: float) -> Self:
        """For one row (t, h₁, h₂) of `points` a draw; `scale` is N."""
        X, Y, W, U, V = disorder
        t, h1, h2 = points.T
        s, s1, s2 = np.sqrt([2 * t / scale, 2 * h1, 2 * h2])[:, :, None]
        A = s[:, None] * (W + (s * X)[:, :, None] * Y[:, None])
        return cls(A, s1 * (U + s1 * X), s2 * (V + s2 * Y), t / scale, h1, h2, X, Y)

    def take(self, index: Any) -> Self:
        return type(self)(*(part[index] for part in self))


class Brackets(NamedTuple):
    """log 𝒵 and Gibbs averages, with p = x·X and q = y·Y."""

    log_partition: Floats
    x: Floats
    y: Floats
    xy: Floats  # ⟨x yᵀ⟩
    xx: Floats  # ⟨|x|²⟩
    yy: Floats
    xx_yy: Floats
    pp: Floats
    qq: Floats
    pq: Floats
    pp_qq: Floats

    def transposed(self) -> Self:
        log, x, y, xy, xx, yy, xx_yy, pp, qq, pq, pp_qq = self
        return type(self)(log, y, x, xy.swapaxes(-1, -2), yy, xx, xx_yy, qq, pp, pq, pp_qq)


def dot(first: Floats, second: Floats) -> Floats:
    """The entrywise inner product, for each draw."""
    product: Floats = np.einsum("ki,ki->k", first.reshape(len(first), -1), second.reshape(len(second), -1))
    return product


def triangular(matrix: Floats) -> Floats:
    """R of the QR decomposition: at most as many rows as columns, whose columns have the same inner products."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))
