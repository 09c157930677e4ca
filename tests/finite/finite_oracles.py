"""Second opinions for the finite-size tests: the Hamiltonian (1.3), summed over explicit lists of x and y."""

from itertools import product

import numpy as np
from scipy.special import logsumexp


def product_nodes(values, weights, size):
    index = np.array(list(product(range(len(values)), repeat=size)))
    return np.asarray(values, float)[index], np.log(np.asarray(weights, float))[index].sum(1)


def sphere_nodes(size, count):
    """A rule on the sphere of radius √size, for sizes 1 to 3."""
    angle = 2 * np.pi * np.arange(count) / count
    if size == 1:
        return np.array([[-1.0], [1.0]]), np.log([0.5, 0.5])
    if size == 2:
        return np.sqrt(2) * np.stack([np.cos(angle), np.sin(angle)], 1), np.full(count, -np.log(count))
    height, weight = np.polynomial.legendre.leggauss(count // 2)
    ring = np.sqrt(1 - height**2)[:, None]
    points = np.stack(np.broadcast_arrays(ring * np.cos(angle), ring * np.sin(angle), height[:, None]), -1)
    return np.sqrt(3) * points.reshape(-1, 3), np.repeat(np.log(weight / (2 * count)), count)


def nodes(prior, size, count=40):
    """States and log weights that integrate a vector of `size` entries with this prior."""
    if prior.is_spherical:
        points, logs = sphere_nodes(size, count)
        return points * float(prior.variance) ** 0.5, logs
    values, weights = [], []
    for centre, variance, radius, weight in np.array(prior.law.pieces, float):
        if variance:
            points = np.linspace(-7, 7, count)
            shares, points = np.exp(-(points**2) / 2), points * variance**0.5
        elif radius:
            points, shares = np.polynomial.legendre.leggauss(count // 2)
            points = points * radius
        else:
            points, shares = np.zeros(1), np.ones(1)
        values += list(centre + points)
        weights += list(weight * shares / shares.sum())
    return product_nodes(values, weights, size)


def literal(x, y, log_prior, disorder, t, h):
    """Everything `FiniteSystem.observe` reports for one draw; `log_prior` is a table over the rows of x and of y."""
    X, Y, W, U, V = disorder
    m, n = W.shape
    N = np.sqrt(m * n)
    xx, yy, p, q = (x * x).sum(1)[:, None], (y * y).sum(1)[None], (x @ X)[:, None], (y @ Y)[None]
    noises = x @ W @ y.T / np.sqrt(N), (x @ U)[:, None], (y @ V)[None]
    drifts = (2 * p * q - xx * yy) / N, 2 * p - xx, 2 * q - yy
    logs = log_prior + sum(np.sqrt(2 * s) * z + s * d for s, z, d in zip((t, *h), noises, drifts, strict=True))
    gibbs = np.exp(logs - logsumexp(logs))
    mean_x, mean_y, mean_xy = gibbs.sum(1) @ x, gibbs.sum(0) @ y, x.T @ gibbs @ y
    found = {"F": logsumexp(logs) / N}
    for name, s, z, d in zip(("t", "h1", "h2"), (t, *h), noises, drifts, strict=True):
        found[f"dF_d{name}"] = (gibbs * (z / np.sqrt(2 * s) + d)).sum() / N if s else np.nan
    overlap, planted = (mean_xy**2).sum(), (gibbs * p * q).sum()
    return found | {
        "x": mean_x,
        "y": mean_y,
        "xy": mean_xy,
        "dt": overlap / N**2,
        "dh1": mean_x @ mean_x / N,
        "dh2": mean_y @ mean_y / N,
        "dt_dt": 2 * ((gibbs * (p * q - planted) ** 2).sum() - (planted - overlap) ** 2) / N**3,
        "overlap_x_squared": (gibbs * p * p).sum() / m**2,
        "overlap_y_squared": (gibbs * q * q).sum() / n**2,
        "mmse": ((gibbs * xx * yy).sum() - overlap) / N**2,
    }
