"""The shape of an expression in a model. Every name, product and contraction is validated here, once."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar, cast

from hjsym.errors import InputError, LimitError, shown, unknown
from hjsym.model.model import Model, Shape
from hjsym.syntax import tree
from hjsym.syntax.lexer import plain_name
from hjsym.syntax.parser import FUNCTIONS, KEYWORDS, MAX_ORDER
from hjsym.syntax.tree import Node

MAX_REAL_CONSTANTS = 1_000

Tree = TypeVar("Tree", bound=Node)


def contraction(ranks: Sequence[int]) -> tuple[int, list[range]] | None:
    """Which slots meet in a Dot of operands with these ranks; None if they do not fit.

    The first operand of the highest rank is the core. Operands on its left fill its first slots and those on
    its right fill its last, in order; the slots between stay open. Returns the core's position, and for each
    operand the core's slots that it fills, or for the core itself those that stay open.
    """
    core = ranks.index(max(ranks))
    widths = [*ranks[:core], 2 * ranks[core] - sum(ranks), *ranks[core + 1 :]]
    if widths[core] < 0:
        return None
    return core, [range(sum(widths[:place]), sum(widths[: place + 1])) for place in range(len(widths))]


def shape(node: Node, model: Model, real: Collection[str] = (), *, free_indices: bool = False) -> Shape:
    """The dimensions of the slots of `node`, where `real` names the claim's own constants."""
    checker = _Checker(model, real)
    result = checker.shape(node)
    for index, (_, place) in () if free_indices else checker.indices.items():
        raise InputError(f"the index {index} is free; sum over it, as in sum(x[{index}]^2, {index})", place.span)
    return result


def resolve(node: Tree, model: Model, real: Collection[str] = (), *, free_indices: bool = False) -> Tree:
    """Validate `node`, and return it with each tensor that has a single entry read as that entry, where that fits."""
    for name in real:
        if name in model.roles or name in model.functions:
            raise InputError(f"{name} is already a symbol of the model; give the real constant another name")
    if model.unit_dimensions:
        with suppress(InputError):
            shape(scalars := _as_scalars(node, model, real), model, real, free_indices=free_indices)
            return cast(Tree, scalars)
    shape(node, model, real, free_indices=free_indices)
    return node


def real_constants(names: Iterable[str]) -> tuple[str, ...]:
    """The names of a claim's constants of either sign, from a list or from text such as "a b"."""
    is_list = isinstance(names, Iterable) and not isinstance(names, str | Mapping)
    given = list(islice(names, MAX_REAL_CONSTANTS + 1)) if is_list else [names]
    if not all(isinstance(name, str) or getattr(name, "is_Symbol", False) for name in given):
        raise InputError(f'real={shown(names)} is not a list of names; write it as ["a", "b"]')
    if len(words := " ".join(map(str, given)).replace(",", " ").split()) > MAX_REAL_CONSTANTS:
        raise LimitError(f"there are over {MAX_REAL_CONSTANTS} real constants; declare fewer")
    for name in (constants := tuple(map(plain_name, words))):
        if not (name.isidentifier() and name[0] != "_") or name in KEYWORDS:
            raise InputError(f"{shown(name)} cannot name a real constant; use a letter such as a")
    return constants


def index_dimensions(node: Node, model: Model, real: Collection[str] = ()) -> dict[str, str]:
    """The range of each index that is free in `node`."""
    checker = _Checker(model, real)
    checker.shape(node)
    return {index: dimension for index, (dimension, _) in checker.indices.items()}


def _as_scalars(node: Node, model: Model, real: Collection[str]) -> Node:
    """A contraction that is valid as written, such as x.W.y, keeps its operands unless that leaves a needless slot."""
    if isinstance(node, tree.Component):
        return node
    if not isinstance(node, tree.Name | tree.Dot):
        return tree.map_children(node, lambda child: _as_scalars(child, model, real))
    slots = None
    with suppress(InputError):
        slots = shape(node, model, real, free_indices=True)
    if slots is None or len({size in model.unit_dimensions for size in slots}) > 1:
        with suppress(InputError):
            scalars = tree.map_children(node, lambda child: _as_scalars(child, model, real))
            node, slots = scalars, shape(scalars, model, real, free_indices=True)
    if not slots or not model.unit_dimensions.issuperset(slots):
        return node
    indices = tuple(f"i{place or ''}" for place in range(len(slots)))
    return tree.Sum(tree.Component(node, indices, span=node.span), indices, span=node.span)


def describe(slots: Shape) -> str:
    if len(slots) < 2:
        return f"a vector of dimension {slots[0]}" if slots else "a scalar"
    return f"{'a matrix' if len(slots) == 2 else 'a tensor'} of shape {'×'.join(slots)}"


