"""Bounds on an average of absolute values: |E A| ≤ E|A| ≤ √E|A|², and E|A||B| ≤ √E|A|² √E|B|², for any averages E."""

from typing import NamedTuple

from hjsym.calculus.prover.outer_arithmetic import factors_of, signed, signed_terms, under_averages, whole_exponent
from hjsym.calculus.prover.steps import Steps, peeled
from hjsym.calculus.rewriter.expand import squared
from hjsym.checker.grammar import Formula, minus, number, respelt, square
from hjsym.checker.inference import entry_of
from hjsym.syntax import tree
from hjsym.syntax.tree import Node


class Replacement(NamedTuple):
    """`node` is what stands in place of an expression, and `excess` the visibly nonnegative distance between them."""

    node: Node
    excess: Formula


def bounded(steps: Steps, gap: Node) -> Replacement | None:
    """A lower bound on `gap` with no absolute value directly under an average; None if it has none to begin with."""
    terms, excess = [], []
    for positive, term in signed_terms(gap):
        factors = factors_of(term)
        if any(map(_is_mean_modulus, factors)) and all(
            steps.visible(steps.lower(f)) == steps.lower(f) for f in factors
        ):
            for place, factor in enumerate(factors):
                if _is_mean_modulus(factor) and _is_opaque(steps, factor):
                    bound = _bound(steps, factor, below=positive)
                    others = [steps.lower(other) for other in (*factors[:place], *factors[place + 1 :])]
                    excess.append(("mul", *others, bound.excess))
                    factors[place] = bound.node
            term = tree.product([part for factor in factors for part in factors_of(factor)])
        terms.append(signed(positive, term))
    return Replacement(tree.total(terms), ("add", *excess)) if excess else None


def _unsquared(node: Node) -> Node:
    return node.base if isinstance(node, tree.Pow) and whole_exponent(node) == 2 else node


def _is_mean_modulus(node: Node) -> bool:
    """Whether it is an average of one or two norms, or the square of that."""
    core, _ = under_averages(_unsquared(node))
    norms = factors_of(core)
    return core is not _unsquared(node) and len(norms) <= 2 and all(isinstance(norm, tree.Norm) for norm in norms)


def _is_opaque(steps: Steps, node: Node) -> bool:
    """A fixed norm is a coefficient, and needs no bound."""
    form = steps.rewriter.settled(steps.lower(node))
    return any(factor.name[0] in "$#?" for monomial in form for factor in monomial)


def _bound(steps: Steps, factor: Node, below: bool) -> Replacement:
    mean = _unsquared(factor)
    core, average = under_averages(mean)
    norms = [norm for norm in factors_of(core) if isinstance(norm, tree.Norm)]
    stack, own = peeled(steps.lower(mean))[0], steps.lower(mean)
    if below:
        least = tree.Norm(average(tree.product([part for norm in norms for part in factors_of(norm.body)])))
        apart = [_with_own_indices(steps.lower(norm), f"j{place}") for place, norm in enumerate(norms)]
        excess = steps.take(("equals", minus(own, steps.lower(least)), steps.take(("jensen", stack, *apart))))
        is_plain = factor is mean
        return (
            Replacement(least, excess)
            if is_plain
            else Replacement(squared(least), ("mul", excess, ("add", own, steps.lower(least))))
        )
    first, second, *_ = [*map(steps.lower, norms), number(1)]
    determinant = steps.take(("cauchy-schwarz", stack, first, second))
    squares = [average(squared(norm)) for norm in norms]
    if factor is not mean:
        return Replacement(tree.product(squares), determinant)
    most = tree.product([tree.Call("sqrt", (each,)) for each in squares])
    steps.take(("equals", minus(square(steps.lower(most)), square(own)), determinant))
    return Replacement(most, steps.take(("squares", steps.lower(most), own)))


def _with_own_indices(norm: Formula, prefix: str) -> Formula:
    """Two norms that are multiplied as tensors must not share the names of their indices."""
    own, _ = entry_of(norm)
    return respelt(norm, ("index",), lambda index: f"k0{prefix}{index}" if index in own else index)
