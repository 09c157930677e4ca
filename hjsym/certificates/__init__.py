"""Certificates: sums of squares that a search proposes and the kernel checks.

The search loads on first use, so replaying a file runs none of it.
"""

from collections.abc import Collection
from contextlib import suppress

from hjsym.calculus.rewriter import Kernel
from hjsym.certificates.certificate import ZERO, Certificate, save
from hjsym.certificates.stored import replay
from hjsym.errors import LimitError
from hjsym.model import Model
from hjsym.model.shapes import resolve, shape
from hjsym.syntax.tree import Claim, Neg, Node

__all__ = ["Certificate", "as_squares", "find", "replay", "save"]


def find(claim: Claim, model: Model, real: Collection[str] = (), *, quick: bool = False) -> Certificate | None:
    """A certificate that the kernel has accepted, or None, which says nothing about whether `claim` is true.

    An identity needs no search, and `quick` tries short squares only. Like the kernel, this raises Outside for what
    the calculus lacks.
    """
    kernel = Kernel(model, real)
    if kernel.proves(claim):
        return Certificate(claim, model, tuple(real))
    if claim.relation == "=":
        return None
    from hjsym.certificates.search import evidence_for

    goals = kernel.goals(claim)
    with suppress(LimitError):
        if (evidence := evidence_for(goals, model, real, quick)) and kernel.proves(claim, evidence):
            return Certificate(claim, model, tuple(real), evidence)
    return None


def as_squares(expression: Node, model: Model, real: Collection[str] = ()) -> Node | None:
    """`expression` as a sum of squares or as minus one, checked by the kernel; None if neither is found."""
    from hjsym.certificates.search import signed_squares

    if shape(expression := resolve(expression, model, real, free_indices=True), model, real, free_indices=True):
        return None
    sign, squares = signed_squares(expression, model, real) or (0, expression)
    claim = Claim(expression, ">=" if sign > 0 else "<=", ZERO)
    if not (sign and Kernel(model, real).proves(claim, [squares])):
        return None
    return squares if sign > 0 else Neg(squares)
