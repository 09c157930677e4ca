"""From the text of H to a `Hamiltonian`, with (4.1) and ∇H ≥ 0 checked on the way."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import prod
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from hjsym.equation.hamiltonian import MAX_DIMENSION, Hamiltonian
from hjsym.errors import InputError, LimitError, unknown
from hjsym.numeric.exact import spell
from hjsym.syntax import tree
from hjsym.syntax.scalars import constant_exponent, rational
from hjsym.syntax.tree import Node

MAX_DEGREE = 20
MAX_TERMS = 500


def axes_used(node: Node, letter: str) -> int:
    """The largest i for which the formula has, say, `p{i}`. A bare `p` is `p1`."""
    matches = ((re.fullmatch(rf"{letter}([1-9]\d{{0,5}})?", n.name), n) for n in _names(node))
    axis, place = max(((int(match[1] or 1), n) for match, n in matches if match), key=lambda m: m[0], default=(0, node))
    if axis > MAX_DIMENSION:
        raise LimitError(f"{letter}{axis} is past the last axis; use at most {MAX_DIMENSION}", place.span)
    return axis


def variables(letter: str, dimension: int) -> dict[str, int]:
    """The axis that each name stands for."""
    return {f"{letter}{axis + 1}": axis for axis in range(dimension)} | ({letter: 0} if dimension == 1 else {})


def _names(node: Node) -> Iterator[tree.Name]:
    return (part for part in tree.walk(node) if isinstance(part, tree.Name))


def read_hamiltonian(node: Node, dimension: int) -> Hamiltonian:
    terms = sorted(_expand(node, dimension).terms(), reverse=True)
    hamiltonian = Hamiltonian(
        dimension, tuple((tuple(map(int, powers)), Fraction(int(c.p), int(c.q))) for powers, c in terms)
    )
    if any(coefficient < 0 for _, coefficient in hamiltonian.terms):
        reason = next(_violations(hamiltonian), "H has a negative coefficient")
        raise InputError(f"{reason}; give a polynomial with nonnegative coefficients", node.span)
    return hamiltonian


def _expand(node: Node, dimension: int) -> Any:
    ring = fmpq_mpoly_ctx.get(("p", dimension))
    axes = variables("p", dimension)

    def times(left: Any, right: Any) -> Any:
        result = left * right
        if result.total_degree() > MAX_DEGREE or len(result) > MAX_TERMS:
            raise LimitError(f"H is too large; use at most degree {MAX_DEGREE} and {MAX_TERMS} terms", node.span)
        return result

    def expand(part: Node) -> Any:
        if (constant := rational(part)) is not None:
            return ring.constant(fmpq(constant.numerator, constant.denominator))
        match part:
            case tree.Name(name, primes):
                if primes or name not in axes:
                    raise unknown("symbol", name + "'" * primes, axes, part.span)
                return ring.gen(axes[name])
            case tree.Add(terms):
                return sum(map(expand, terms))
            case tree.Neg(body):
                return -expand(body)
            case tree.Mul(factors) | tree.Dot(factors):
                expanded = list(map(expand, factors))
            case tree.Pow(base, exponent) if (power := constant_exponent(exponent)) in range(MAX_DEGREE + 1):
                expanded = [expand(base)] * int(power or 0)
            case _:
                rule = f"H is a polynomial of degree at most {MAX_DEGREE} with rational coefficients"
                raise InputError(f"{rule}; write it like p1*p2 + p2^2/2", part.span)
        result = ring.constant(1)
        for factor in expanded:
            result = times(result, factor)
        return result

    return expand(node)


def _violations(hamiltonian: Hamiltonian) -> Iterator[str]:
    """Points of the orthant where a first or second derivative of H is negative."""
    axes = range(hamiltonian.dimension)
    levels = [Fraction(1), Fraction(0), Fraction(1, 100), Fraction(100)]
    levels = levels if len(levels) ** len(axes) * len(hamiltonian.terms) < 5000 else levels[:1]
    second = [
        (f"(4.1) fails: ∂²H/∂p{i + 1}∂p{j + 1}", hamiltonian.partials[i].partials[j])
        for i, j in combinations_with_replacement(axes, 2)
    ]
    first = [(f"∇H ≥ 0 fails: ∂H/∂p{i + 1}", hamiltonian.partials[i]) for i in axes]
    for name, derivative in second + first:
        for point in product(levels, repeat=len(axes)):
            if (value := sum(c * prod(map(pow, point, powers)) for powers, c in derivative.terms)) < 0:
                yield f"{name} = {spell(Fraction(value))} at p = ({', '.join(map(spell, point))})"
