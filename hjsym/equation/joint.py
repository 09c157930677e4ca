"""Dependent X and Y: i.i.d. pairs of entries with finite support (Remark 2.2). Their ψ is convex, not separable."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import factorial, prod
from operator import mul
from typing import Any, Self

import numpy as np
from flint import arb, ctx

from hjsym.equation.equation import Floats
from hjsym.equation.subgradients import Equations, Sheet, Sheeted, Touch
from hjsym.errors import InputError, LimitError, Span
from hjsym.numeric.balls import ball, plus_or_minus, precision
from hjsym.numeric.exact import spell
from hjsym.numeric.intervals import ZERO, Interval
from hjsym.priors.psi.cumulants import moment_constant
from hjsym.priors.spelling import number, split, weighted
from hjsym.priors.vector.pair_integrals import FLOAT_BITS, Atom, integrals
from hjsym.priors.vector.plane_sums import PAIRS

MAX_PAIRS = 100

_EXAMPLE = "joint((1,1):1/2, (0,-1):1/2)"
_LOST_BITS = 18  # between the working precision and what the sums keep of it


@dataclass(frozen=True)
class Joint(Sheeted, Sheet):
    """`atoms` are ((x, y), weight), in increasing order."""

    atoms: tuple[Atom, ...]
    is_dear = True

    @classmethod
    def read(cls, text: str) -> Self:
        """From `joint((1,1):1/2, (0,-1):1/2)`."""
        (whole,) = split(Span(text, 0, len(text)), "")
        weights: dict[tuple[Fraction, Fraction], Fraction] = defaultdict(Fraction)
        for pair, weight in weighted(_inside(whole, "joint")):
            if len(entries := split(_inside(pair, ""))) != 2:
                raise InputError(f"expected a pair (x, y), as in {_EXAMPLE}", pair)
            weights[number(entries[0], "x"), number(entries[1], "y")] += weight
        if len(weights) > MAX_PAIRS:
            raise LimitError(f"joint(…) has {len(weights)} pairs; merge them into at most {MAX_PAIRS}")
        return cls(tuple(sorted(item for item in weights.items() if item[1])))

    def __str__(self) -> str:
        return f"joint({', '.join(f'({spell(x)},{spell(y)}):{spell(weight)}' for (x, y), weight in self.atoms)})"

    def record(self) -> dict[str, Any]:
        return {"priors": [str(self)]}

    def sheet(self) -> Sheet:
        return self

    def _moment(self, *axes: int) -> Fraction:
        return sum((weight * prod(pair[i] for i in axes) for pair, weight in self.atoms), Fraction(0))

    def moments(self, order: int) -> list[Fraction]:
        return [self._moment(*[i] * order) for i in range(2)]

    def slopes(self) -> list[arb]:
        return list(map(ball, self.moments(2)))

    def _ranges(self) -> list[arb]:
        """The squared diameter of each entry's support."""
        return [ball((max(values) - min(values)) ** 2) for values in zip(*dict(self.atoms), strict=True)]

    def _derivatives(self, h: Sequence[arb], bits: int, *, bends: bool = False) -> tuple[arb, list[arb], list[arb]]:
        """ψ, ∇ψ and with `bends` the Hessian's entries for `PAIRS`, at an exact point."""
        rho = self.slopes()
        length = sum(map(mul, self._ranges(), h), arb(0))
        if moment_constant(4) * length ** (3 - bends) < arb(2) ** -bits:
            return self._by_series(h, length)
        with precision(max(ctx.prec, bits) + 24):
            psi, mmse, halves = integrals(self.atoms, h, bits, bends=bends)
        return h[0] * rho[0] + h[1] * rho[1] + psi, [rho[i] - mmse[i] for i in range(2)], [2 * b for b in halves]

    @cached_property
    def _at_zero(self) -> dict[tuple[int, ...], Fraction]:
        """The derivatives of orders 1 to 3 at h = 0, by the axes along which they are taken."""
        means = [self._moment(i) for i in range(2)]

        def central(*axes: int) -> Fraction:
            return sum((w * prod(pair[i] - means[i] for i in axes) for pair, w in self.atoms), Fraction(0))

        found: dict[tuple[int, ...], Fraction] = {(): Fraction(0), (0,): means[0] ** 2, (1,): means[1] ** 2}
        found |= {(i, j): 2 * central(i, j) ** 2 for i, j in product(range(2), repeat=2)}
        for i, j, k in product(range(2), repeat=3):
            found[i, j, k] = 4 * central(i, j, k) ** 2 - 8 * central(i, j) * central(j, k) * central(k, i)
        return found

    def _by_series(self, h: Sequence[arb], length: arb) -> tuple[arb, list[arb], list[arb]]:
        """Taylor's formula at 0, where `length` is Σ Dᵢ²hᵢ. A fourth derivative is at most C₄ Π Dᵢ²."""
        ranges = self._ranges()

        def derivative(*axes: int) -> arb:
            left = 4 - len(axes)
            total = plus_or_minus(moment_constant(4) * prod(ranges[i] for i in axes) * length**left / factorial(left))
            for steps in (steps for n in range(left) for steps in product(range(2), repeat=n)):
                total += ball(self._at_zero[axes + steps]) * prod(h[i] for i in steps) / factorial(len(steps))
            return total

        return derivative(), [derivative(i) for i in range(2)], [derivative(i, j) for i, j in PAIRS]

    def _near(self, h: Sequence[arb]) -> tuple[arb, list[arb]]:
        """ψ and ∇ψ on balls, by 0 ≤ ∂ᵢψ ≤ ρᵢ and 0 ≤ ∂ᵢ∂ⱼψ ≤ Dᵢ²Dⱼ²/8."""
        bits = max(FLOAT_BITS, ctx.prec - _LOST_BITS)
        psi, gradient, _ = self._derivatives([max(entry.mid(), arb(0)) for entry in h], bits)
        rho, ranges = self.slopes(), self._ranges()
        drift = (ranges[0] * h[0].rad() + ranges[1] * h[1].rad()) / 8
        psi += plus_or_minus(rho[0] * h[0].rad() + rho[1] * h[1].rad())
        return psi, [gradient[i] + plus_or_minus(ranges[i] * drift) for i in range(2)]

    def ball(self, h: Sequence[arb]) -> arb:
        return self._near(h)[0]

    def at(self, x: Sequence[Interval]) -> Touch[Interval]:
        value, gradient = self._near([side.ball() for side in x])
        psi, slope = Interval.of(value), list(map(Interval.of, gradient))
        return Touch(psi, slope, slope, psi)

    def over(self, x: Sequence[Interval]) -> Equations[Interval]:
        """∇ψ is nondecreasing. Along axis k, log ∂ᵢ²ψ has slope −Dₖ² to 2Dₖ²; |∂ₖ∂₁∂₂ψ| ≤ 2Dₖ²√(∂₁²ψ ∂₂²ψ)."""
        bits = FLOAT_BITS if ctx.prec < 100 else ctx.prec // 2  # Newton's step needs few of them
        rho, ranges = self.slopes(), self._ranges()
        corners = [side.low for side in x], [side.high for side in x]
        (_, least, first), (_, most, last) = (self._derivatives(corner, bits, bends=True) for corner in corners)
        length = ranges[0] * x[0].width + ranges[1] * x[1].width
        diagonal = []
        for i, k in enumerate((0, 2)):
            high = (first[k].upper() * (2 * length).exp()).min(last[k].upper() * length.exp())
            crude = ranges[i] * (rho[i] - least[i]) / 2  # ∂ᵢ²ψ ≤ Dᵢ² mmseᵢ/2
            low = (first[k].lower() * (-length).exp()).max(last[k].lower() * (-2 * length).exp())
            diagonal.append(Interval(low, min(high.upper(), crude.upper()) if length < 100 else crude).positive_part())
        largest = (diagonal[0].high * diagonal[1].high).sqrt()
        moved = Interval.of(first[1] + plus_or_minus(2 * length * largest))
        mixed = moved.meet(Interval(arb(0), largest)) or ZERO
        slopes = [Interval(least[i], most[i]) for i in range(2)]
        return Equations(slopes, [[diagonal[0], mixed], [mixed, diagonal[1]]])

    def expand(self, x: Sequence[Floats]) -> tuple[Touch[Floats], list[list[Floats]]]:
        with precision(64):
            points = np.reshape(x, (2, -1)).T.tolist()
            results = (self._derivatives(list(map(arb, point)), FLOAT_BITS, bends=True) for point in points)
            rows = [list(map(float, (psi, *gradient, *bends))) for psi, gradient, bends in results]
        psi, *slope, across, mixed, down = np.reshape(np.transpose(rows), (6, *np.shape(x[0])))
        return Touch(psi, slope, slope, psi), [[across, mixed], [mixed, down]]

    def floats(self, h: Sequence[Floats]) -> tuple[Floats, list[Floats]]:
        touch, _ = self.expand(h)
        return touch.psi, touch.slope


def _inside(span: Span, name: str) -> Span:
    """What stands between the brackets of `name(…)`."""
    call = re.compile(rf"{name}\s*[(（](.*)[)）]", re.IGNORECASE | re.DOTALL).fullmatch(span.text, span.start, span.end)
    if not call:
        raise InputError(f"expected {name}(…) here, as in {_EXAMPLE}", span)
    return span._replace(start=call.start(1), end=call.end(1))
