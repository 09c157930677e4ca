"""A combination in centred replicas: each vertex of degree two or more is x − ⟨x⟩, and each leaf is ⟨x⟩."""

import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import count

from hjsym.calculus.rewriter.rules import Rules, applied
from hjsym.calculus.rewriter.scalars import ONE, Scalar
from hjsym.calculus.rewriter.terms import Factor, Form, Monomial, Term, collect, fresh, mapped, scaled

_SHIFT = "~"
_OVERLAP = re.compile(r"('*)\.\w+('*)(?:\)\^(\d+))?")


def centre(form: Form, rules: Rules) -> Form:
    """Taylor's formula in the shift v of x = (x − v) + v, taken at v = ⟨x⟩, where a first moment of x − v is 0."""
    terms: list[Term] = []
    for order in count(1):
        if not form:
            break
        terms += [(rules.relabel(_as_leaves(old)), value) for old, value in form.items() if not _has_leaf(old)]
        form = scaled(mapped(applied(form, _shifts), rules.relabel), Scalar.number(Fraction(1, order)))
    return {monomial: value for monomial, value in collect(terms).items() if not value.is_zero()}


def survives_centring(text: str) -> bool:
    """Whether a mean of products of overlaps, as `overlaps` spells it, is a lone overlap or has no leaf."""
    for bracket in text.split("<")[1:]:
        degrees: Counter[str] = Counter()
        for first, second, exponent in _OVERLAP.findall(bracket):
            degrees.update([first, second] * int(exponent or 1))
        if 1 in degrees.values():
            return "*" not in text and "^" not in text
    return True


def _shifts(monomial: Monomial) -> Iterator[Term]:
    for place, factor in enumerate(monomial):
        if factor.is_gibbs:
            shift = Factor(factor.name + _SHIFT, factor.world, 0, factor.indices)
            yield (*monomial[:place], shift, *monomial[place + 1 :]), ONE


def _has_leaf(monomial: Monomial) -> bool:
    return 1 in Counter(factor.replica for factor in monomial if factor.is_gibbs).values()


def _as_leaves(monomial: Monomial) -> Monomial:
    return tuple(
        Factor(f.name[:-1], f.world, replica, f.indices) if f.name.endswith(_SHIFT) else f
        for replica, f in enumerate(monomial, fresh(monomial))
    )
