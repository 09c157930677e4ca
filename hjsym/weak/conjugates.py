"""The Fenchel transform on the orthant (4.19), u*(z) = sup_{y ≥ 0} {y·z − u(y)}, and Lemma 4.5."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from operator import sub
from typing import Any, NamedTuple

import numpy as np

from hjsym.equation.custom.arithmetics import Affine
from hjsym.equation.hamiltonian import MAX_DIMENSION
from hjsym.equation.read_hamiltonian import axes_used, variables
from hjsym.errors import InputError, shown
from hjsym.numeric.exact import Typed, exact, nonnegative, orthant_point, spell, whole
from hjsym.strategies.equations import linear_text
from hjsym.support.float_errors import default_errstate
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_expression
from hjsym.weak.data import read_size
from hjsym.weak.hunt import switches
from hjsym.weak.polyhedra import Cell, NotPiecewiseLinear, PolyhedralCone, Ray, cells, dot
from hjsym.weak.typed_formula import TypedFormula


@dataclass(frozen=True)
class Polyhedral:
    """The largest of `planes` where no one of `walls` is positive, and +∞ elsewhere. Each is (slopes…, constant)."""

    dimension: int
    planes: tuple[Affine, ...]
    walls: tuple[Affine, ...] = ()

    def __call__(self, *point: Typed) -> Fraction | float:
        """The exact value at a point of the orthant, or `math.inf`."""
        x = (*orthant_point(point, self.dimension, name="z"), 1)
        if any(dot(wall, x) > 0 for wall in self.walls):
            return inf
        return max((dot(plane, x) for plane in self.planes), default=-inf)

    def __str__(self) -> str:
        if not self.planes:
            return "-inf"
        needed = self._needed()
        planes = ", ".join(map(_written, needed))
        walls = [f"{_written((*wall[:-1], Fraction(0)))} <= {spell(-wall[-1])}" for wall in self.walls]
        return (planes if len(needed) == 1 else f"max({planes})") + " where " * bool(walls) + " and ".join(walls)

    def _needed(self) -> list[Affine]:
        """The planes without those that never exceed all the others."""
        cone, kept = PolyhedralCone.orthant(self.dimension + 1), list(self.planes)
        for wall in self.walls:
            cone = cone.cut([-entry for entry in wall])
        for plane in self.planes:
            if cone.where_largest(plane, kept) is None:
                kept.remove(plane)
        return kept

    def _graph(self) -> list[tuple[Ray, Fraction]]:
        """The corners and infinite edges of the epigraph, with the height of each."""
        if not self.planes:
            raise InputError("this function is −∞, and its transform is +∞ everywhere; start from another one")
        floor, size = self.planes[0], self.dimension + 1
        cone = PolyhedralCone.orthant(size + 1)  # its last coordinate is the height above `floor`
        for wall in self.walls:
            cone = cone.cut([*(-entry for entry in wall), Fraction(0)])
        for plane in self.planes[1:]:
            cone = cone.cut([*map(sub, floor, plane), Fraction(1)])
        return [(ray[:-1], dot(floor, ray) + ray[-1]) for ray in cone.rays if any(ray[:-1])]


def _written(plane: Affine) -> str:
    return linear_text(zip(plane, [*(f"h{axis}" for axis in range(1, len(plane))), ""], strict=True))


def _transform(dimension: int, graph: Iterable[tuple[Ray, Fraction]]) -> Polyhedral:
    """A corner (y, u) gives the plane y·z − u, and an infinite edge gives a wall."""
    planes: set[Affine] = set()
    walls: set[Affine] = set()
    for (*y, w), height in graph:
        scale = Fraction(w or max(y))
        (planes if w else walls).add((*(entry / scale for entry in y), -height / scale))
    # The transform of a function that is +∞ everywhere has no plane, and is −∞ everywhere.
    return Polyhedral(dimension, tuple(sorted(planes)), tuple(sorted(walls, reverse=True)) if planes else ())


@default_errstate
def fenchel(
    u: str | Polyhedral | Mapping[Any, Typed], *, dimension: int | None = None, box: Typed | None = None
) -> Callable[..., Any]:
    """u* as a function of z₁, z₂, …. It is a `Polyhedral`, with exact values, unless `box` is given.

    `u` is a piecewise-linear formula in h1, h2, …, convex or not; an earlier transform; or a mapping of points to
    values, with +∞ elsewhere. With `box`, any formula will do: y is kept to [0, box] and searched in float64.
    """
    if isinstance(u, Polyhedral):
        return _transform(u.dimension, u._graph())
    if isinstance(u, Mapping):
        return _of_table(u)
    node, size = _read(u, dimension)
    if box is not None:
        return _searched(TypedFormula(u, variables("h", size), "u"), read_size(box, "box"))
    try:
        return _of_cells(size, _cells(node, size))
    except NotPiecewiseLinear as error:
        raise InputError(f"{error.message}; give box=M for a float64 search over [0, M]", error.span) from None


def _read(u: str, dimension: int | None) -> tuple[tree.Node, int]:
    node = parse_expression(u)
    used = max(1, axes_used(node, "h"))
    size = used if dimension is None else whole(dimension, name="dimension", least=used, most=MAX_DIMENSION)
    TypedFormula(u, variables("h", size), "u")  # refuses unknown names
    return _with_first_axis(node), size


def _with_first_axis(node: tree.Node) -> tree.Node:
    return tree.Name("h1", span=node.span) if node == tree.Name("h") else tree.map_children(node, _with_first_axis)


def _cells(node: tree.Node, size: int) -> list[Cell]:
    return cells(node, [f"h{axis + 1}" for axis in range(size)], PolyhedralCone.orthant(size + 1))


def _of_cells(size: int, parts: list[Cell]) -> Polyhedral:
    return _transform(size, ((ray, dot(piece, ray)) for cone, piece in parts for ray in cone.rays))


def _of_table(u: Mapping[Any, Typed]) -> Polyhedral:
    points = [point if isinstance(point, tuple) else (point,) for point in u]
    if not points or len(set(map(len, points))) > 1:
        raise InputError(f"u={shown(u)} is no function; give one or more points, all of one dimension")
    rows = zip(points, u.values(), strict=True)
    planes = {(*(nonnegative(y, name="y") for y in point), -exact(value, name="u")) for point, value in rows}
    return Polyhedral(len(points[0]), tuple(sorted(planes)))


def _searched(u: TypedFormula, box: float) -> Callable[..., float]:
    """The best point of a grid, then of ever finer grids around it. Up to rounding this is a lower bound."""

    def lattice(nodes: int) -> Any:
        count = max(3, int(nodes ** (1 / u.dimension))) | 1
        return np.indices([count] * u.dimension).reshape(u.dimension, -1) / (count - 1)

    coarse, fine = box * lattice(50_000), lattice(300) - 0.5
    with np.errstate(all="ignore"):
        u.require_finite(coarse)
        # A well that is narrower than the grid lies where the formula switches or peaks.
        starts = np.hstack([coarse, switches(u, u.dimension, box, np.random.default_rng(0))])

    def transform(*point: Typed) -> float:
        z, y, width = np.array(orthant_point(point, u.dimension, name="z"), dtype=float), starts, 4 * coarse[-1, 1]
        with np.errstate(all="ignore"):
            for _ in range(120):
                gains = z @ y - u.floats(y).value
                y, width = (y[:, [np.nanargmax(gains)]] + width * fine).clip(0, box), 0.75 * width
        return float(np.nanmax(gains))

    return transform


class Biconjugation(NamedTuple):
    """By Lemma 4.5, `is_fixed` (u** = u) exactly if u is `convex` and `nondecreasing`. Else u** < u at `witness`."""

    convex: bool
    nondecreasing: bool
    is_fixed: bool
    witness: tuple[Fraction, ...] | None
    biconjugate: Polyhedral


@default_errstate
def fenchel_moreau(u: str, *, dimension: int | None = None) -> Biconjugation:
    """Decide each side of Lemma 4.5 for a piecewise-linear formula, exactly and without using the lemma."""
    node, size = _read(u, dimension)
    parts = _cells(node, size)
    graph = {ray: dot(piece, ray) for cone, piece in parts for ray in cone.rays}
    pieces = {piece for _, piece in parts}
    convex = all(dot(piece, ray) <= height for piece in pieces for ray, height in graph.items())
    nondecreasing = all(min(piece[:-1]) >= 0 for piece in pieces)
    twice = _transform(size, _of_cells(size, parts)._graph())
    # On a cell u − u** is concave and not negative, so it vanishes throughout if it does at one inner point.
    inner = (([sum(column) for column in zip(*cone.rays, strict=True)], piece) for cone, piece in parts)
    points = (([Fraction(entry, total[-1]) for entry in total], piece) for total, piece in inner)
    witness = next((tuple(x[:-1]) for x, piece in points if twice(*x[:-1]) != dot(piece, x)), None)
    return Biconjugation(convex, nondecreasing, witness is None, witness, twice)
