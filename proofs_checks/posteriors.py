"""The Gibbs measure of (1.3) written out atom by atom, as a second opinion on hjsym's own sums."""

from itertools import product

import numpy as np


def signs(size):
    """Every vector of ±1, one to a row."""
    return np.array(list(product((-1.0, 1.0), repeat=size)))


def weights(x, y, disorder, t, h):
    """exp H for each row of x with each row of y, and one draw (X, Y, W, U, V)."""
    X, Y, W, U, V = disorder
    scale, norm_x, norm_y = np.sqrt(W.size), (x * x).sum(axis=1), (y * y).sum(axis=1)
    matrix = np.sqrt(2 * t / scale) * x @ W @ y.T + t / scale * (2 * np.outer(x @ X, y @ Y) - np.outer(norm_x, norm_y))
    rows = np.sqrt(2 * h[0]) * x @ U + h[0] * (2 * x @ X - norm_x)
    columns = np.sqrt(2 * h[1]) * y @ V + h[1] * (2 * y @ Y - norm_y)
    return np.exp(matrix + rows[:, None] + columns)


def slopes(system, disorder, part, t, h, step=1e-5):
    """The derivative of F in each entry of one `part` of a single draw, by central differences."""
    array = getattr(disorder, part)[0]
    nudges = step * np.eye(array.size).reshape(-1, *array.shape)
    copies = disorder._make(np.repeat(each, 2 * array.size, axis=0) for each in disorder)
    moved = copies._replace(**{part: array + np.concatenate([nudges, -nudges])})
    above, below = system.observe(moved, t, h, moments=False)["F"].reshape(2, *array.shape)
    return (above - below) / (2 * step)
