"""Small matrices as numpy arrays of floats, of balls or of fractions, so that one formula serves all three."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb, arb_mat, ctx, fmpq
from numpy.typing import NDArray

from hjsym.numeric.balls import ball

Array: TypeAlias = NDArray[Any]

_SMALL_PRODUCT = 64  # up to this many multiplications, converting to flint's matrices costs more than it saves


def to_balls(array: Any) -> Array:
    """Balls around the entries, which are floats, fractions or balls already."""
    given = np.asarray(array)
    entries = (ball(entry) if isinstance(entry, Fraction) else arb(entry) for entry in given.ravel().tolist())
    return _objects(entries, given.shape)


def to_fractions(array: Any) -> Array:
    given = np.asarray(array, dtype=object)
    return _objects(map(Fraction, given.flat), given.shape)


def to_floats(array: Any) -> Array:
    return np.asarray(array, dtype=float)


def like(array: Any, model: Array) -> Array:
    """`array` in balls if `model` holds balls, and else in floats."""
    return to_balls(array) if model.dtype == object else to_floats(array)


def midpoints(array: Array) -> Array:
    return _objects((entry.mid() for entry in array.flat), array.shape)


def _objects(entries: Iterable[Any], shape: tuple[int, ...]) -> Array:
    return np.fromiter(entries, dtype=object).reshape(shape)


def _from_flint(matrix: arb_mat) -> Array:
    return _objects(matrix.entries(), (matrix.nrows(), matrix.ncols()))


def times(first: Array, second: Array) -> Array:
    """The product of two matrices of floats or of balls."""
    if first.dtype != object or first.size * second.shape[1] <= _SMALL_PRODUCT:
        return first @ second
    return _from_flint(arb_mat(first.tolist()) * arb_mat(second.tolist()))


def sandwich(outer: Array, inner: Array) -> Array:
    """outer · inner · outerᵀ."""
    return times(times(outer, inner), outer.T)


def kronecker(first: Array, second: Array) -> Array:
    """The matrix of Δ ↦ first·Δ·secondᵀ on flattened matrices."""
    products: Array = first[:, None, :, None] * second[None, :, None, :]
    return products.reshape(len(first) * len(second), -1)


def dot(first: Array, second: Array) -> Any:
    """The sum of the products of entries, which is tr(AB) for symmetric matrices."""
    return (first * second).sum()


def norm(array: Array) -> arb:
    """An upper bound on the Frobenius norm of balls, and so on the operator norm."""
    return sum((abs(entry * entry).upper() for entry in array.flat), arb(0)).sqrt().upper()


def inverse(matrix: Array) -> Array:
    """Balls that cannot be told from a singular matrix give nan."""
    if matrix.dtype != object:
        return np.linalg.inv(matrix)
    return _from_flint(arb_mat(matrix.tolist()).inv(nonstop=True))


def log_det(matrix: Array) -> Any:
    return arb_mat(matrix.tolist()).det().log() if matrix.dtype == object else np.linalg.slogdet(matrix)[1]


def cholesky(matrix: Array) -> Array | None:
    """L with LLᵀ = matrix. On balls it proves each symmetric matrix in them positive definite, or gives None."""
    rest, lower = matrix.copy(), 0 * matrix
    for i in range(len(matrix)):
        if not rest[i, i] > 0:
            return None
        lower[i:, i] = rest[i:, i] / np.sqrt(rest[i, i])
        rest[i + 1 :, i + 1 :] -= np.outer(lower[i + 1 :, i], lower[i + 1 :, i])
    return lower


def is_positive_definite(matrix: Array) -> bool:
    return cholesky(matrix) is not None


def float_factor(matrix: Array) -> Array:
    """F with FFᵀ near the positive part of a symmetric matrix. Its columns are orthogonal, the longest first."""
    values, vectors = np.linalg.eigh(matrix)
    factor: Array = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]
    return factor


def near_factor(matrix: Array, tolerance: arb) -> Array:
    """The same for balls: an exact F, such that FFᵀ is within about `tolerance` of a positive semidefinite matrix."""
    scale = max(norm(matrix), tolerance)
    values, vectors = np.linalg.eigh(to_floats(matrix / scale))
    turn = to_balls(vectors[:, ::-1])
    if scale * 2.0**-48 < tolerance:
        sizes = [scale * value for value in values[::-1].tolist()]
        columns = [turn[:, i] * size.sqrt() for i, size in enumerate(sizes) if size > tolerance]
    else:  # Cholesky's elimination, on a matrix that is diagonal to the accuracy of float64
        rest, columns = midpoints(sandwich(inverse(turn), matrix)), []
        for _ in range(len(matrix)):
            i = max(range(len(matrix)), key=lambda i: rest[i, i])
            if rest[i, i] > tolerance:
                column = midpoints(rest[:, i] / rest[i, i].sqrt())
                rest = midpoints(rest - np.outer(column, column))
                columns.append(turn @ column)
    return midpoints(np.stack(columns or [0 * turn[:, 0]], axis=1))


def square_root(matrix: Array) -> Array:
    """The root of a positive semidefinite matrix. Balls keep half their bits; if singular, a quarter.

    The root is operator monotone, so ‖√A − S‖ ≤ √‖A − S²‖ for any positive definite S.
    """
    if matrix.dtype != object:
        values, vectors = np.linalg.eigh(matrix)
        return sandwich(vectors, np.diag(np.sqrt(np.maximum(values, 0))))
    blur, floor = norm(matrix - midpoints(matrix)) + arb(2) ** -ctx.prec, arb(2) ** -(ctx.prec // 2)
    if not is_positive_definite(matrix - np.eye(len(matrix), dtype=int) * floor):  # the iteration would be unstable
        blur = blur.max(floor)
    identity = arb_mat(np.eye(len(matrix)).tolist())
    root, rest = (arb_mat(((matrix + matrix.T) / 2).tolist()).mid() + 4 * blur * identity).mid(), identity
    for _ in range(ctx.prec):  # the iteration of Denman and Beavers
        inverses = [each.solve(identity, nonstop=True, algorithm="approx") for each in (rest, root)]
        before, root, rest = root, ((root + inverses[0]) / 2).mid(), ((rest + inverses[1]) / 2).mid()
        if not norm(_from_flint(root - before)) > blur.sqrt() / 16:
            break
    found = midpoints(_from_flint(root + root.transpose()) / 2)
    error = norm(matrix - times(found, found)).sqrt() if is_positive_definite(found) else arb.pos_inf()
    return np.asarray(found + arb(0, error))


class Pivoted(NamedTuple):
    """A matrix as lower · diag(sizes) · lowerᵀ, where the rows `pivots` of `lower` are unit lower triangular.

    If it is not positive semidefinite, the elimination stopped at the entry `fault`.
    """

    lower: Array
    sizes: list[Fraction]
    pivots: list[int]
    fault: tuple[int, int] | None = None


def pivoted(matrix: Array) -> Pivoted:
    """Exact elimination on a symmetric matrix of fractions."""
    size = len(matrix)
    rest = _objects((fmpq(*entry.as_integer_ratio()) for entry in matrix.flat), matrix.shape)
    lower, pivots, fault = np.full((size, size), fmpq(0)), [], None
    for i in range(size):
        used = [j for j in range(i, size) if rest[j, i] != 0]
        if used and rest[i, i] <= 0:
            fault = i, used[0]
            break
        if used:
            pivots.append(i)
            lower[used, i] = rest[used, i] / rest[i, i]
            rest[np.ix_(used[1:], used[1:])] -= np.outer(lower[used[1:], i], rest[used[1:], i])
    columns = _objects(map(_fraction, lower[:, pivots].flat), (size, len(pivots)))
    return Pivoted(columns, [_fraction(rest[i, i]) for i in pivots], pivots, fault)


def _fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))
