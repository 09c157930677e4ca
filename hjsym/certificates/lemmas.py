"""Expressions that the checker knows to be nonnegative though they are no squares, where a goal may need them."""

from collections.abc import Iterator, Sequence
from itertools import count, islice, permutations

from hjsym.calculus.rewriter.expand import squared
from hjsym.certificates.algebra import Algebra, combined, scalar_of
from hjsym.checker.coefficients import ONE
from hjsym.checker.monomials import LOG_Z, Form, Monomial
from hjsym.model.model import Model
from hjsym.model.shapes import index_dimensions, shape
from hjsym.syntax import tree
from hjsym.syntax.tree import Node, product
from hjsym.syntax.words import KEYWORDS

_MAX_RATIOS = 3


def suggested(algebra: Algebra, gap: Node, monomials: Sequence[Monomial]) -> Iterator[Node]:
    if any(len(monomial) == 1 and monomial[0].name == LOG_Z for monomial in monomials):
        yield from _energy_bounds(algebra.model)
    for norm in dict.fromkeys(part for part in tree.walk(gap) if isinstance(part, tree.Norm)):
        yield from _outer_determinants(algebra, norm.body)


def _energy_bounds(model: Model) -> list[Node]:
    """0 ≤ E log Z ≤ Σ snr E⟨|φ|²⟩/2, for a model of channels."""
    half = tree.Inverse(tree.Mul((tree.number(2), model.scale)))
    moments = ((row.snr, tree.Mean(tree.Bracket(squared(tree.Norm(row.observes))))) for row in model.channels)
    ceiling = [tree.Mul((*pair, half)) for pair in moments]
    return [tree.Name("Fbar"), tree.Add((*ceiling, tree.Neg(tree.Name("Fbar"))))] if model.is_channels else []


def on_sizes(algebra: Algebra, target: Form) -> list[Node]:
    """q − 1 for each product q of dimensions that is the ratio of two coefficients of `target`."""
    counts = algebra.domain.counts
    parts = {tuple(pair for pair in powers if pair[0] in counts) for c in target.values() for powers, _ in c.terms}
    ratios = sorted({combined((first, 1), (second, -1)) for first, second in permutations(parts, 2)})
    gaps = (scalar_of(ratio) - ONE for ratio in ratios)
    return [algebra.scalar_tree(gap) for gap in gaps if algebra.domain.sign(gap)][:_MAX_RATIOS]


def _outer_determinants(algebra: Algebra, tensor: Node) -> Iterator[Node]:
    """E|a|² E|b|² − |E a⊗b|², if `tensor` is E a⊗b, as Cauchy–Schwarz for each pair of entries."""
    core = tensor
    while isinstance(core, tree.Bracket | tree.Mean):
        core = core.body
    if core is tensor or not isinstance(core, tree.Mul):
        return

    def average(body: Node, stack: Node = tensor) -> Node:
        return body if stack is core else tree.map_children(stack, lambda inner: average(body, inner))

    model, real = algebra.model, algebra.real
    taken = {*model.roles, *real, *KEYWORDS, *index_dimensions(tensor, model, real)}
    for cut in range(1, len(core.factors)):
        letters = (name for lap in count() for letter in "ijkl" if (name := f"{letter}{lap or ''}") not in taken)
        halves = product(core.factors[:cut]), product(core.factors[cut:])
        names = [tuple(islice(letters, len(shape(half, model, real, free_indices=True)))) for half in halves]
        if any(names):
            a, b = (tree.Component(half, own) if own else half for half, own in zip(halves, names, strict=True))
            moments = tree.Mul((average(squared(a)), average(squared(b))))
            yield tree.Sum(tree.Add((moments, tree.Neg(squared(average(tree.Mul((a, b))))))), names[0] + names[1])
