"""A combination in centred replicas: each vertex of degree two or more is x − ⟨x⟩, and each leaf is ⟨x⟩."""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count

from hjsym.calculus.limits import Outside
from hjsym.checker.coefficients import ONE, Scalar
from hjsym.checker.monomials import Factor, Form, Monomial, Term, applied, collect, fresh, mapped, scaled

_SHIFT = "~"


def centre(form: Form, relabel: Callable[[Monomial], Monomial]) -> Form:
    """Taylor's formula in the shift v of x = (x − v) + v, taken at v = ⟨x⟩, where a first moment of x − v is 0."""
    if any(factor.is_gibbs and factor.name[0] in "$&" for monomial in form for factor in monomial):
        raise Outside("a function of replicas that is no polynomial cannot be centred")
    terms: list[Term] = []
    for order in count(1):
        if not form:
            break
        terms += [(relabel(_as_leaves(old)), value) for old, value in form.items() if not _has_leaf(old)]
        form = scaled(mapped(applied(form, _shifts), relabel), Scalar.number(Fraction(1, order)))
    return {monomial: value for monomial, value in collect(terms).items() if not value.is_zero()}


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
