"""The expression tree. A node says how something was written; a model says what its names mean."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from hjsym.errors import Span

Relation: TypeAlias = Literal["=", "<=", ">="]


@dataclass(frozen=True)
class Node:
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Node):
    value: Fraction


@dataclass(frozen=True)
class Name(Node):
    """`x''` is Name("x", 2): the third replica of the innermost bracket around it."""

    name: str
    primes: int = 0


@dataclass(frozen=True)
class Add(Node):
    terms: tuple[Node, ...]


@dataclass(frozen=True)
class Neg(Node):
    body: Node


@dataclass(frozen=True)
class Mul(Node):
    """The product of scalars and the outer product of tensors, with their slots in order."""

    factors: tuple[Node, ...]


@dataclass(frozen=True)
class Inverse(Node):
    """`a/b` is Mul((a, Inverse(b)))."""

    body: Node


@dataclass(frozen=True)
class Pow(Node):
    base: Node
    exponent: Node


@dataclass(frozen=True)
class Dot(Node):
    """A contraction such as `x.x'` or `x.W.y`; `hjsym.model.shapes.contraction` says which slots meet."""

    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Norm(Node):
    """The Euclidean norm of a tensor's entries; the absolute value of a scalar."""

    body: Node


@dataclass(frozen=True)
class Bracket(Node):
    """The Gibbs average. It binds every replica in its body that no inner bracket binds."""

    body: Node


@dataclass(frozen=True)
class Mean(Node):
    """The average over signal and noise. `E<A>` is Mean(Bracket(A))."""

    body: Node


@dataclass(frozen=True)
class Diff(Node):
    """One derivative for each entry of `variables`, repeats included."""

    body: Node
    variables: tuple[str, ...]


@dataclass(frozen=True)
class Call(Node):
    """A function of scalars: `sqrt(a)`, or with one prime the derivative `r'(t)` of a model's unknown function."""

    function: str
    arguments: tuple[Node, ...]
    primes: int = 0


@dataclass(frozen=True)
class Component(Node):
    """An entry such as `W[i, j]`."""

    body: Node
    indices: tuple[str, ...]


@dataclass(frozen=True)
class Sum(Node):
    """`sum(body, i, j)`: each index runs over the whole dimension of the slots in which it stands."""

    body: Node
    indices: tuple[str, ...]


@dataclass(frozen=True)
class Claim(Node):
    """One link of a chain. Its span is that of the relation sign."""

    left: Node
    relation: Relation
    right: Node


def total(terms: Sequence[Node]) -> Node:
    return Add(tuple(terms)) if len(terms) > 1 else terms[0] if terms else Number(Fraction(0))


def product(factors: Sequence[Node]) -> Node:
    return Mul(tuple(factors)) if len(factors) > 1 else factors[0] if factors else Number(Fraction(1))


def children(node: Node) -> Iterator[Node]:
    for value in vars(node).values():
        if isinstance(value, Node):
            yield value
        elif type(value) is tuple:
            yield from (item for item in value if isinstance(item, Node))


def walk(node: Node) -> Iterator[Node]:
    """`node` and everything under it, parents first."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(list(children(current))))


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy of `node` with `change` applied to each of its children."""
    changed: dict[str, Any] = {}
    for key, value in vars(node).items():
        if isinstance(value, Node):
            changed[key] = change(value)
        elif type(value) is tuple and value and isinstance(value[0], Node):
            changed[key] = tuple(map(change, value))
    return replace(node, **changed)
