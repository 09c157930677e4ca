"""Atoms that the channel cannot tell apart, gathered so that a few power sums stand for any number of them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from math import floor

import numpy as np
from flint import arb, ctx

from hjsym.numeric.balls import ball, precision
from hjsym.priors.law import ZERO, Law, Piece

FEW_PIECES = 12  # up to here no atom is worth leaving out or gathering


class Group:
    """Neighbouring atoms. `outline` is the uniform piece with their hull and their weight."""

    def __init__(self, atoms: Sequence[Piece]) -> None:
        low, high = atoms[0].centre, atoms[-1].centre
        self.atoms, self._sums = atoms, (0, [arb(0)])
        self.outline = Piece((low + high) / 2, ZERO, (high - low) / 2, sum((atom.weight for atom in atoms), ZERO))

    def power_sums(self, count: int) -> list[arb]:
        """Σ w (x − centre)ⁿ for n < count. They do not depend on h, so a solver pays for them once."""
        bits, sums = self._sums
        if bits < ctx.prec or len(sums) < count:
            with precision(bits := max(bits, ctx.prec | 127)):
                offsets = np.array([ball(atom.centre - self.outline.centre) for atom in self.atoms])
                terms, sums = np.array([ball(atom.weight) for atom in self.atoms]), []
                for _ in range(count + count // 4):
                    sums.append(terms.sum())
                    terms *= offsets
            self._sums = bits, sums
        return sums[:count]


def gathered(law: Law, h: arb) -> Sequence[Piece | Group]:
    """The atoms in order, as one group where many share a cell. Cells are about 1/√h wide at most."""
    widest = (1 / h.sqrt()).min(2 * ball(law.diameter or law.size))
    return _on_cells(law, floor(float(widest.log() / arb(2).log())), 4 + ctx.prec // 256 * 4)


@lru_cache(maxsize=32)
def _on_cells(law: Law, exponent: int, least: int) -> Sequence[Piece | Group]:
    def cell(atom: Piece) -> int:
        top, bottom = atom.centre.as_integer_ratio()
        return top // (bottom << exponent) if exponent > 0 else (top << -exponent) // bottom

    cells = (list(atoms) for _, atoms in groupby((piece for piece in law.pieces if piece.is_atom), cell))
    return [entry for atoms in cells for entry in ([Group(atoms)] if len(atoms) >= least else atoms)]


def outline(law: Law, h: arb) -> Sequence[Piece]:
    """Pieces that look like the law through the channel at h, for guessing sizes."""
    if len(law.pieces) <= FEW_PIECES:
        return law.pieces
    atoms = (entry.outline if isinstance(entry, Group) else entry for entry in gathered(law.centred, h))
    return [*atoms, *law.continuous]
