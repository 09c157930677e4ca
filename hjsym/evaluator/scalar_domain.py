"""The values of the scalars that a model allows. Each answer is rigorous, and what cannot be shown is denied."""

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache, partial, reduce
from math import perm
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq

from hjsym.errors import InputError
from hjsym.evaluator.array_arithmetic import ball_function, ball_power, rational_ball
from hjsym.model import Model
from hjsym.syntax import tree
from hjsym.syntax.scalars import Arithmetic, evaluate, rational
from hjsym.syntax.tree import Claim, Node, names_in

MAX_DIMENSION = 4096

Vector: TypeAlias = tuple[Fraction, ...]
Point: TypeAlias = Mapping[str, Any]
"""A rational or a ball for each parameter, and for each size that no formula defines."""


class Condition(NamedTuple):
    """`gap` is positive (">"), nonnegative (">=") or zero ("=")."""

    gap: Node
    relation: str
    names: frozenset[str]


def condition(claim: Claim) -> Condition:
    small, big = (claim.left, claim.right) if claim.relation[0] == "<" else (claim.right, claim.left)
    gap = big if small == tree.number(0) else tree.Add((big, tree.Neg(small)))
    return Condition(gap, claim.relation.replace("<", ">"), frozenset(names_in(claim)))


def calls_unknown(node: Node, model: Model) -> bool:
    return any(isinstance(part, tree.Call) and part.function in model.functions for part in tree.walk(node))


@lru_cache(maxsize=32)
def _conditions(model: Model) -> list[Condition]:
    """An snr that is written as 0 switches its channel off. Assumptions on functions are checked for all values."""
    signs = [tree.Name(name) for name in model.parameters if name not in model.real]
    signs += [tree.Name(name) for name, role in model.roles.items() if role == "size"]
    positive = (Claim(node, ">", tree.number(0)) for node in (*signs, *model.positive) if rational(node) != 0)
    assumed = (claim for claim in model.assume if not (model.signals_in(claim) or calls_unknown(claim, model)))
    return [*map(condition, (*positive, *assumed))]


def polynomial_at(coefficients: Vector, primes: int, number: Any, *arguments: Any) -> Any:
    """A derivative of the polynomial in u = first argument + 2·second + …. `number` converts a fraction."""
    argument = sum(place * value for place, value in enumerate(arguments, 1))
    terms = [value * perm(k, primes) for k, value in enumerate(coefficients)][primes:]
    return reduce(lambda total, term: total * argument + number(term), reversed(terms), number(Fraction(0)))


class _Functions(dict[str, Any]):
    """The unknown functions with each of their derivatives, as `evaluate` asks for them."""

    def __init__(self, polynomials: Mapping[str, Vector], number: Any, known: Mapping[str, Any]) -> None:
        super().__init__(known)
        self.polynomials, self.number = polynomials, number

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or str(key).rstrip("'") in self.polynomials

    def __missing__(self, key: str) -> Any:
        return partial(polynomial_at, self.polynomials[key.rstrip("'")], key.count("'"), self.number)


def arithmetic_with(polynomials: Mapping[str, Vector], plain: Arithmetic) -> Arithmetic:
    return plain._replace(functions=_Functions(polynomials, plain.number, plain.functions))


def _extreme(sign: int, *values: Any) -> Any:
    return reduce(lambda first, second: (first + second + sign * abs(first - second)) / 2, values)


_BALLS = Arithmetic(
    rational_ball,
    ball_power,
    {
        **{name: partial(ball_function, name) for name in ("exp", "log", "sin", "cos", "tanh", "abs")},
        **{name: partial(ball_function, name) for name in ("sinh", "cosh", "log1p")},
        "sqrt": partial(ball_power, exponent=Fraction(1, 2)),
        "max": partial(_extreme, 1),
        "min": partial(_extreme, -1),
    },
)


