"""Tiny systems with any joint prior, by the deterministic quadrature that also searches for refutations."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import log, prod
from typing import Any

from hjsym import evaluator
from hjsym.errors import InputError, LimitError, shown
from hjsym.finite.averages import Estimate
from hjsym.finite.ensemble import Ensemble
from hjsym.model import Model
from hjsym.numeric.enclosure import Enclosure
from hjsym.numeric.exact import Typed, exact, nonnegative, orthant_point, significant_digits, whole
from hjsym.priors.spelling import check_total
from hjsym.support.float_errors import default_errstate

MAX_STATES = 256

FORMULAS = {
    "F": "Fbar",
    "dt": "E[|<x*y>|^2]/N^2",
    "dh1": "E[|<x>|^2]/N",
    "dh2": "E[|<y>|^2]/N",
    "dt_dt": "2*E[<(x.X)^2*(y.Y)^2> - 2*<(x.X)*(y.Y)>^2 + |<x*y>|^4]/N^3",
    "dh1_dh1": "2*E[|<x*x> - <x>*<x>|^2]/N",
    "dh1_dh2": "2*E[|<x*y> - <x>*<y>|^2]/N",
    "dh2_dh2": "2*E[|<y*y> - <y>*<y>|^2]/N",
    "overlap_x": "E<x.X>/m",
    "overlap_y": "E<y.Y>/n",
    "overlap_x_squared": "E<(x.X)^2>/m^2",
    "overlap_y_squared": "E<(y.Y)^2>/n^2",
    "mmse": "E[|X*Y - <x*y>|^2]/N^2",
}

_EXAMPLE = '{((1, 0), (1,)): "1/3", ((0, -1), (1,)): "2/3"}'


@default_errstate
class TinySystem:
    """The paper's model with any joint law of the vectors X and Y on a few states, given as {(X, Y): weight}."""

    def __init__(self, states: Mapping[Any, Typed]) -> None:
        if not isinstance(states, Mapping) or not states:
            raise InputError(f"{shown(states)} is not a law; give {{(X, Y): weight}}, as in {_EXAMPLE}")
        if len(states) > MAX_STATES:
            raise LimitError(f"this law has {len(states):,} states; quadrature takes at most {MAX_STATES}")
        weights: dict[tuple[Any, ...], Fraction] = defaultdict(Fraction)
        for state, weight in states.items():
            weights[_state(state)] += nonnegative(weight, name="weight")
        check_total(list(weights.values()), "give thirds and the like as text, such as '1/3'")
        if len(sizes := {(len(x), len(y)) for x, y in weights}) > 1:
            raise InputError(f"the states have the sizes {shown(sorted(sizes))}; give every X one length, and every Y")
        ((self.m, self.n),) = sizes
        self.states = {state: weight for state, weight in weights.items() if weight}

    def __repr__(self) -> str:
        return f"<TinySystem of {len(self.states)} states, m={self.m}, n={self.n}>"

    def value(self, expression: str, t: Typed, h: Any = None, *, digits: Typed = 6) -> float:
        """An expression such as "Fbar", "diff(Fbar, t)" or "E<(x.X)^2>", in float64. It aims at 10^-digits."""
        return evaluator.estimate(_text(expression), self._at(t, h), whole(digits, name="digits", most=15))

    def enclosure(self, expression: str, t: Typed, h: Any = None, *, digits: Typed = 10) -> Enclosure:
        """As `value`, with a proved radius. It is much slower."""
        return evaluator.enclosure(_text(expression), self._at(t, h), significant_digits(digits))

    def _at(self, t: Typed, h: Any) -> evaluator.System:
        (xs, ys), (h1, h2) = zip(*self.states, strict=True), orthant_point(h, 2)
        values = {"m": Fraction(self.m), "n": Fraction(self.n), "t": nonnegative(t, name="t"), "h1": h1, "h2": h2}
        return evaluator.System(Model.load("nonsymmetric"), tuple(self.states.values()), {"x": xs, "y": ys}, values)


def _text(expression: str) -> str:
    if not isinstance(expression, str):
        raise InputError(f'{shown(expression)} is not an expression; give text such as "Fbar", and then t and h')
    return expression


def _state(state: Any) -> tuple[tuple[Fraction, ...], ...]:
    if not (isinstance(state, tuple) and len(state) == 2 and () not in state):
        raise InputError(f"{shown(state)} is not a state; give a pair of vectors (X, Y), as in {_EXAMPLE}")
    sides = (side if isinstance(side, tuple) else (side,) for side in state)
    return tuple(tuple(exact(entry, name="entry") for entry in side) for side in sides)


def integrated(system: TinySystem, name: str, t: Fraction, h: tuple[Fraction, ...]) -> Estimate:
    """One of `FORMULAS` to as many of six decimals as the limit on work allows, with that aim as its error."""
    for digits in (6, 4, 2):
        with suppress(LimitError):
            return Estimate(system.value(FORMULAS[name], t, h, digits=digits), 10.0**-digits)
    rule = "it reaches about three directions of the noise at a moderate t and h"
    raise LimitError(f"these {len(system.states)} states are too much for quadrature: {rule}; sample instead")


def listed(ensemble: Ensemble) -> TinySystem:
    """Every state of discrete priors."""
    x, y, m, n = ensemble.x.atoms, ensemble.y.atoms, ensemble.m, ensemble.n
    if not (x and y):
        raise InputError(f"quadrature needs discrete priors, unlike {ensemble.y if x else ensemble.x}; sample instead")
    factors: list[tuple[Any, int]] = [(ensemble.pairs, n)] if ensemble.pairs else [(x, m), (y, n)]
    if m + n > MAX_STATES or sum(size * log(len(atoms)) for atoms, size in factors) > log(MAX_STATES + 0.5):
        raise LimitError(f"m={m}, n={n} has more than {MAX_STATES} states or entries for quadrature; sample instead")
    states = {}
    for chosen in product(*(atoms for atoms, size in factors for _ in range(size))):
        values, weights = zip(*chosen, strict=True)
        states[tuple(zip(*values, strict=True)) if ensemble.pairs else (values[:m], values[m:])] = prod(weights)
    return TinySystem(states)
