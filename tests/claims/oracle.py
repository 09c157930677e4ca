"""Gibbs averages by Gauss–Hermite quadrature over every noise entry, written out for the paper's model alone."""

from fractions import Fraction
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss


class Posterior:
    """The Hamiltonian (1.3) on a witness. Arrays are indexed [true atom, node, replica's atom]."""

    def __init__(self, witness, nodes=48, **shifts):
        self.prior = np.array([float(atom.weight) for atom in witness.prior])
        self.x, self.y = (np.array([[float(Fraction(e)) for e in a.signals[s]] for a in witness.prior]) for s in "xy")
        t, h1, h2 = (float(witness.parameters[name]) + shifts.get(name, 0) for name in ("t", "h1", "h2"))
        self.N = float(witness.sizes["m"] * witness.sizes["n"]) ** 0.5
        matrix = np.einsum("ai,aj->aij", self.x, self.y).reshape(len(self.prior), -1)
        channels = [(2 * h1, self.x), (2 * t / self.N, matrix), (2 * h2, self.y)]
        means = np.hstack([snr**0.5 * table for snr, table in channels if snr] or [0 * self.x])
        points, weights = hermegauss(nodes)
        self.noise = np.array(list(product(points, repeat=means.shape[1])))
        self.mass = np.prod(list(product(weights / weights.sum(), repeat=means.shape[1])), axis=1)
        energy = (means[:, None] + self.noise) @ means.T - (means**2).sum(axis=1) / 2
        boltzmann = self.prior * np.exp(energy)
        self.log_z = np.log(boltzmann.sum(axis=2))
        self.gibbs = boltzmann / boltzmann.sum(axis=2, keepdims=True)

    def mean(self, values):
        return self.prior @ values @ self.mass

    def one(self, table):
        """⟨table[X, x]⟩."""
        return np.einsum("tga,ta->tg", self.gibbs, table)

    def two(self, table):
        """⟨table[x, x′]⟩."""
        return np.einsum("tga,tgb,ab->tg", self.gibbs, self.gibbs, table)
