"""The mean over the true signal and the noise.

With K atoms the posterior feels at most K − 1 directions of the noise, and these take the trapezoid rule. In all
others an expression is a polynomial, and a few nodes are exact. What is not smooth is summed over boxes instead.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from math import ceil, inf, log, nextafter, prod
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from hjsym.errors import LimitError
from hjsym.evaluator import gaussian_rules
from hjsym.evaluator.arithmetic import Arithmetic, Array, Magnitude, Undefined
from hjsym.evaluator.compiled import POLYNOMIAL, POSTERIOR, TRUTH, Formula
from hjsym.evaluator.system import System
from hjsym.evaluator.taylor import Jet, Orders, Taylor, each
from hjsym.evaluator.world import World
from hjsym.numeric.balls import plus_or_minus
from hjsym.syntax.tree import Node

MAX_ROUGH_DIRECTIONS = 2
MAX_NOISE_DEGREE = 40

_POSTERIOR_BOXES = 100
_LEAST_PASSES = 8


class _Directions(NamedTuple):
    """Orthonormal rows in the space of all noise entries. `spreads` bounds how fast two energies part along `felt`."""

    felt: Array
    ignored: Array
    spreads: list[float]


class _Grid(NamedTuple):
    """`error(degree)` bounds what the rule misses of a function of modulus at most (1 + |noise|)^degree."""

    world: World
    weights: dict[int, Array]
    error: Callable[[int], arb]


class Disorder:
    """One formula on one system. Each mean aims at an absolute error of 10^-digits."""

    def __init__(self, formula: Formula, system: System, arithmetic: Arithmetic, digits: int) -> None:
        self.formula, self.system, self.arithmetic, self.digits = formula, system, arithmetic, digits
        self.plain = Taylor(arithmetic, (0,) * len(formula.variables))
        self.dimensions = system.dimensions()
        self.weights = arithmetic.array(system.weights)
        self.atoms = {signal: arithmetic.array(rows).T for signal, rows in system.atoms.items()}
        self.constants: dict[tuple[int, Orders], Jet] = {}
        self._directions: dict[frozenset[str], _Directions] = {}
        self._grids: dict[tuple[Any, ...], _Grid] = {}
        self.shapes = {term.noise: tuple(self.dimensions[size] for size in term.slots) for term in formula.terms}

    def constant(self, node: Node) -> Array:
        """The value of a part that holds no noise outside its means."""
        return World(self, {}).value(node, self.plain)[self.plain.origin]

    def at(self, node: Node, world: World) -> Array:
        return world.value(node, self.plain)[self.plain.origin]

    @cached_property
    def live(self) -> frozenset[str]:
        """The noises whose snr is not zero."""
        terms = self.formula.terms
        return frozenset(term.noise for term in terms if not self.arithmetic.is_zero(self.constant(term.snr)).all())

    @cached_property
    def entries(self) -> dict[str, slice]:
        """Where each noise lies in the list of all entries."""
        ends = np.cumsum([0, *map(prod, self.shapes.values())]).tolist()
        self.arithmetic.charge(ends[-1])
        return {noise: slice(ends[place], ends[place + 1]) for place, noise in enumerate(self.shapes)}

    @property
    def width(self) -> int:
        return sum(map(prod, self.shapes.values()))

    def world(self, noise: Array, kind: type[World] = World) -> World:
        """`noise` has a row for each entry, and then the axes POLYNOMIAL and POSTERIOR."""
        rest = (1,) * (self.formula.axes - 2) + noise.shape[1:]
        return kind(
            self, {name: noise[place].reshape(self.shapes[name] + rest) for name, place in self.entries.items()}
        )

    def mean(self, body: Node, taylor: Taylor) -> Jet:
        profile = self.formula.profile(body)
        degree, noises = profile.degree, profile.noises | (self.live if profile.energy else frozenset())
        if profile.gibbs and any(taylor.orders):
            varied = (name for name, order in zip(self.formula.variables, taylor.orders, strict=True) if order)
            degree, noises = degree + sum(taylor.orders), noises | self.formula.moved_by(varied)
        if not (noises or profile.gibbs):
            return self._summed(World(self, {}).value(body, taylor), {}, taylor)
        felt, ignored, _ = self._directions_of(noises)
        if not len(felt) + len(ignored):
            degree = 0
        if degree > MAX_NOISE_DEGREE:
            raise Undefined("it grows too fast in the noise for its mean to be bounded")
        is_rough = profile.rough and len(felt) + len(ignored) > 0
        if not (self.arithmetic.is_rigorous and (is_rough or len(felt))):
            grid = self._grid(noises, int(degree), is_rough, ceil(self.digits * log(10) + 2 * degree))
            return self._summed(grid.world.value(body, taylor), grid.weights, taylor)
        return self._enclosed_mean(body, taylor, noises, int(degree), is_rough)

    def _enclosed_mean(self, body: Node, taylor: Taylor, noises: frozenset[str], degree: int, is_rough: bool) -> Jet:
        far = self._anywhere if is_rough and not noises else self._far
        bounds = [Magnitude(entry).bound for array in far.value(body, taylor).values() for entry in array.flat]
        if not all(bound.is_finite() for bound in bounds):
            raise Undefined("no bound is known for it")
        bound = max(bounds)  # these are exact, so they compare
        nats = self.digits * log(10) + float((1 + bound).log()) + degree * log(1 + degree) + 4
        grid = self._grid(noises, degree, is_rough, 8 * ceil(nats / 8))
        error = plus_or_minus(bound * grid.error(degree))
        return self._summed(grid.world.value(body, taylor), grid.weights, taylor, error)

    def _summed(self, jet: Jet, weights: dict[int, Array], taylor: Taylor, error: arb | None = None) -> Jet:
        weights = weights | {TRUTH: self.weights}

        def summed(array: Array) -> Array:
            is_approximate = error is not None and array.shape[POSTERIOR] > 1
            for axis, shares in weights.items():
                if array.shape[axis] > 1:
                    self.arithmetic.charge(2 * array.size)
                    array = (array * shares.reshape((-1,) + (1,) * (-1 - axis))).sum(axis, keepdims=True)
            return array + np.array([error], dtype=object) if is_approximate else array

        return each(jet, summed)

    @cached_property
    def _far(self) -> World:
        return self.world(np.full((self.width, 1, 1), Magnitude(1), dtype=object), _Majorant)

    @cached_property
    def _anywhere(self) -> World:
        return self.world(self.arithmetic.array(np.zeros((self.width, 1, 1), dtype=int)), _AnyPosterior)

    def _grid(self, noises: frozenset[str], degree: int, is_rough: bool, nats: int) -> _Grid:
        key = (noises,) if is_rough else (noises, degree // 2, nats)
        if key not in self._grids:
            directions = self._directions_of(noises)
            self._grids[key] = self._boxes(directions) if is_rough else self._nodes(directions, degree, nats)
        return self._grids[key]

    def _nodes(self, directions: _Directions, degree: int, nats: int) -> _Grid:
        felt, ignored, spreads = directions
        lines = [gaussian_rules.Line.planned(spread, nats) for spread in spreads]
        outer = gaussian_rules.polynomial_rule(self.arithmetic, len(ignored), degree)
        count = len(outer.weights) * prod(2 * line.last + 1 for line in lines)
        self.arithmetic.foresee(count * (self.width + len(self.weights) ** 2), _LEAST_PASSES)
        self.arithmetic.charge(count * self.width)
        inner = gaussian_rules.trapezoid_rule(self.arithmetic, lines)
        noise = self._along(ignored, outer.nodes)[:, :, None] + self._along(felt, inner.nodes)[:, None, :]
        weights = {POSTERIOR: inner.weights, POLYNOMIAL: outer.weights}
        return _Grid(
            self.world(noise), weights, lambda degree: gaussian_rules.trapezoid_error(lines, degree, len(ignored))
        )

    def _boxes(self, directions: _Directions) -> _Grid:
        basis = np.concatenate([directions.felt, directions.ignored])
        if len(basis) > MAX_ROUGH_DIRECTIONS:
            raise LimitError(f"it is not smooth in over {MAX_ROUGH_DIRECTIONS} directions of the noise; use fewer")
        cells = 100 * self.digits * (1 if len(basis) == 1 else 8)
        rule = gaussian_rules.cell_rule(self.arithmetic, len(basis), cells)
        world = self.world(self._along(basis, rule.nodes)[:, None, :])
        return _Grid(world, {POSTERIOR: rule.weights}, lambda degree: gaussian_rules.cell_error(len(basis), degree))

    def _along(self, basis: Array, coordinates: Array) -> Array:
        if not len(basis):
            return self.arithmetic.array(np.zeros((self.width, 1), dtype=int))
        self.arithmetic.charge(basis.size * coordinates.shape[1] // 2)
        return np.asarray(basis.T @ coordinates)

    def _directions_of(self, noises: frozenset[str]) -> _Directions:
        """The directions that the posterior feels, and the others in which the entries of `noises` vary."""
        if noises not in self._directions:
            differences, amplitudes, support = self._slopes
            is_wanted = np.zeros(self.width, dtype=bool)
            for noise in noises:
                is_wanted[self.entries[noise]] = True
            frame, rank, spreads = np.empty((0, 0)), 0, []
            if len(support):
                frame, rank = self.arithmetic.frame(differences, amplitudes, bool(is_wanted[support].any()))
                frame = frame if is_wanted[support].any() else frame[:rank]
                spreads = [_spread(row) for row in frame[:rank] @ (differences * amplitudes).T]
            is_wanted[support] = False
            others = np.flatnonzero(is_wanted)
            self.arithmetic.charge((len(frame) + len(others)) * self.width)
            basis = np.zeros((len(frame) + len(others), self.width), dtype=int)
            basis[len(frame) + np.arange(len(others)), others] = 1
            basis = self.arithmetic.array(basis)
            basis[: len(frame), support] = frame
            self._directions[noises] = _Directions(basis[:rank], basis[rank:], spreads)
        return self._directions[noises]

    @cached_property
    def _slopes(self) -> tuple[Array, Array, Array]:
        """∂(H(atom) − H(first atom))/∂noise as differences · amplitudes, at the entries where it may not vanish."""
        count, columns, amplitudes, support = len(self.weights), [], [], []
        for term in self.formula.terms:
            if term.noise in self.live and count > 1:
                table = self.constant(term.observed).reshape(-1, count)
                differences = table[:, 1:] - table[:, :1]
                for row in np.flatnonzero(~self.arithmetic.is_zero(differences).all(axis=1)):
                    columns.append(differences[row])
                    amplitudes.append(self.constant(term.amplitude).item())
                    support.append(self.entries[term.noise].start + row)
        dtype = self.arithmetic.dtype
        return np.array(columns, dtype=dtype).T, np.array(amplitudes, dtype=dtype), np.array(support, dtype=int)


class _Majorant(World):
    """Bounds in units of (1 + |noise|)^degree, for noise in the strip where the Gibbs weights have Σ|weight| ≤ 2."""

    @cached_property
    def weights(self) -> Array:
        return self.placed(np.full(len(self.disorder.weights), Magnitude(2), dtype=object), self.first)

    @cached_property
    def log_z(self) -> Array:
        """Its real part is within max|H| + log 2 of zero, and its imaginary part within max|H|."""
        energies = self.hamiltonian(self.disorder.plain)[self.disorder.plain.origin]
        total = (energies * np.array([Magnitude(2)])).sum(self.first, keepdims=True)
        return np.asarray(total + np.array([Magnitude(1)]))


class _AnyPosterior(World):
    """Boxes that cover all Gibbs weights, for what depends on the noise through them alone."""

    @cached_property
    def weights(self) -> Array:
        count = len(self.disorder.weights)
        pieces = max(1, int(_POSTERIOR_BOXES ** (1 / max(1, count - 1))))
        corners = [corner for corner in product(range(pieces), repeat=count - 1) if sum(corner) < pieces]
        boxes = [[arb(k).union(k + 1) / pieces for k in corner] for corner in corners]
        table = np.array([[*box, (1 - sum(box, arb(0))).nonnegative_part()] for box in boxes], dtype=object).T
        shape = (1,) * (self.formula.axes + self.first) + (count,) + (1,) * (-2 - self.first) + (-1,)
        return np.reshape(table, shape)


def _spread(slopes: Sequence[Any]) -> float:
    """At least the largest distance between two of the slopes and 0, and never 0."""
    balls = [arb(0), *map(arb, slopes)]
    spread = float((max(ball.upper() for ball in balls) - min(ball.lower() for ball in balls)).upper())
    if not (all(ball.is_finite() for ball in balls) and spread < 1e9):
        raise LimitError("an snr is too large for quadrature; use a smaller one")
    return max(nextafter(spread, inf), 1e-9)
