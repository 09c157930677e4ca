"""Calculus in two variables for the energy method of sections 4 and 5: symbolic, on grids and over D_t."""

import numpy as np
import sympy
from scipy.signal import convolve2d

t, x1, x2 = sympy.symbols("t x1 x2")


def unknown(name):
    """An arbitrary smooth function of t and x."""
    return sympy.Function(name)(t, x1, x2)


def field(name):
    return sympy.Matrix([unknown(f"{name}1"), unknown(f"{name}2")])


def grad(u):
    return sympy.Matrix([u.diff(x1), u.diff(x2)])


def div(b):
    return b[0].diff(x1) + b[1].diff(x2)


def mollified(values, reach):
    """The convolution with a radial bump, whose radius is `reach` nodes, where it is defined."""
    offsets = np.arange(-reach, reach + 1) / reach
    room = (1 - offsets[:, None] ** 2 - offsets**2).clip(1e-9)
    bump = np.exp(-1 / room)
    return convolve2d(values, bump / bump.sum(), mode="valid")


def second_differences(values):
    """Along the first axis twice, along both, and along the second twice."""
    return [np.diff(np.diff(values, axis=i), axis=j) for i, j in ((0, 0), (0, 1), (1, 1))]


class Quarter:
    """Gauss–Legendre rules for {x ≥ η, |x| ≤ radius}: `inside`, on its `arc`, and on its two straight `faces`.

    Each rule is (points, weights). Those on the boundary also have their outer normals.
    """

    def __init__(self, radius, eta, order=24):
        nodes, masses = np.polynomial.legendre.leggauss(order)
        along, share = (nodes + 1) / 2, masses / 2
        length, first = np.sqrt(radius**2 - eta**2) - eta, np.arcsin(eta / radius)
        angles, turn = first + (np.pi / 2 - 2 * first) * along, (np.pi / 2 - 2 * first) * share
        normals = np.array([np.cos(angles), np.sin(angles)])
        self.arc = radius * normals, radius * turn, normals
        side = np.array([eta + length * along, np.full(order, eta)])
        down = np.array([np.zeros(order), -np.ones(order)])
        self.faces = np.hstack([side, side[::-1]]), np.tile(length * share, 2), np.hstack([down, down[::-1]])
        self.boundary = tuple(np.hstack(pair) for pair in zip(self.arc, self.faces, strict=True))
        rays = radius * normals - eta  # from the corner to the arc
        wedges = radius * turn * (rays * normals).sum(axis=0)
        self.inside = eta + (rays[:, :, None] * along).reshape(2, -1), np.outer(wedges, along * share).ravel()


def energy_balance(v, b, smoothed, source=0, time=0.3, speed=2, eta=0.2):
    """dJ/dt for J = ∫ v over D_t with T = 1, where ∂v/∂t = b·∇v + source: by differences, then in its two forms."""

    def integral(expression, rule, when=time):
        return rule[1] @ sympy.lambdify((t, x1, x2), expression)(when, *rule[0])

    def flux(rule):
        return sum(integral(v * smoothed[axis], (rule[0], rule[1] * rule[2][axis])) for axis in (0, 1))

    before, region, after = (Quarter(speed * (1 - time - step), eta) for step in (-1e-5, 0, 1e-5))
    slope = (integral(v, after.inside, time + 1e-5) - integral(v, before.inside, time - 1e-5)) / 2e-5
    loss = speed * integral(v, region.arc)
    bulk = integral(-v * div(smoothed) + (b - smoothed).dot(grad(v)) + source, region.inside)
    return slope, integral(v.diff(t), region.inside) - loss, flux(region.arc) - loss + flux(region.faces) + bulk
