"""The value of a tree at given values of the disorder, for every true atom and every choice of replicas."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial, reduce
from math import perm
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from hjsym.errors import LimitError
from hjsym.evaluator.arithmetic import Array, Undefined
from hjsym.evaluator.compiled import POLYNOMIAL, TRUTH
from hjsym.evaluator.taylor import Jet, Orders, Taylor, each
from hjsym.model.shapes import contraction
from hjsym.syntax import tree
from hjsym.syntax.tree import Node

if TYPE_CHECKING:
    from hjsym.evaluator.disorder import Disorder

_MAX_AXES = 32  # numpy broadcasts no more
_HALF = Fraction(1, 2)


class World:
    """`noises` holds each noise at the nodes. The posterior must be the same all along the axis POLYNOMIAL."""

    def __init__(self, disorder: "Disorder", noises: Mapping[str, Array]) -> None:
        self.disorder, self.noises = disorder, noises
        self.formula, self.system, self.arithmetic = disorder.formula, disorder.system, disorder.arithmetic
        self.first = self.formula.replica_axes[0]
        self._values: dict[tuple[int, Orders], Jet] = {}
        self._tilts: dict[Orders, tuple[Jet, Jet]] = {}
        self._posteriors: dict[Orders, Jet] = {}

    def value(self, node: Node, taylor: Taylor) -> Jet:
        memo = self._values if self.formula.profile(node).random else self.disorder.constants
        if (jet := memo.get(key := (id(node), taylor.orders))) is None:
            jet = memo[key] = self._value(node, taylor)
        return jet

    def _value(self, node: Node, taylor: Taylor) -> Jet:
        value = partial(self.value, taylor=taylor)
        match node:
            case tree.Name():
                return self._name(node, taylor)
            case tree.Number(number):
                return self._constant(number, taylor)
            case tree.Add(terms):
                return taylor.total(map(value, terms))
            case tree.Neg(body):
                return each(value(body), np.negative)
            case tree.Mul(factors):
                return reduce(partial(self._outer, taylor), map(value, factors))
            case tree.Dot(operands):
                return self._dot([*map(value, operands)], taylor)
            case tree.Inverse(body):
                return taylor.power(value(body), Fraction(-1))
            case tree.Pow():
                return self._power(node, taylor)
            case tree.Norm(body):
                jet = value(body)
                return (
                    taylor.call("root", self._dot([jet, jet], taylor)) if self._rank(jet) else taylor.call("abs", jet)
                )
            case tree.Call():
                return self._call(node, [*map(value, node.arguments)], taylor)
            case tree.Bracket(body):
                return self._bracket(value(body), taylor)
            case tree.Mean(body):
                return self.disorder.mean(body, taylor)
            case tree.Diff(body, variables):
                counts = tuple(map(Counter(variables).__getitem__, self.formula.variables))
                longer = Taylor(self.arithmetic, tuple(map(add, taylor.orders, counts)))
                return taylor.differentiated(self.value(body, longer), counts)
            case tree.Component(body, indices):
                return reduce(partial(self._component, taylor), indices, value(body))
            case tree.Sum(body, indices):
                ranges = self.formula.ranges[id(node)]
                return reduce(lambda jet, index: self._sum(jet, index, ranges[index]), indices, value(body))
        raise TypeError(node)

    def placed(self, table: Array, axis: int) -> Array:
        """A table whose last axis goes to `axis`, and whose others are slots."""
        _check_axes(table.ndim - 1 + self.formula.axes)
        return table.reshape(table.shape[:-1] + (1,) * (self.formula.axes + axis) + (-1,) + (1,) * (-1 - axis))

    def _constant(self, number: Fraction, taylor: Taylor) -> Jet:
        return {taylor.origin: self.placed(self.arithmetic.array([number]), -1)}

    def _name(self, node: tree.Name, taylor: Taylor) -> Jet:
        name, model, formula = node.name, self.system.model, self.formula
        match model.roles.get(name):
            case "replica":
                return {taylor.origin: self.placed(self.disorder.atoms[name], formula.replica_axes[node.primes])}
            case "truth":
                return {taylor.origin: self.placed(self.disorder.atoms[model.truths[name]], TRUTH)}
            case "noise":
                return {taylor.origin: self.noises[name]}
            case "hamiltonian":
                return self._of_replica(self.hamiltonian(taylor), formula.replica_axes[node.primes])
            case "free_energy":
                inverse_scale = taylor.power(self.value(formula.scale, taylor), Fraction(-1))
                return taylor.times(
                    taylor.total([taylor.log1p(self._tilted(taylor)[1]), {taylor.origin: self.log_z}]), inverse_scale
                )
            case "mean_energy":
                return self.value(formula.mean_energy, taylor)
            case "size" if name in formula.sizes:
                return self.value(formula.sizes[name], taylor)
        jet = self._constant(self.system.values[name], taylor)
        key = tuple(int(variable == name) for variable in formula.variables)
        if any(step and order for step, order in zip(key, taylor.orders, strict=True)):
            jet[key] = self._constant(Fraction(1), taylor)[taylor.origin]
        return jet

    def _rank(self, jet: Jet) -> int:
        return max(array.ndim for array in jet.values()) - self.formula.axes

    def _spaced(self, jet: Jet, before: int, after: int) -> Jet:
        """With `before` and `after` empty slots around its own."""
        axes = self.formula.axes
        _check_axes(before + self._rank(jet) + after + axes)
        return each(jet, lambda a: a.reshape((1,) * before + a.shape[:-axes] + (1,) * after + a.shape[-axes:]))

    def _outer(self, taylor: Taylor, first: Jet, second: Jet) -> Jet:
        rank = self._rank(second)
        return taylor.times(self._spaced(first, 0, rank) if rank else first, second)

    def _dot(self, jets: Sequence[Jet], taylor: Taylor) -> Jet:
        ranks = [*map(self._rank, jets)]
        layout = contraction(ranks)
        assert layout, "shapes are validated first"
        core, places = layout
        result = jets[core]
        for position, place in enumerate(places):
            if position != core:
                product = taylor.times(result, self._spaced(jets[position], place.start, ranks[core] - place.stop))
                result = each(product, partial(np.add.reduce, axis=tuple(place), keepdims=True))
        kept = slice(places[core].start, places[core].stop)
        return each(result, lambda array: array.reshape(array.shape[kept] + array.shape[ranks[core] :]))

    def _component(self, taylor: Taylor, jet: Jet, index: str) -> Jet:
        """Its first slot becomes the index."""
        count = len(jet[taylor.origin])
        self.arithmetic.charge(count**2)
        identity = {
            taylor.origin: self.placed(self.arithmetic.array(np.eye(count, dtype=int)), self.formula.index_axes[index])
        }
        return each(taylor.times(jet, self._spaced(identity, 0, self._rank(jet) - 1)), partial(np.add.reduce, axis=0))

    def _sum(self, jet: Jet, index: str, dimension: str) -> Jet:
        axis, count = self.formula.index_axes[index], self.arithmetic.array([self.disorder.dimensions[dimension]])
        return each(jet, lambda array: array.sum(axis, keepdims=True) if array.shape[axis] > 1 else array * count)

    def _power(self, node: tree.Pow, taylor: Taylor) -> Jet:
        if (exponent := self.formula.exponents[id(node)]) is None:
            logarithm = taylor.call("log", self.value(node.base, taylor))
            return taylor.call("exp", taylor.times(logarithm, self.value(node.exponent, taylor)))
        if isinstance(node.base, tree.Norm) and exponent % 2 == 0:
            return taylor.power(self._dot([self.value(node.base.body, taylor)] * 2, taylor), exponent / 2)
        return taylor.power(self.value(node.base, taylor), exponent)

    def _call(self, node: tree.Call, arguments: Sequence[Jet], taylor: Taylor) -> Jet:
        jet = arguments[0]
        match node.function:
            case "sqrt":
                return taylor.power(jet, _HALF)
            case "exp" | "log" | "sin" | "cos":
                return taylor.call(node.function, jet)
            case "log1p":
                return taylor.call("log", taylor.total([jet, self._constant(Fraction(1), taylor)]))
            case "sinh" | "cosh":
                return _hyperbolic(taylor, jet, 1 if node.function == "cosh" else -1)
            case "tanh":
                return taylor.times(
                    _hyperbolic(taylor, jet, -1), taylor.power(_hyperbolic(taylor, jet, 1), Fraction(-1))
                )
            case "max" | "min":
                return reduce(partial(_extreme, taylor, 1 if node.function == "max" else -1), arguments)
        argument = taylor.total(taylor.scaled(jet, place) for place, jet in enumerate(arguments, 1))
        result = self._constant(Fraction(0), taylor)
        for k, coefficient in reversed(list(enumerate(self.system.functions[node.function]))[node.primes :]):
            term = self._constant(coefficient * perm(k, node.primes), taylor)
            result = taylor.total([taylor.times(result, argument), term])
        return result

    def _bracket(self, jet: Jet, taylor: Taylor) -> Jet:
        for axis in self.formula.replica_axes.values():
            if any(array.shape[axis] > 1 for array in jet.values()):
                weighted = taylor.times(jet, self._of_replica(self._posterior(taylor), axis))
                jet = each(weighted, partial(np.add.reduce, axis=axis, keepdims=True))
        return jet

    def _of_replica(self, jet: Jet, axis: int) -> Jet:
        return jet if axis == self.first else each(jet, lambda array: array.swapaxes(self.first, axis))

    def hamiltonian(self, taylor: Taylor) -> Jet:
        """H of the first replica. A derivative needs its channels' snr positive, as √snr has none at zero."""
        moving = self.formula.moved_by(
            v for v, order in zip(self.formula.variables, taylor.orders, strict=True) if order
        )
        if moving - self.disorder.live:
            raise Undefined("a derivative is taken where an snr is zero")
        energies = (self.value(term.energy, taylor) for term in self.formula.terms if term.noise in self.disorder.live)
        return taylor.total([self._constant(Fraction(0), taylor), *energies])

    @cached_property
    def _boltzmann(self) -> tuple[Array, Array, Array]:
        """H, each atom's weight times exp(H − shift), and the place of the shift, which keeps float64 in range."""
        energies = self.hamiltonian(self.disorder.plain)[self.disorder.plain.origin]
        core = energies.take([0], axis=POLYNOMIAL)
        shift = core.take([0], axis=self.first) if self.arithmetic.is_rigorous else core.max(self.first, keepdims=True)
        factors = self.arithmetic.apply("exp", core - shift) * self.placed(self.disorder.weights, self.first)
        return (energies - (core - shift)).take([0], axis=self.first), factors, factors.sum(self.first, keepdims=True)

    @cached_property
    def weights(self) -> Array:
        _, factors, total = self._boltzmann
        return factors * self.arithmetic.power(total, Fraction(-1))

    @cached_property
    def log_z(self) -> Array:
        shift, _, total = self._boltzmann
        return shift + self.arithmetic.apply("log", total)

    def _tilted(self, taylor: Taylor) -> tuple[Jet, Jet]:
        """With δH the change in H: weights · exp(δH), and ⟨exp(δH)⟩ − 1. Both are polynomials in weights and δH."""
        if taylor.orders not in self._tilts:
            change = taylor.increment(self.hamiltonian(taylor)) if any(taylor.orders) else {}
            growth = taylor.times({taylor.origin: self.weights}, taylor.expm1(change))
            mean = each(growth, lambda array: array.sum(self.first, keepdims=True))
            self._tilts[taylor.orders] = {taylor.origin: self.weights} | growth, mean
        return self._tilts[taylor.orders]

    def _posterior(self, taylor: Taylor) -> Jet:
        if taylor.orders not in self._posteriors:
            self._posteriors[taylor.orders] = taylor.over_one_plus(*self._tilted(taylor))
        return self._posteriors[taylor.orders]


def _check_axes(count: int) -> None:
    if count > _MAX_AXES:
        raise LimitError(f"this has over {_MAX_AXES + TRUTH} replicas, indices and slots; use fewer")


def _hyperbolic(taylor: Taylor, jet: Jet, sign: int) -> Jet:
    rising, falling = taylor.call("exp", jet), taylor.call("exp", each(jet, np.negative))
    return taylor.scaled(taylor.total([rising, taylor.scaled(falling, sign)]), _HALF)


def _extreme(taylor: Taylor, sign: int, first: Jet, second: Jet) -> Jet:
    distance = taylor.call("abs", taylor.total([first, each(second, np.negative)]))
    return taylor.scaled(taylor.total([first, second, taylor.scaled(distance, sign)]), _HALF)
