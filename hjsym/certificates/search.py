"""The search for evidence: from a few short squares that need no solver to Gram matrices of many flags."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from math import floor
from typing import TypeAlias

from hjsym.calculus.kernel import Goal
from hjsym.calculus.kernel.scalars import ONE, Scalar
from hjsym.calculus.kernel.terms import Form
from hjsym.certificates import linear, sources
from hjsym.certificates.algebra import Algebra, Square, vector
from hjsym.certificates.blocks import Blocks
from hjsym.certificates.columns import Columns, determinants, from_cuts, from_hints
from hjsym.certificates.seeds import Support
from hjsym.certificates.writing import written
from hjsym.model import Model
from hjsym.syntax import tree
from hjsym.syntax.tree import Node

MAX_TERMS = 400
STAGE_WORK = 30_000

Terms: TypeAlias = list[tuple[Scalar, Square]]

_ZERO = tree.Number(Fraction(0))


def evidence_for(goals: Sequence[Goal], model: Model, real: Collection[str]) -> tuple[Node, ...] | None:
    """A proposal for the kernel, with one expression for each goal."""
    algebra, evidence = Algebra(model, real), []
    for goal in goals:
        if (node := _evidence(algebra, goal)) is None:
            return None
        evidence.append(node)
    return tuple(evidence)


def signed_squares(expression: Node, model: Model, real: Collection[str]) -> Node | None:
    return None


def _evidence(algebra: Algebra, goal: Goal) -> Node | None:
    form = algebra.normal_form(goal.gap)
    if not form:
        return _ZERO
    factor = _denominator(form)
    if len(target := vector(form, factor)) > MAX_TERMS:
        return None
    for terms in _Search(Support(algebra, goal, target)).attempts():
        if terms:
            inverse = Scalar(tuple((tuple((atom, -k) for atom, k in powers), 1) for powers, _ in factor.terms))
            return written(algebra, [(multiplier * inverse, square) for multiplier, square in terms])
    return None


def _denominator(form: Form) -> Scalar:
    """The product of the sums by which `form` divides. Each stays whole, so that it cancels."""
    exponents = {}
    for atom, k in (pair for scalar in form.values() for powers, _ in scalar.terms for pair in powers):
        if atom.kind == "base" and k <= -1:
            exponents[atom] = max(exponents.get(atom, 0), floor(-k))
    return Scalar(((tuple(sorted(exponents.items())), 1),)) if exponents else ONE


class _Search:
    def __init__(self, support: Support) -> None:
        self.support, self.algebra = support, support.algebra
        self.columns, self.blocks = Columns(support), Blocks(support)

    def allowance(self, stages: float = 1) -> int:
        return self.algebra.work + int(stages * STAGE_WORK)

    def attempts(self) -> Iterator[Terms | None]:
        support, columns, blocks = self.support, self.columns, self.blocks
        columns.extend(from_hints(support, support.hints), self.allowance())
        columns.extend(from_cuts(support, support.cuts(mixed=False, weighted=False)), self.allowance())
        yield self.linear()
        columns.extend(determinants(support), self.allowance())
        columns.extend(from_cuts(support, support.cuts(mixed=True, weighted=True)), self.allowance())
        yield self.linear()
        blocks.add_hints(support.hints)
        blocks.add_cuts(support.cuts(mixed=False, weighted=False), self.allowance())
        yield self.semidefinite()
        noises = sources.noises(self.algebra)
        columns.extend(from_hints(support, noises), self.allowance())
        yield self.linear()
        blocks.add_hints(noises)
        blocks.add_cuts(support.cuts(mixed=True, weighted=True), self.allowance(), traces=True)
        yield self.semidefinite()
        limit = self.allowance(2)
        for _ in range(3):
            columns.widen()
            columns.extend(from_cuts(support, support.cuts(mixed=False, weighted=True)), limit)
            yield self.linear()
        blocks.add_cuts(support.cuts(mixed=False, weighted=True), self.allowance())
        yield self.semidefinite()

    def linear(self) -> Terms | None:
        target = self.support.target
        if not (columns := linear.useful(target, list(self.columns))):
            return None
        found = linear.by_inspection(target, columns) or linear.by_programming(target, columns)
        return found and [(column.multiplier.times(weight), column.square) for weight, column in found]

    def semidefinite(self) -> Terms | None:
        from hjsym.certificates.semidefinite import Program

        blocks = self.blocks.build(self.allowance())
        terms = []
        for number, weight, line in Program(self.algebra, self.support.target, blocks, self.allowance(2)).solve() or ():
            kind, members, _ = blocks[number]
            body = tuple((members[place][0].times(value), members[place][1]) for place, value in sorted(line.items()))
            terms.append((Scalar.number(weight), Square(kind.weight, kind.scope, kind.centring, body)))
        return terms
