"""A law whose numbers are irrational or hold symbols, and the rational laws that stand in for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from flint import arb

from hjsym.errors import LimitError
from hjsym.numeric.balls import ball, precision
from hjsym.numeric.exact import spell
from hjsym.numeric.reals import Real, is_negative, is_rational, near, real_ball, simplest, symbols_in, tight_ball
from hjsym.priors.law import ONE, ZERO, Law, Piece

MAX_PIECES = 200

_BOUND_BITS = 64
_ATTEMPTS = 6


class StandIn(NamedTuple):
    """A rational law for another: the true ψ(h) and ψ′(h) are within 1 ± `error` times those of h ↦ ψ_law(square·h)."""

    law: Law
    square: Fraction = ONE
    error: Fraction = ZERO


@dataclass(frozen=True)
class ExactLaw:
    """The law of `factor`·X, where X has the law `base`, or is the mixture of those pieces."""

    base: Law | tuple[Piece, ...]
    factor: Real = ONE

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        return _mapped(self.base.pieces, self.factor, ZERO) if isinstance(self.base, Law) else self.base

    @cached_property
    def symbols(self) -> list[str]:
        return symbols_in(self.factor, *(() if isinstance(self.base, Law) else sum(self.base, ())))

    @cached_property
    def square(self) -> Fraction | None:
        """c² if this is a rational law scaled by a c whose square is rational. Then ψ(h) is that law's ψ(c²h)."""
        square = simplest(self.factor**2)
        return square if isinstance(self.base, Law) and is_rational(square) else None

    def moment(self, order: int) -> Real:
        if order not in self._moments:
            self._moments[order] = self._moment(order)
        return self._moments[order]

    @cached_property
    def _moments(self) -> dict[int, Real]:
        return {}

    def _moment(self, order: int) -> Real:
        if isinstance(self.base, Law):
            return simplest(self.factor**order * self.base.moment(order))
        return simplest(sum((piece.weight * piece.moment(order) for piece in self.pieces), ZERO))

    @cached_property
    def variance(self) -> Real:
        return simplest(self.moment(2) - self.moment(1) ** 2)

    def near(self, bits: int) -> Law:
        """A rational law whose numbers are within 2^−bits of these, relative to each. A mean of 0 stays 0."""
        if isinstance(self.base, Law):
            return self.base.mapped(near(self.factor, bits + 2), ZERO)
        pieces = [Piece(*(near(number, bits) for number in piece)) for piece in self.pieces]
        total = sum(piece.weight for piece in pieces)
        law = Law.of(piece._replace(weight=piece.weight / total) for piece in pieces)
        return law if self.moment(1) else law.centred

    def stand_in(self, reach: Fraction, bits: int) -> StandIn:
        """One whose error is 0 if there is a `square`, and otherwise 2^−bits for h from 0 to `reach`."""
        if self.square:
            return self._rescaled
        delta, digits = Fraction(1, 2**bits), (4 if self.moment(1) else 8) * (bits + 16)
        for _ in range(_ATTEMPTS):
            law = self.near(digits)
            with precision(digits + _BOUND_BITS):
                if self._slope_error(law, digits, ball(reach)) < ball(delta):
                    return StandIn(law, error=delta)
            digits *= 2
        raise LimitError("this prior's irrational numbers lie too close together or to 0; round them")

    @cached_property
    def _rescaled(self) -> StandIn:
        """Its law is very nearly this one, so that a family of priors keeps its units from one value to the next."""
        assert isinstance(self.base, Law) and self.square
        factor = near(self.factor, _BOUND_BITS)
        return StandIn(self.base.mapped(factor, ZERO), self.square / factor**2)

    def _slope_error(self, law: Law, bits: int, reach: arb) -> arb:
        """Bound |ψ′/ψ̃′ − 1|, where `law` is `near(bits)` and has ψ̃. docs/bounds-reals.md proves each line."""
        true = {order: real_ball(self.moment(order)) for order in (2, 4, 6)}
        most = {order: true[order].max(ball(law.moment(order))) for order in true}
        size = sum((tight_ball(simplest(piece.moment(2)), _BOUND_BITS) for piece in self.pieces), arb(0))
        distance = 8 * (size * arb(2) ** -bits).sqrt()
        information = (2 * (reach + 1)).sqrt() * distance
        step, second = information.sqrt().min(arb(1)).mid(), ball(law.moment(2))
        absolute = abs(true[2] - second) + 2 * information / step + most[4] * step
        if self.moment(1):
            return absolute / ball(law.moment(1) ** 2)
        edge = absolute.sqrt().mid()
        before_edge = (2 * abs(true[2] * true[2] - second * second) + 256 * most[6] * edge) * edge
        return before_edge.max(absolute) * (1 + 2 * second * edge) / (2 * second * second * edge)

    def __str__(self) -> str:
        if isinstance(self.base, Law):
            return f"scale({self.base}, {spell(self.factor)})"
        return str(Law(self.pieces))


def law_of(pieces: Iterable[Piece]) -> Law | ExactLaw:
    """The plainest form of a mixture: a rational law, a multiple of one, or else its pieces."""
    listed = list(pieces)
    if all(is_rational(*piece) for piece in listed):
        return Law.of(listed)
    if len(listed) > MAX_PIECES:
        raise LimitError(f"a prior with irrational numbers or symbols has at most {MAX_PIECES} pieces; round them")
    listed = [piece for piece in (Piece(*map(simplest, piece)) for piece in listed) if piece.weight]
    lengths = (each for piece in listed for each in (piece.centre, piece.radius) if not is_rational(each))
    factor = -length if is_negative(length := next(lengths, ONE)) else length
    base = _mapped(listed, 1 / factor, ZERO)
    if not all(is_rational(*piece) for piece in base):
        return ExactLaw(tuple(listed))
    return Law.of(base) if is_rational(factor) else ExactLaw(Law.of(base), factor)


def affine_image(law: Law | ExactLaw, factor: Real, offset: Real) -> Law | ExactLaw:
    """The law of factor·X + offset."""
    if isinstance(law, ExactLaw) and isinstance(law.base, Law):
        return affine_image(law.base, simplest(factor * law.factor), offset)
    if isinstance(law, Law) and is_rational(factor, offset):
        return law.mapped(factor, offset)
    if isinstance(law, Law) and not offset and any(piece.centre or piece.radius for piece in law.pieces):
        return ExactLaw(law, factor)
    return law_of(_mapped(law.pieces, factor, offset))


def _mapped(pieces: Iterable[Piece], factor: Real, offset: Real) -> tuple[Piece, ...]:
    size = -factor if is_negative(factor) else factor
    images = ((factor * c + offset, factor**2 * v, size * r, w) for c, v, r, w in pieces)
    return tuple(Piece(*map(simplest, image)) for image in images)
