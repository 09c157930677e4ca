"""O(...): with bounded entries, a monomial is at most a constant times the number of terms in its sums."""

from collections import Counter
from fractions import Fraction

from .coefficients import HALF, ONE, Atom, Rational, Scalar
from .grammar import Formula, symbols
from .measure import GibbsMeasure
from .monomials import UNIT, Form, Monomial, collect


def is_within(measure: GibbsMeasure, formula: Formula, bound: Formula) -> bool:
    """Whether |formula| is at most `bound` times a constant that depends on no size."""
    return terms_within(measure, formula, bound) == measure.settled(formula)


def terms_within(measure: GibbsMeasure, formula: Formula, bound: Formula) -> Form:
    """The terms of `formula` of which that is so."""
    growing = measure.sizes | symbols(bound)
    inverse = measure.domain.power(measure.scalar(bound), -1)
    measure.domain.require(measure.domain.sign(inverse) == "positive", "the bound of its remainder may not be positive")

    def is_bounded(atom: Atom, exponent: Rational) -> bool:
        falls = atom in measure.domain.counts and exponent < 0
        return falls or growing.isdisjoint(Scalar(((((atom, 1),), 1),)).symbols())

    def is_small(monomial: Monomial, coefficient: Scalar) -> bool:
        size = size_of(measure, monomial)
        ratio = None if size is None else coefficient * size * inverse
        return ratio is not None and all(is_bounded(*power) for powers, _ in ratio.terms for power in powers)

    terms = (
        (monomial, Scalar((term,))) for monomial, value in measure.settled(formula).items() for term in value.terms
    )
    return collect(term for term in terms if is_small(*term))


def size_of(measure: GibbsMeasure, monomial: Monomial) -> Scalar | None:
    """A bound on `monomial` but for a constant; None if it holds something that is not bounded.

    Let k vectors with |x|^2 = O(N) meet in one index. Its sum is O(N^(k/2)) if k >= 2 or a probe fixes it, and else
    O(N). That bounds the whole, as each vector has one index and every other factor is O(1).
    """
    ranges: dict[int, str] = {}
    vectors: Counter[int] = Counter()
    for factor in monomial:
        shape, bound = measure.model.signals.get(factor.name, ()), measure.model.bounded.get(factor.name)
        if factor.name[0] in "@<":
            ranges.update(dict.fromkeys(factor.indices, factor.dimension))
        elif shape and (bound == "entries" or (bound == "norm" and len(shape) == 1)):
            ranges.update(zip(factor.indices, shape, strict=True))
            vectors[factor.indices[0]] += bound == "norm"
        elif factor.name[0] != "!":
            return None
    probed = {UNIT, *(factor.indices[0] for factor in monomial if factor.is_probe)}
    size = ONE
    for index, dimension in ranges.items():
        exponent = max(vectors[index] * HALF, Fraction(index not in probed))
        size *= measure.domain.power(measure.dimensions[dimension], exponent)
    return size