class _PointWithSizes(dict[str, Any]):
    """A point, with the sizes that formulas define worked out as `evaluate` asks for them."""

    def __init__(self, domain: "ScalarDomain", point: Point) -> None:
        super().__init__(point)
        self.domain = domain

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self.domain.model.definitions

    def __missing__(self, name: str) -> Any:
        return self.domain.value(self.domain.model.definitions[name], self)


class ScalarDomain:
    """The domain of a model, once each unknown function is a polynomial."""

    def __init__(self, model: Model, functions: Mapping[str, Vector]) -> None:
        self.model, self.functions = model, functions
        self.arithmetic = arithmetic_with(functions, _BALLS)

    def value(self, node: Node, point: Point) -> Any:
        """A rational or a ball; the ball of all numbers if it has no value."""
        try:
            return evaluate(node, _PointWithSizes(self, point), self.arithmetic)
        except (InputError, ZeroDivisionError):
            return arb("nan")

    def dimensions(self, point: Point) -> dict[str, int] | None:
        """The dimensions at this point, if each is a whole number that is not too large."""
        found = {}
        for size in self.model.dimensions:
            value = fmpq(int(size)) if size.isdigit() else self.value(tree.Name(size), point)
            if not (isinstance(value, fmpq) and value.q == 1 and 0 < value <= MAX_DIMENSION):
                return None
            found[size] = int(value.p)
        return found

    def holds(self, point: Point, *, closed: bool = False) -> bool:
        """Whether the point is in the domain. With `closed`, a strict inequality may be an equality."""
        return all(self._meets(one, point, closed) for one in _conditions(self.model))

    def _meets(self, one: Condition, point: Point, closed: bool) -> bool:
        gap = self.value(one.gap, point)
        return bool(gap == 0 if one.relation == "=" else gap >= 0 if closed or one.relation == ">=" else gap > 0)

    def holds_between(self, start: Point, end: Point, *, closed: bool = False) -> bool:
        """Whether every point strictly between two is in the domain. `closed` loosens what does not vary there."""
        segment = _Segment(self, start, end)
        return all(
            self._meets(one, start, closed) if segment.moving.isdisjoint(one.names) else segment.meets(one, closed)
            for one in _conditions(self.model)
        )


class _Segment:
    """The points strictly between two. A product of affine factors is decided exactly, and the rest in balls."""

    def __init__(self, domain: ScalarDomain, start: Point, end: Point) -> None:
        self.domain, self.ends = domain, (start, end)
        self.moving = {name for name in start if start[name] is not end[name]}
        self.hull = {**start, **{name: arb(start[name]).union(arb(end[name])) for name in self.moving}}

    def meets(self, one: Condition, closed: bool) -> bool:
        if one.relation == "=":
            return self._degree(one.gap) <= 1 and all(self.domain.value(one.gap, end) == 0 for end in self.ends)
        return self._is_positive(one.gap, strictly=one.relation == ">" and not closed)

    def _is_positive(self, node: Node, *, strictly: bool) -> bool:
        if self._degree(node) <= 1:
            values = [self.domain.value(node, end) for end in self.ends]
            return all(value >= 0 for value in values) and (not strictly or any(value > 0 for value in values))
        parts = [*tree.children(node)]
        match node:
            case tree.Pow():
                parts = parts[:1]
            case tree.Call(function, _, primes) if function != "sqrt":
                coefficients = self.domain.functions.get(function, ())[primes:]
                parts = parts if any(coefficients) and min(coefficients) >= 0 else []
            case tree.Neg():
                parts = []
        is_evident = bool(parts) and all(self._is_positive(part, strictly=strictly) for part in parts)
        return is_evident or bool(self.domain.value(node, self.hull) > 0)

    def _degree(self, node: Node) -> int:
        """In the moving parameters. Any number above 1 stands for what is not affine."""
        if isinstance(node, tree.Name):
            return int(node.name in self.moving)
        degrees = [*map(self._degree, tree.children(node))]
        if isinstance(node, tree.Add | tree.Neg):
            return max(degrees)
        return sum(degrees) * (1 if isinstance(node, tree.Mul | tree.Dot) else 2)
