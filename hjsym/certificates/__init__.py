"""Certificates: sums of squares that a search proposes and the checker confirms.

The search loads on first use, so replaying a file runs none of it.
"""

from collections.abc import Collection, Iterator
from functools import cache
from typing import TYPE_CHECKING

from hjsym.calculus.prover import Goal, Prover
from hjsym.certificates.certificate import ZERO, Certificate, save
from hjsym.certificates.stored import replay
from hjsym.model import Model
from hjsym.model.shapes import resolve, shape
from hjsym.syntax.tree import Claim, Neg, Node

if TYPE_CHECKING:
    from hjsym.certificates.search import Searcher

__all__ = ["Certificate", "as_squares", "find", "replay", "save"]


def find(claim: Claim, model: Model, real: Collection[str] = (), *, quick: bool = False) -> Certificate | None:
    """A certificate that the checker has accepted, or None, which says nothing about whether `claim` is true.

    `quick` tries short squares only. Like the prover, this raises Outside for what the calculus lacks.
    """

    @cache
    def searcher() -> "Searcher":
        from hjsym.certificates.search import Searcher

        return Searcher(model, real, quick)

    def proposals(goal: Goal) -> Iterator[Node]:
        return searcher().proposals(goal)

    proof = Prover(model, real).proof(claim, proposals)
    return Certificate.of(proof, claim, model, real) if proof else None


def as_squares(expression: Node, model: Model, real: Collection[str] = ()) -> Node | None:
    """`expression` as a sum of squares or as minus one, confirmed by the checker; None if neither is found."""
    from hjsym.certificates.search import signed_squares

    if shape(expression := resolve(expression, model, real, free_indices=True), model, real, free_indices=True):
        return None
    sign, squares = signed_squares(expression, model, real) or (0, expression)
    claim = Claim(expression, ">=" if sign > 0 else "<=", ZERO)
    if not (sign and Prover(model, real).proof(claim, lambda _: iter([squares]))):
        return None
    return squares if sign > 0 else Neg(squares)
