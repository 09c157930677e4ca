"""What a goal offers besides its monomials: facts to use as weights, and expressions to use as flags."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice

from hjsym.calculus.kernel import Goal, Outside
from hjsym.calculus.kernel.scalars import Scalar
from hjsym.calculus.kernel.terms import FIXED, QUENCHED, Form, Monomial, mapped
from hjsym.certificates.algebra import Algebra, Flag, Weight
from hjsym.errors import InputError
from hjsym.model.shapes import index_dimensions, resolve
from hjsym.syntax import tree
from hjsym.syntax.tree import Node

MAX_FACT_PRODUCTS = 15
MAX_HINTS = 12
MAX_HINT_TERMS = 16


def weights(algebra: Algebra, goal: Goal, monomials: Sequence[Monomial]) -> list[Weight]:
    """Each fact, and products of two."""
    singles = [Weight((((), known),), (algebra.scalar_tree(known),)) for known in _signed_scalars(algebra)]
    for fact in goal.facts:
        with suppress(Outside, InputError):
            singles += _instances(algebra, fact, monomials) if fact in algebra.facts else [_weight(algebra, fact)]
    cases = [fact for fact in goal.facts if fact not in algebra.facts]
    singles = list({(w.terms, w.inner): w for w in singles if w.terms and not _has_slots(w)}.values())
    products = (
        Weight(tuple(algebra.times(dict(a.terms), dict(b.terms)).items()), a.nodes + b.nodes, a.inner or b.inner)
        for a, b in combinations(singles, 2)
        if a.inner == b.inner or all(w.inner or (w.nodes[0] not in cases and _is_fixed(w)) for w in (a, b))
    )
    return singles + [weight for weight in islice(products, MAX_FACT_PRODUCTS) if weight.terms]


def _signed_scalars(algebra: Algebra) -> list[Scalar]:
    """Those whose sign only the model tells, such as 1 − t."""
    return [s for s in algebra.domain.known if any(v < 0 or not algebra.is_nonnegative(p) for p, v in s.terms)]


def _weight(algebra: Algebra, node: Node, inner: bool = False) -> Weight:
    return Weight(tuple(algebra.normal_form(node).items()), (node,), inner)


def _has_slots(weight: Weight) -> bool:
    return any(factor.is_slot for monomial, _ in weight.terms for factor in monomial)


def _is_fixed(weight: Weight) -> bool:
    return all(factor.world > QUENCHED for monomial, _ in weight.terms for factor in monomial)


def _instances(algebra: Algebra, fact: Node, monomials: Sequence[Monomial]) -> Iterator[Weight]:
    """An assumption on a draw from the prior holds under the average, and of each draw that the target names."""
    form = algebra.normal_form(fact)
    if form.keys() <= {()}:
        return

    def drawn(world: int, replica: int) -> Form:
        return mapped(
            form,
            lambda old: tuple(
                f if f.world > 0 or f.is_probe else f._replace(world=world, replica=replica) for f in old
            ),
        )

    factors = [factor for monomial in monomials for factor in monomial]
    draws = {
        (f.world, f.replica) for f in factors if f.name in algebra.model.signals and f.world <= 0 and not f.is_gibbs
    }
    is_random = drawn(FIXED, 0) != drawn(FIXED, 1)
    nodes = [(algebra.to_tree(drawn(FIXED, 0)), True)] if is_random else [(fact, False)]
    nodes += [(algebra.to_tree(drawn(*draw)), False) for draw in sorted(draws) if is_random]
    for spelling, inner in nodes:
        node = _resolved(algebra, _positive_first(spelling))
        yield _weight(algebra, node, inner)
        if free := tuple(index_dimensions(node, algebra.model, algebra.real)):
            yield _weight(algebra, tree.Sum(node, free), inner)


def _resolved(algebra: Algebra, node: Node) -> Node:
    return resolve(node, algebra.model, algebra.real, free_indices=True)


def _positive_first(node: Node) -> Node:
    if not isinstance(node, tree.Add):
        return node
    return tree.Add(tuple(sorted(node.terms, key=lambda term: isinstance(term, tree.Neg))))


def hints(algebra: Algebra, gap: Node) -> list[Flag]:
    """What the claim squares, and the rate of H in each variable in which it differentiates twice."""
    parts = list(tree.walk(gap))
    bases = (part.base for part in parts if isinstance(part, tree.Pow) and _is_even(part.exponent))
    nodes = [base.body if isinstance(base, tree.Norm) else base for base in bases]
    variables = (name for part in parts if isinstance(part, tree.Diff) for name in part.variables)
    rates = [tree.Diff(tree.Name("H"), (name,)) for name in variables]
    noisy = not algebra.model.planted or any(f.world == QUENCHED for m in algebra.normal_form(gap) for f in m)
    return _flags(algebra, nodes + rates * noisy)


def noises(algebra: Algebra) -> list[Flag]:
    """For each channel: what it observes, its noise on that scale, and the error of the observation as an estimate."""
    nodes: list[Node] = []
    truths = {signal: truth for truth, signal in algebra.model.truths.items()}

    def true(node: Node) -> Node:
        return (
            tree.Name(truths.get(node.name, node.name))
            if isinstance(node, tree.Name)
            else tree.map_children(node, true)
        )

    for channel in algebra.model.channels:
        noise = tree.Mul((tree.Name(channel.noise), tree.Inverse(tree.Call("sqrt", (channel.snr,)))))
        estimate = tree.Neg(tree.Bracket(channel.observes))
        nodes += [noise, tree.Dot((noise, channel.observes))]
        nodes += [true(channel.observes), tree.Add((true(channel.observes), noise, estimate))] * bool(truths)
    return _flags(algebra, nodes, keep_monomials=True)


def _flags(algebra: Algebra, nodes: Iterable[Node], keep_monomials: bool = False) -> list[Flag]:
    flags: dict[object, Flag] = {}
    for node in dict.fromkeys(nodes):
        with suppress(Outside, InputError):
            terms = tuple(algebra.normal_form(_resolved(algebra, node)).items())
            is_plain = len(terms) == 1 and all(f.name in algebra.model.signals or f.is_probe for f in terms[0][0])
            if 0 < len(terms) <= MAX_HINT_TERMS and any(m for m, _ in terms) and (keep_monomials or not is_plain):
                flags.setdefault(frozenset(terms), Flag(terms, node))
    return list(flags.values())[:MAX_HINTS]


def _is_even(exponent: Node) -> bool:
    return isinstance(exponent, tree.Number) and exponent.value % Fraction(2) == 0
