"""When a claim is proved: an identity by an empty normal form, an inequality by one more look at the syntax."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import product
from typing import NamedTuple

from hjsym.calculus.limits import Outside
from hjsym.calculus.rewriter.expand import Expander, gap, squared
from hjsym.calculus.rewriter.terms import LOG_Z, Form
from hjsym.model.model import Model, Shape
from hjsym.model.shapes import Tree, resolve, shape
from hjsym.syntax import tree
from hjsym.syntax.scalars import constant_exponent
from hjsym.syntax.tree import Claim, Node

MAX_ABSOLUTE_VALUES = 6

_POINTWISE = (tree.Add, tree.Neg, tree.Mul, tree.Pow)
_TOTAL = (tree.Add, tree.Neg, tree.Mul, tree.Dot, tree.Norm, tree.Bracket, tree.Mean, tree.Sum)


class Goal(NamedTuple):
    """To show: `gap` ≥ 0, wherever each of `facts` is."""

    gap: Node
    facts: tuple[Node, ...]


class Kernel:
    def __init__(self, model: Model, real: Collection[str] = ()) -> None:
        self._model, self._real = model, frozenset(real)
        self._expander = Expander(model, real, strict=True)

    def proves(self, claim: Claim, certificate: Sequence[Node] = ()) -> bool:
        """Whether `claim` holds for every prior and size that the model allows, wherever each snr is positive.

        An inequality's certificate has one expression for each of its goals; without one, each gap must be
        nonnegative as it is written. False only means "not shown". Raises Outside for what the calculus lacks.
        """
        claim = self._resolved(claim)
        if claim.relation == "=":
            return self._is_identity(claim.left, claim.right)
        goals = self.goals(claim)
        evidence = [self._resolved(node) for node in certificate] or [goal.gap for goal in goals]
        return len(evidence) == len(goals) and all(
            self._is_scalar(node)
            and (self._is_defined(node) if node is goal.gap else self._equal(goal.gap, node))
            and self._is_nonnegative(node, goal.facts)
            for goal, node in zip(goals, evidence, strict=True)
        )

    def difference(self, claim: Claim) -> Form:
        """The normal form of the left side less the right. Whatever `proves` has expanded is not expanded again."""
        claim = self._resolved(claim)
        return self._expander.normal_form(gap(claim.left, claim.right))

    def goals(self, claim: Claim) -> list[Goal]:
        """Inequalities between polynomials that together imply the inequality `claim`."""
        claim = self._resolved(claim)
        small, big = (claim.left, claim.right) if claim.relation == "<=" else (claim.right, claim.left)
        assumed = tuple(self._expander.facts)
        difference = self._bound(gap(big, small), below=True)
        if self._has_root(difference):
            small, big = self._sides(difference)
            # small ≤ big follows from big ≥ 0 and small² ≤ big².
            radicands = self._radicands(difference)
            rest = [f for f in _factors(big) if not (self._is_sqrt(f) or isinstance(f, tree.Norm))]
            sign = [tree.Mul(tuple(rest))] if rest else []
            return [Goal(node, assumed) for node in (*radicands, *sign, gap(self._square(big), self._square(small)))]
        norms = list(dict.fromkeys(part for part in _pointwise_parts(difference) if isinstance(part, tree.Norm)))
        if len(norms) > MAX_ABSOLUTE_VALUES:
            raise Outside(f"it has more than {MAX_ABSOLUTE_VALUES} absolute values")
        # At each point |A| is A with A ≥ 0, or −A with −A ≥ 0.
        cases = product(*((norm.body, tree.Neg(norm.body)) for norm in norms))
        return [Goal(_replaced(difference, dict(zip(norms, case, strict=True))), assumed + case) for case in cases]

    def _bound(self, node: Node, below: bool) -> Node:
        """At most `node` if `below`, and else at least it, with no absolute value directly under an average."""
        match node:
            case tree.Add(terms):
                return tree.Add(tuple(self._bound(term, below) for term in terms))
            case tree.Neg(body):
                return tree.Neg(self._bound(body, not below))
        factors = _factors(node)
        bounds = [_jensen(factor, below) for factor in factors]
        others = (factor for factor, bound in zip(factors, bounds, strict=True) if not bound)
        if any(bounds) and not self._is_polynomial(node) and all(self._is_nonnegative(factor, ()) for factor in others):
            return tree.product([part for pair in zip(bounds, factors, strict=True) for part in pair[0] or pair[1:]])
        return node

    def _is_polynomial(self, node: Node) -> bool:
        with suppress(Outside):
            return self._expander.expand(node) is not None
        return False

    def _is_defined(self, node: Node) -> bool:
        """Raises Outside unless it is. A square of a long polynomial need not be multiplied out for that."""
        is_total = isinstance(node, _TOTAL) or (isinstance(node, tree.Pow) and _whole(node.exponent) > 0)
        return all(map(self._is_defined, tree.children(node))) if is_total else self._expander.expand(node) is not None

    def _has_root(self, node: Node) -> bool:
        return any(map(self._is_root, _pointwise_parts(node)))

    def _sides(self, difference: Node) -> tuple[Node, Node]:
        """A small and a big side with this difference, where each root stands on the side that gives it a plus."""
        terms = list(_signed_terms(difference, positive=True))
        rest_is_big = not any(positive and self._has_root(term) for positive, term in terms)
        sides: dict[bool, list[Node]] = {False: [], True: []}
        for positive, term in terms:
            is_big = positive if self._has_root(term) else rest_is_big
            sides[is_big].append(term if is_big == positive else tree.Neg(term))
        return tree.total(sides[False]), tree.total(sides[True])

    def _resolved(self, node: Tree) -> Tree:
        return resolve(node, self._model, self._real, free_indices=True)

    def _equal(self, left: Node, right: Node) -> bool:
        return not self._expander.normal_form(gap(left, right))

    def _is_identity(self, left: Node, right: Node) -> bool:
        """Nonnegative sides are also equal if their squares are, which settles |A| = |B| and most roots."""
        try:
            if self._equal(left, right):
                return True
            outside = None
        except Outside as error:
            outside = error
        difference = gap(left, right)
        has_roots = any(isinstance(part, tree.Norm | tree.Call) for part in _pointwise_parts(difference))
        if has_roots and self._is_scalar(difference):
            with suppress(Outside):
                signed = all(self._is_nonnegative(part, ()) for part in (left, right, *self._radicands(difference)))
                if signed and self._equal(self._square(left), self._square(right)):
                    return True
        if outside:
            raise outside
        return False

    def _is_sqrt(self, node: Node) -> bool:
        """A root of something that is not a mere coefficient."""
        if not (isinstance(node, tree.Call) and node.function == "sqrt"):
            return False
        return bool(self._expander.expand(node.arguments[0]).keys() - {()})

    def _radicands(self, node: Node) -> list[Node]:
        return [next(tree.children(part)) for part in _pointwise_parts(node) if self._is_sqrt(part)]

    def _is_root(self, node: Node) -> bool:
        if isinstance(node, tree.Norm):
            return not self._is_scalar(node.body)
        return self._is_sqrt(node)

    def _square(self, node: Node) -> Node:
        return tree.Mul(tuple(next(tree.children(f)) if self._is_sqrt(f) else squared(f) for f in _factors(node)))

    def _is_nonnegative(self, node: Node, facts: Sequence[Node]) -> bool:
        """For a scalar that the caller goes on to expand, so that it is defined."""
        match node:
            case tree.Norm() | tree.Call("sqrt"):
                return True
            case tree.Pow(_, exponent) if _is_even(exponent):
                return True
            case tree.Dot((first, second)) if first == second:
                return True
            case tree.Bracket(body) | tree.Mean(body) | tree.Sum(body):
                # The sign of a case holds at one point, and an average leaves that point.
                by_syntax = self._is_nonnegative(body, self._expander.facts)
            case tree.Pow(base, _):
                by_syntax = self._is_nonnegative(base, facts)
            case tree.Add((tree.Mul((first, second)), tree.Neg(tree.Pow(mixed, tree.Number(2))))):
                by_syntax = self._is_cauchy_schwarz(first, second, mixed)
            case tree.Add(terms):
                by_syntax = all(self._is_nonnegative(term, facts) for term in terms)
            case tree.Mul(factors):
                by_syntax = all(self._is_nonnegative(f, facts) for f, count in Counter(factors).items() if count % 2)
            case _:
                by_syntax = False
        return by_syntax or self._is_known(node, facts)

    def _is_cauchy_schwarz(self, first: Node, second: Node, mixed: Node) -> bool:
        """Whether they are the averages of |a|², |b|² and a·b under one and the same stack of brackets and means."""
        match first, second, mixed:
            case (tree.Bracket(p), tree.Bracket(q), tree.Bracket(r)) | (tree.Mean(p), tree.Mean(q), tree.Mean(r)):
                return self._is_cauchy_schwarz(p, q, r)
            case tree.Pow(p, tree.Number(2)), tree.Pow(q, tree.Number(2)), _:
                a, b = (base.body if isinstance(base, tree.Norm) else base for base in (p, q))
                return self._shape(a) == self._shape(b) and self._equal(mixed, tree.Dot((a, b)))
        return False

    def _is_known(self, node: Node, facts: Sequence[Node]) -> bool:
        form = self._expander.normal_form(node)
        if form.keys() <= {()} and all(map(self._expander.domain.sign, form.values())):
            return True
        primes = {part.primes for part in tree.walk(node) if isinstance(part, tree.Name)}
        variants = [variant for fact in self._expander.facts for variant in self._variants(fact, primes)]
        if any(factor.name == LOG_Z for monomial in form for factor in monomial):
            variants += self._expander.energy_bounds
        return any(self._equal(node, fact) for fact in (*facts, *variants) if self._is_scalar(fact))

    def _is_scalar(self, node: Node) -> bool:
        return not self._shape(node)

    def _shape(self, node: Node) -> Shape:
        return shape(node, self._model, self._real, free_indices=True)

    def _variants(self, fact: Node, primes: Collection[int]) -> Iterator[Node]:
        """An assumption holds of each replica and of the truth."""
        truths = self._model.truths
        spellings = [{signal: tree.Name(signal, count) for signal in self._model.signals} for count in primes]
        spellings += [{signal: tree.Name(truth) for truth, signal in truths.items()}] * bool(truths)

        def respelt(node: Node, names: dict[str, tree.Name]) -> Node:
            if isinstance(node, tree.Name):
                return names.get(truths.get(node.name, node.name), node)
            return node if isinstance(node, tree.Mean) else tree.map_children(node, lambda part: respelt(part, names))

        return (respelt(fact, names) for names in spellings)


def _jensen(node: Node, below: bool) -> list[Node]:
    """Nonnegative factors whose product bounds `node`, if that is an average of an absolute value or its square.

    For any stack of brackets and means, |E A| ≤ E|A| ≤ √E|A|², and E|A||B| ≤ √E|A|² √E|B|².
    """
    is_square = isinstance(node, tree.Pow) and _whole(node.exponent) == 2
    core, stack = next(tree.children(node)) if is_square else node, list[Callable[[Node], Node]]()
    while isinstance(core, tree.Bracket | tree.Mean):
        core, stack = core.body, [tree.Mean if isinstance(core, tree.Mean) else tree.Bracket, *stack]

    def average(body: Node) -> Node:
        return reduce(lambda inner, kind: kind(inner), stack, body)

    norms = [factor for factor in _factors(core) if isinstance(factor, tree.Norm)]
    if not stack or norms != _factors(core) or len(norms) > 2:
        return []
    parts = [factor for norm in norms for factor in _factors(norm.body)]
    if below:
        least = tree.Norm(average(tree.product(parts)))
        return [squared(least) if is_square else least]
    halves = parts if len(parts) == 2 else [norm.body for norm in norms]
    squares = [average(squared(tree.Norm(half))) for half in halves]
    return squares if is_square else [tree.Call("sqrt", (square,)) for square in squares]


def _whole(exponent: Node) -> int:
    """Its value if that is a whole number, and else 0."""
    value = constant_exponent(exponent)
    return int(value) if value and value.denominator == 1 else 0


def _is_even(exponent: Node) -> bool:
    return _whole(exponent) % 2 == 0 != _whole(exponent)


def _is_open(node: Node) -> bool:
    return isinstance(node, _POINTWISE) and not (isinstance(node, tree.Pow) and _is_even(node.exponent))


def _pointwise_parts(node: Node) -> Iterator[Node]:
    """The operands of the outer arithmetic: nothing under an average, a derivative or an even power."""
    if _is_open(node):
        for child in tree.children(node):
            yield from _pointwise_parts(child)
    else:
        yield node


def _signed_terms(node: Node, positive: bool) -> Iterator[tuple[bool, Node]]:
    if isinstance(node, tree.Add | tree.Neg):
        for child in tree.children(node):
            yield from _signed_terms(child, positive != isinstance(node, tree.Neg))
    else:
        yield positive, node


def _replaced(node: Node, values: dict[tree.Norm, Node]) -> Node:
    if isinstance(node, tree.Norm):
        return values[node]
    return tree.map_children(node, lambda child: _replaced(child, values)) if _is_open(node) else node


def _factors(node: Node) -> list[Node]:
    return [part for factor in node.factors for part in _factors(factor)] if isinstance(node, tree.Mul) else [node]
