"""A formula in scalars, evaluated in whichever arithmetic the caller brings."""

import operator
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

from hjsym.errors import InputError, LimitError, unknown
from hjsym.numeric.arithmetic import Arithmetic as Arithmetic
from hjsym.syntax import tree
from hjsym.syntax.tree import Node

MAX_POWER = 1_000
_MAX_BITS = 100_000


def evaluate(node: Node, values: Mapping[str, Any], arithmetic: Arithmetic) -> Any:
    """The value of a formula whose names are all in `values`. A free `e` is Euler's number."""

    def call(function: str, place: Node, *arguments: Any) -> Any:
        if function not in arithmetic.functions:
            raise unknown("function", function, arithmetic.functions, place.span)
        return arithmetic.functions[function](*arguments)

    def value(part: Node) -> Any:
        match part:
            case tree.Number(number):
                return arithmetic.number(number)
            case tree.Name(name, 0) if name in values:
                return values[name]
            case tree.Name("e", 0):
                return call("exp", part, arithmetic.number(Fraction(1)))
            case tree.Name(name, primes):
                raise unknown("symbol", name + "'" * primes, values, part.span)
            case tree.Add(terms):
                return reduce(operator.add, map(value, terms))
            case tree.Neg(body):
                return -value(body)
            case tree.Mul(factors) | tree.Dot(factors):
                return reduce(operator.mul, map(value, factors))
            case tree.Inverse(body):
                return arithmetic.number(Fraction(1)) / value(body)
            case tree.Pow(tree.Name("e", 0), exponent) if "e" not in values:
                return call("exp", part, value(exponent))
            case tree.Pow(base, exponent):
                if (fixed := constant_exponent(exponent)) is not None:
                    return arithmetic.power(value(base), fixed)
                return call("exp", part, value(exponent) * call("log", part, value(base)))
            case tree.Norm(body):
                return call("abs", part, value(body))
            case tree.Call(function, arguments, primes):
                return call(function + "'" * primes, part, *map(value, arguments))
        raise InputError("only a formula in numbers can stand here; remove the bracket, mean or derivative", part.span)

    return value(node)


def rational(node: Node) -> Fraction | None:
    """The value of a formula made of numbers, + − × ÷ and whole powers; None for any other."""
    match node:
        case tree.Number(number):
            return number
        case tree.Neg() | tree.Inverse() | tree.Add() | tree.Mul():
            parts = []
            for child in tree.children(node):
                if (part := rational(child)) is None:
                    return None
                parts.append(part)
            if isinstance(node, tree.Inverse):
                return _whole_power(parts[0], -1, node)
            total: Fraction = reduce(operator.mul if isinstance(node, tree.Mul) else operator.add, parts)
            return -total if isinstance(node, tree.Neg) else total
        case tree.Pow(base, exponent):
            power, value = constant_exponent(exponent), rational(base)
            if power is not None and value is not None and power.denominator == 1:
                return _whole_power(value, power.numerator, node)
    return None


def constant_exponent(node: Node) -> Fraction | None:
    """The value of an exponent if it is rational, refused if it is past the limit."""
    power = rational(node)
    if power is not None and abs(power) > MAX_POWER:
        raise LimitError(f"this exponent is larger than {MAX_POWER}; use a smaller one", node.span)
    return power


def _whole_power(value: Fraction, power: int, place: Node) -> Fraction:
    if not value and power < 0:
        raise InputError("this divides by zero; remove the term", place.span)
    if max(value.numerator.bit_length(), value.denominator.bit_length()) * abs(power) > _MAX_BITS:
        raise LimitError("this power has more than 30,000 digits; use a smaller one", place.span)
    return value**power