class _Checker:
    def __init__(self, model: Model, real: Collection[str]) -> None:
        self.model, self.real = model, real
        self.indices: dict[str, tuple[str, Node]] = {}
        self.order = 0

    def shape(self, node: Node) -> Shape:
        match node:
            case tree.Name():
                return self.of_name(node)
            case tree.Add() | tree.Claim():
                return self.common(node)
            case tree.Neg(body) | tree.Bracket(body) | tree.Mean(body):
                return self.shape(body)
            case tree.Mul(factors):
                return tuple(slot for factor in factors for slot in self.shape(factor))
            case tree.Dot():
                return self.of_dot(node)
            case tree.Norm(body):
                self.shape(body)
            case tree.Diff():
                return self.of_derivative(node)
            case tree.Component():
                self.note_indices(node)
            case tree.Sum():
                return self.of_sum(node)
            case _:
                self.require_scalars(node)
        return ()

    def of_derivative(self, node: tree.Diff) -> Shape:
        for variable in node.variables:
            if variable not in self.model.parameters:
                raise unknown("parameter", variable, self.model.parameters, node.span)
            if variable in self.model.prior_parameters:
                raise InputError(f"the prior depends on {variable}; differentiate in another", node.span)
        self.order += len(node.variables)
        if self.order > MAX_ORDER:
            raise LimitError(f"a derivative's order is at most {MAX_ORDER}; take fewer", node.span)
        slots = self.shape(node.body)
        self.order -= len(node.variables)
        return slots

    def require_scalars(self, node: Node) -> None:
        for child in tree.children(node):
            if slots := self.shape(child):
                advice = "write |x|^2 or (x.x')^2 for a square"
                raise InputError(f"a scalar must stand here, not {describe(slots)}; {advice}", child.span)
        if isinstance(node, tree.Call) and node.function not in FUNCTIONS:
            if node.function not in self.model.functions:
                raise unknown("function", node.function, FUNCTIONS | self.model.functions, node.span)
            if node.primes and len(node.arguments) > 1:
                advice = f"write diff({node.function}(…), t)"
                raise InputError(f"a prime needs a function of one variable; {advice}", node.span)
            names = {argument for argument in node.arguments if isinstance(argument, tree.Name)}
            if len(node.arguments) > max(1, len(names)):
                advice = f"its partial derivatives have no spelling otherwise, so write {node.function}(t, s)"
                raise InputError(f"a function of several variables takes distinct names; {advice}", node.span)

    def of_name(self, node: tree.Name) -> Shape:
        model, name = self.model, node.name
        role = model.roles.get(name)
        if role is None and name not in self.real:
            if name in model.functions:
                raise InputError(f"{name} is a function; give its argument, as in {name}(t)", node.span)
            error = unknown("symbol", name, [*model.roles, *self.real])
            raise InputError(f"{error.message}, or declare a constant with --real {name}", node.span)
        if node.primes and role not in ("replica", "hamiltonian"):
            raise InputError(f"{name} has no replicas; only a signal in lower case takes primes", node.span)
        if role == "noise":
            return next(self.shape(channel.observes) for channel in model.channels if channel.noise == name)
        return (model.signals[model.truths.get(name, name)],) if role in ("replica", "truth") else ()

    def common(self, node: tree.Add | tree.Claim) -> Shape:
        """The shape that all terms share; 0 has every shape."""
        terms = [term for term in tree.children(node) if not (isinstance(term, tree.Number) and term.value == 0)]
        first, *others = [self.shape(term) for term in terms] or [()]
        for term, slots in zip(terms[1:], others, strict=True):
            if slots != first:
                raise InputError(f"shapes do not match: {describe(slots)} beside {describe(first)}", term.span)
        if first and isinstance(node, tree.Claim) and node.relation != "=":
            raise InputError(f"an inequality compares scalars, not {describe(first)}; take a norm", node.span)
        return first

    def of_dot(self, node: tree.Dot) -> Shape:
        shapes = [self.shape(operand) for operand in node.operands]
        if layout := contraction([len(slots) for slots in shapes]):
            core, places = layout
            filled = [shapes[core][place.start : place.stop] for place in places]
            if all(filled[position] == slots for position, slots in enumerate(shapes) if position != core):
                return filled[core]
        listed = " with ".join(map(describe, shapes))
        raise InputError(f"shapes do not match: cannot contract {listed}; check the order of the factors", node.span)

    def note_indices(self, node: tree.Component) -> None:
        slots = self.shape(node.body)
        if len(slots) != len(node.indices):
            raise InputError(f"{describe(slots)} takes {len(slots)} indices, not {len(node.indices)}", node.span)
        for index, dimension in zip(node.indices, slots, strict=True):
            if (earlier := self.indices.setdefault(index, (dimension, node))[0]) != dimension:
                raise InputError(f"shapes do not match: {index} runs to both {earlier} and {dimension}", node.span)

    def of_sum(self, node: tree.Sum) -> Shape:
        outer = {index: self.indices.pop(index) for index in node.indices if index in self.indices}
        slots = self.shape(node.body)
        for index in node.indices:
            if self.indices.pop(index, None) is None:
                raise InputError(f"the summed index {index} stands in no component; remove it", node.span)
        self.indices.update(outer)
        return slots
