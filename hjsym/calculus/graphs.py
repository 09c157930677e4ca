"""The canonical labelling and the automorphisms of a small graph, by refinement and search."""

from collections.abc import Sequence
from math import factorial
from typing import NamedTuple, TypeAlias

Arc: TypeAlias = tuple[int, int, int]
"""A tail, a head and a label. An undirected edge is two arcs."""
Code: TypeAlias = tuple[int, ...]


class Labelling(NamedTuple):
    """Isomorphic graphs, and only they, have the same `code`. Vertex v goes to `positions[v]`."""

    code: Code
    positions: list[int]
    symmetries: int
    generators: list[list[int]]


class _Subtree(NamedTuple):
    best: Code
    count: int  # type: ignore[assignment]
    leaves: dict[Code, list[int]]


def label(colours: Sequence[int], arcs: Sequence[Arc]) -> Labelling:
    """The code omits the vertices' colours, which come in increasing order in `positions`."""
    search = _Refinement(len(colours), arcs)
    best, count, leaves = search.explore(_ranks(colours))
    return Labelling(best, leaves[best], count, search.generators)


def _ranks(keys: Sequence[object]) -> list[int]:
    """For each key, how many are smaller: the position at which its cell starts."""
    ordered = sorted(keys)  # type: ignore[type-var]
    return list(map(ordered.index, keys))


class _Refinement:
    def __init__(self, size: int, arcs: Sequence[Arc]) -> None:
        self.size, self.arcs = size, arcs
        self.around: list[list[tuple[int, int]]] = [[] for _ in range(size)]
        for tail, head, kind in arcs:
            self.around[tail].append((kind * size, head))
        self.generators: list[list[int]] = []

    def explore(self, colours: list[int]) -> _Subtree:
        colours, cell, twins = self.settle(colours, record=True)
        if not cell:
            code = self.code(colours)
            return _Subtree(code, twins, {code: colours})
        branches: list[_Subtree] = []
        for vertex in cell:
            child = _singled_out(colours, cell, vertex)
            branches.append((branches and self.mirror(child, branches)) or self.explore(child))
        best = min(branch.best for branch in branches)
        leaves = {code: leaf for branch in branches for code, leaf in branch.leaves.items()}
        return _Subtree(best, twins * sum(branch.count for branch in branches if branch.best == best), leaves)

    def mirror(self, colours: list[int], branches: list[_Subtree]) -> _Subtree | None:
        """The explored branch that an automorphism maps onto this one; any one leaf reveals it."""
        colours, cell, _ = self.settle(colours, record=False)
        while cell:
            colours, cell, _ = self.settle(_singled_out(colours, cell, cell[0]), record=False)
        code = self.code(colours)
        for branch in branches:
            if code in branch.leaves:
                self.generators.append(list(map(colours.index, branch.leaves[code])))
                return branch
        return None

    def settle(self, colours: list[int], *, record: bool) -> tuple[list[int], list[int], int]:
        """Refine, and order twins at will. Returns the colours, a cell to branch on, and how many orders were alike."""
        orders = 1
        while len(set(colours := self.refine(colours))) < self.size:
            start = min(colour for colour in colours if colours.count(colour) > 1)
            cell = [vertex for vertex, colour in enumerate(colours) if colour == start]
            if not all(self.are_twins(cell[0], other) for other in cell[1:]):
                return colours, cell, orders
            orders *= factorial(len(cell))
            colours = list(colours)
            for step, vertex in enumerate(cell):
                colours[vertex] += step
            if record:
                cycles = [cell, cell[:2]] if len(cell) > 2 else [cell]
                images = (dict(zip(cycle, cycle[1:] + cycle[:1], strict=True)) for cycle in cycles)
                self.generators += [[image.get(v, v) for v in range(self.size)] for image in images]
        return colours, [], orders

    def refine(self, colours: list[int]) -> list[int]:
        cells = len(set(colours))
        while cells < self.size:
            rows = zip(colours, self.around, strict=True)
            colours = _ranks([(own, sorted([kind + colours[head] for kind, head in row])) for own, row in rows])
            if cells == (cells := len(set(colours))):
                break
        return colours

    def are_twins(self, first: int, second: int) -> bool:
        swap = {first: second, second: first}
        return sorted([(kind, swap.get(head, head)) for kind, head in self.around[first]]) == sorted(
            self.around[second]
        )

    def code(self, positions: list[int]) -> Code:
        size = self.size
        return tuple(sorted([(kind * size + positions[a]) * size + positions[b] for a, b, kind in self.arcs]))


def _singled_out(colours: list[int], cell: list[int], vertex: int) -> list[int]:
    return [colour + (other != vertex and other in cell) for other, colour in enumerate(colours)]
