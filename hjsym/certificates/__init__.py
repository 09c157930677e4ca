"""Certificates: sums of squares that a search proposes and the kernel checks.

The search loads on first use, so replaying a file runs none of it.
"""

from collections.abc import Collection

from hjsym.calculus.kernel import Kernel
from hjsym.certificates.certificate import Certificate, save
from hjsym.certificates.stored import replay
from hjsym.model import Model
from hjsym.syntax.tree import Claim, Node

__all__ = ["Certificate", "as_squares", "find", "replay", "save"]


def find(claim: Claim, model: Model, real: Collection[str] = ()) -> Certificate | None:
    """A certificate that the kernel has accepted, or None, which says nothing about whether `claim` is true.

    An identity needs no search. Like the kernel, this raises Outside for what the calculus lacks.
    """
    kernel = Kernel(model, real)
    if kernel.proves(claim):
        return Certificate(claim, model, tuple(real))
    if claim.relation == "=":
        return None
    from hjsym.certificates.search import evidence_for

    evidence = evidence_for(kernel.goals(claim), model, real)
    return Certificate(claim, model, tuple(real), evidence) if evidence and kernel.proves(claim, evidence) else None


def as_squares(expression: Node, model: Model, real: Collection[str] = ()) -> Node | None:
    """`expression` as a sum of squares or as minus one, checked by the kernel; None if neither is found."""
    from hjsym.certificates.search import signed_squares

    return signed_squares(expression, model, real)
