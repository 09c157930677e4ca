"""Normal forms for callers that search or print. Nothing here can call a claim proved."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import TypeAlias

from hjsym.calculus.centred import centre
from hjsym.calculus.coefficients import Coefficients, content
from hjsym.calculus.factoring import lowest_terms
from hjsym.calculus.monomial_text import power, spell
from hjsym.calculus.rewriter import expand
from hjsym.calculus.rewriter.scalars import Powers, Rational, Scalar
from hjsym.calculus.rewriter.terms import LOG_Z, Form
from hjsym.model.model import Model, names_in
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_expression
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Node, total

Spelled: TypeAlias = dict[Scalar, list[tuple[str, ...]]]
"""For each coefficient, the monomials that have it, each as the texts of its independent factors."""


class Calculus(expand.Expander):
    """Unlike the kernel, it also divides by what may vanish: its identities hold wherever both sides are defined."""

    def __init__(self, model: Model, real: Collection[str] = ()) -> None:
        super().__init__(model, real, strict=False)

    @cached_property
    def coefficients(self) -> Coefficients:
        return Coefficients(self)

    def is_coefficient(self, node: Node) -> bool:
        return all(self.model.roles.get(name) in ("parameter", "size", None) for name in names_in(node))

    def spelled(self, form: Form, *, centred: bool = False, literal: bool = False) -> Spelled:
        return self._grouped(centre(form, self) if centred else form, centred=centred, literal=literal)

    def _grouped(self, form: Form, *, centred: bool, literal: bool = False) -> Spelled:
        totals: dict[tuple[str, ...], Scalar] = defaultdict(Scalar)
        for monomial, value in form.items():
            logarithms = sum(factor.name == LOG_Z for factor in monomial)
            totals[spell(monomial, self.model, centred=centred, literal=literal)] += value * self.scale**logarithms
        groups: Spelled = defaultdict(list)
        for factors, value in totals.items():
            if not value.is_zero():
                groups[lowest_terms(value)].append(factors)
        return groups

    def to_text(self, form: Form, *, centred: bool = False, literal: bool = False) -> str:
        return self.written(self.spelled(form, centred=centred, literal=literal))

    def to_tree(self, form: Form, *, centred: bool = False) -> Node:
        return parse_expression(self.to_text(form, centred=centred), functions=self.model.functions)

    def scalar_tree(self, scalar: Scalar) -> Node:
        return self.coefficients.tree(scalar)

    def written(self, groups: Spelled) -> str:
        """The sum, with the terms that share their parameters in one pair of parentheses."""
        shared: dict[Powers, list[tuple[tuple[str, ...], Rational]]] = defaultdict(list)
        terms = []
        for value, monomials in sorted(groups.items()):
            if len(value.terms) == 1:
                shared[value.terms[0][0]] += [(factors, value.terms[0][1]) for factors in monomials]
            else:
                terms += [self.coefficients.times(value, _nodes(factors)) for factors in sorted(monomials, key=_rank)]
        terms = [*(node for pair in shared.items() for node in self._gathered(*pair)), *terms]
        first = next((place for place, term in enumerate(terms) if not isinstance(term, tree.Neg)), 0)
        return to_text(total([*terms[first : first + 1], *terms[:first], *terms[first + 1 :]]))

    def _gathered(self, powers: Powers, members: list[tuple[tuple[str, ...], Rational]]) -> list[Node]:
        members.sort(key=lambda member: _rank(member[0]))
        if len(members) == 1 or not powers:
            return [self.coefficients.term(powers, value, _nodes(factors)) for factors, value in members]
        common = content([value for _, value in members])
        inside = [self.coefficients.term((), value / common, _nodes(factors)) for factors, value in members]
        return [self.coefficients.term(powers, common, [total(inside)])]


def _rank(factors: tuple[str, ...]) -> tuple[int, ...] | tuple[object, ...]:
    """Terms with fewer replicas come first."""
    text = "".join(factors)
    return not factors, len(factors), text.count("<"), text.count("'"), len(text), text


def _nodes(factors: tuple[str, ...]) -> list[Node]:
    """A lone mean needs no parentheses, so it can stand in the tree unread, as a name."""
    if len(factors) == 1 and factors[0].startswith("E") and is_atomic(factors[0]):
        return [tree.Name(factors[0])]
    return [power(parse_expression(text), count) for text, count in Counter(factors).items()]


def is_atomic(text: str) -> bool:
    """Whether `text` is one name, call or bracket, with no operator outside."""
    depth = 0
    for character in text:
        depth += (character in "(<[") - (character in ")>]")
        if not depth and character in ".*^+-/":
            return False
    return True
