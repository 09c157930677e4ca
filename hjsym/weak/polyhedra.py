"""Exact polyhedral cones inside the orthant, and the cells on which a piecewise-linear formula is affine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from math import gcd, lcm
from operator import mul, sub
from typing import Any, Self, TypeAlias

from hjsym.equation.custom.arithmetics import Affine, affine_pieces
from hjsym.errors import InputError, LimitError
from hjsym.syntax import tree
from hjsym.syntax.scalars import rational

MAX_CELLS = 2_000
MAX_CORNERS = 5_000

Ray: TypeAlias = tuple[int, ...]


class NotPiecewiseLinear(InputError):
    pass


def dot(a: Iterable[Any], b: Iterable[Any]) -> Any:
    return sum(map(mul, a, b))


@dataclass(frozen=True)
class PolyhedralCone:
    """Its extreme rays, each with a bit for every one of the `walls` that it lies in (the double description).

    With a last coordinate w, a ray with w > 0 is the corner ray/w of a polyhedron, and one with w = 0 is an edge
    that runs to infinity.
    """

    rays: dict[Ray, int]
    walls: int

    @classmethod
    def orthant(cls, size: int) -> Self:
        return cls({tuple(int(i == j) for j in range(size)): 2**size - 1 - 2**i for i in range(size)}, size)

    def cut(self, normal: Sequence[Fraction]) -> "PolyhedralCone":
        """The part where normal · x ≥ 0."""
        scale = lcm(*(entry.denominator for entry in normal))
        whole = [int(entry * scale) for entry in normal]
        heights = {ray: dot(whole, ray) for ray in self.rays}
        below = [ray for ray, height in heights.items() if height < 0]
        if not below:
            return self
        wall = 1 << self.walls
        rays = {ray: bits | wall * (not heights[ray]) for ray, bits in self.rays.items() if heights[ray] >= 0}
        for high in [ray for ray in rays if heights[ray]]:
            for low in below:
                shared = self.rays[high] & self.rays[low]
                # Two rays span a face exactly if no third lies in all the walls that they share.
                if shared.bit_count() >= len(low) - 2 and sum(shared & b == shared for b in self.rays.values()) == 2:
                    crossing = [heights[high] * a - heights[low] * b for a, b in zip(low, high, strict=True)]
                    divisor = gcd(*crossing)
                    rays[tuple(entry // divisor for entry in crossing)] = shared | wall
        if len(rays) > MAX_CORNERS:
            raise LimitError(f"the function's graph has more than {MAX_CORNERS} corners; use fewer pieces")
        return PolyhedralCone(rays, self.walls + 1)

    def where_largest(self, piece: Affine, rivals: Iterable[Affine]) -> "PolyhedralCone | None":
        """The part where `piece` is at least each of its `rivals`, or None if that has no interior."""
        cone = self
        for rival in rivals:
            if rival != piece:
                lead = list(map(sub, piece, rival))
                if all(dot(lead, ray) <= 0 for ray in cone.rays):
                    return None
                cone = cone.cut(lead)
        return cone


Cell: TypeAlias = tuple[PolyhedralCone, Affine]


def cells(node: tree.Node, names: Sequence[str], cone: PolyhedralCone) -> list[Cell]:
    """Split `cone` into parts with interior, each with the affine function that the formula is on it."""
    if (pieces := affine_pieces(node, names)) is not None:
        return _upper_envelope(cone, pieces)
    match node:
        case tree.Neg(body):
            return _scaled(cells(body, names, cone), Fraction(-1))
        case tree.Add(terms):
            return [(part, _total(pieces)) for part, pieces in _refined(terms, names, cone)]
        case tree.Mul(factors):
            varying = [factor for factor in factors if rational(factor) is None]
            scale = rational(tree.Mul((tree.Number(Fraction(1)), *(each for each in factors if each not in varying))))
            if len(varying) == 1 and scale is not None:
                return _scaled(cells(varying[0], names, cone), scale)
        case tree.Norm(body):
            return cells(tree.Call("max", (body, tree.Neg(body))), names, cone)
        case tree.Call("min", arguments):
            return _scaled(cells(tree.Call("max", tuple(map(tree.Neg, arguments))), names, cone), Fraction(-1))
        case tree.Call("max", arguments):
            return _limited(
                c for part, pieces in _refined(arguments, names, cone) for c in _upper_envelope(part, pieces)
            )
    raise NotPiecewiseLinear("this is not piecewise linear with rational coefficients", node.span)


def _upper_envelope(cone: PolyhedralCone, pieces: Iterable[Affine]) -> list[Cell]:
    distinct = sorted(set(pieces))
    return _limited((part, piece) for piece in distinct if (part := cone.where_largest(piece, distinct)))


def _refined(
    nodes: Sequence[tree.Node], names: Sequence[str], cone: PolyhedralCone
) -> list[tuple[PolyhedralCone, list[Affine]]]:
    """The parts of `cone` on which all of `nodes` are affine."""
    parts: list[tuple[PolyhedralCone, list[Affine]]] = [(cone, [])]
    for node in nodes:
        parts = _limited((cell, [*known, piece]) for part, known in parts for cell, piece in cells(node, names, part))
    return parts


def _total(pieces: Sequence[Affine]) -> Affine:
    return tuple(sum(column, Fraction(0)) for column in zip(*pieces, strict=True))


def _scaled(parts: list[Cell], factor: Fraction) -> list[Cell]:
    return [(part, tuple(factor * entry for entry in piece)) for part, piece in parts]


def _limited(parts: Iterable[Any]) -> list[Any]:
    kept = list(islice(parts, MAX_CELLS + 1))
    if len(kept) > MAX_CELLS:
        raise LimitError(f"the function has more than {MAX_CELLS} linear pieces; use fewer")
    return kept
