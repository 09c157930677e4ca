"""A monomial in the language of expressions: with dots where they will do, and with indices where not."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count, permutations
from typing import NamedTuple

from hjsym.calculus.labelling import components, connected
from hjsym.calculus.overlaps import canonical_text
from hjsym.calculus.rewriter import Outside
from hjsym.calculus.rewriter.terms import FIXED, LOG_Z, QUENCHED, UNIT, Factor, Monomial
from hjsym.model.model import Model
from hjsym.model.shapes import shape
from hjsym.syntax import tree
from hjsym.syntax.parser import KEYWORDS
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Node, product


class _Piece(NamedTuple):
    """A tensor whose slots carry `indices`. `core` is the place of the highest rank if `node` is a contraction."""

    node: Node
    indices: tuple[int, ...] = ()
    core: int | None = None


class _NeedsIndices(Exception):
    pass


def spell(monomial: Monomial, model: Model, *, centred: bool = False, literal: bool = False) -> tuple[str, ...]:
    """The text of each independent factor. A factor log Z is spelled F, so the caller owes a factor of the scale.

    `centred` subtracts its bracket from each replica that occurs twice. `literal` keeps the replicas as they are.
    """
    parts = components(monomial)

    def ties(part: list[int]) -> Iterator[object]:
        for factor in (monomial[place] for place in part):
            if factor.world > QUENCHED or (literal and factor.is_gibbs) or factor.is_slot:
                yield factor.world

    clusters = ([monomial[place] for k in group for place in parts[k]] for group in connected(map(ties, parts)))
    texts = (_spell_cluster(cluster, model, centred, literal) for cluster in clusters)
    return tuple(sorted(text for text in texts if text != "1"))


def _spell_cluster(factors: list[Factor], model: Model, centred: bool, literal: bool) -> str:
    for one_bracket in (literal, True):
        with suppress(_NeedsIndices):
            return to_text(_Speller(factors, model, centred, one_bracket, indexed=False).node())
    return to_text(_Speller(factors, model, centred, literal, indexed=True).node())


def power(base: Node, exponent: int | Fraction) -> Node:
    if isinstance(base, tree.Pow) and isinstance(base.exponent, tree.Number) and exponent.denominator == 1:
        return power(base.base, base.exponent.value * exponent)
    return base if exponent == 1 else tree.Pow(base, tree.Number(Fraction(exponent)))


class _Speller:
    def __init__(self, factors: list[Factor], model: Model, centred: bool, one_bracket: bool, indexed: bool) -> None:
        self.model, self.centred, self.one_bracket = model, centred, one_bracket
        self.factors = [factor for factor in factors if not factor.is_probe]
        self.slots = sorted((factor for factor in factors if factor.is_slot), key=lambda slot: slot.replica)
        self.free = [f for f in factors if f.is_probe and not f.is_slot and f.indices != (UNIT,)]
        self.degrees = Counter(factor.replica for factor in factors if factor.is_gibbs)
        self.names = {probe.indices[0]: _index_of(probe) for probe in reversed(self.free)}
        taken = {*model.roles, *KEYWORDS, *map(_index_of, self.free)}
        letters = (f"{letter}{lap or ''}" for lap in count() for letter in "ijklpq")
        self.letters = (letter for letter in letters if letter not in taken)
        ends = Counter(index for factor in factors for index in factor.indices if index != UNIT)
        held = {index for factor in self.factors for index in factor.indices}
        self.ends = {index: sum(index in factor.indices for factor in self.factors) for index in ends}
        for index, total in ends.items():
            if index not in self.names and (indexed or total != 2 or index not in held):
                self.names[index] = next(self.letters)
        self.open = {*(slot.indices[0] for slot in self.slots), *(probe.indices[0] for probe in self.free)}
        self.order = {slot.indices[0]: slot.replica - len(self.slots) for slot in self.slots}

    def node(self) -> Node:
        pieces = self.brackets(QUENCHED) + [self.piece(f, f.replica) for f in self.factors if f.world == FIXED]
        pieces.sort(key=lambda piece: isinstance(piece.node, tree.Name) and piece.node.name in self.model.truths)
        for world in sorted({factor.world for factor in self.factors if factor.world > QUENCHED}):
            inner = self.gather(self.brackets(world), [factor for factor in self.factors if factor.world == world])
            pieces.append(
                _Piece(tree.Name("Fbar") if inner.node == tree.Name("F") else tree.Mean(inner.node), inner.indices)
            )
        for probe in self.free:
            if (name := self.names[probe.indices[0]]) != _index_of(probe):
                pieces.append(_Piece(tree.Component(self.basis(name, probe.dimension), (_index_of(probe),))))
        wanted = [slot.indices[0] for slot in self.slots]
        for place, slot in enumerate(self.slots):
            if wanted[place] == UNIT:
                raise Outside("a slot of dimension 1 has no spelling here; take a component or a norm")
            if wanted[place] in self.names:
                basis = self.basis(self.names[wanted[place]], slot.dimension)
                wanted[place] = place - len(self.slots) - 1
                pieces.append(_Piece(basis, (wanted[place],)))
        whole = self.gather(pieces, self.factors)
        if list(whole.indices) != wanted:
            raise _NeedsIndices
        summed = tuple(
            self.names[i] for i in self.open if i in self.names and i not in {f.indices[0] for f in self.free}
        )
        return tree.Sum(whole.node, tuple(sorted(summed))) if summed else whole.node

    def basis(self, index: str, dimension: str) -> Node:
        """The language has no name for a basis vector, but E[U*U[i]] is one."""
        for noise in (tree.Name(channel.noise) for channel in self.model.channels):
            if shape(noise, self.model) == (dimension,):
                return tree.Mean(tree.Mul((noise, tree.Component(noise, (index,)))))
        raise Outside("the result holds an identity matrix, which has no spelling in this model; take a contraction")

    def brackets(self, world: int) -> list[_Piece]:
        factors = [factor for factor in self.factors if factor.world == world]
        groups = [[factors[place] for place in part] for part in components(factors)]
        if self.one_bracket and any(factor.is_gibbs for factor in factors):
            groups = [factors]
        return sorted(map(self.bracket, groups), key=lambda piece: to_text(piece.node))

    def bracket(self, factors: list[Factor]) -> _Piece:
        if text := not (self.centred or self.one_bracket) and self.overlap_text(factors):
            return _Piece(tree.Bracket(tree.Name(text[1:-1])))
        replicas = {factor.replica for factor in factors if factor.is_gibbs}
        primes = sorted(replicas, key=lambda r: (not self.one_bracket and -self.degrees[r], r))
        # Noise, then replicas, then the truth, as in U.x, x.x' and x.X.
        factors = sorted(factors, key=lambda f: (f.name in self.model.signals, [*primes, 0].index(f.replica)))
        pieces = [self.piece(factor, primes.index(factor.replica) if factor.is_gibbs else None) for factor in factors]
        inner = self.gather(pieces, factors)
        return _Piece(tree.Bracket(inner.node), inner.indices) if replicas else inner

    def overlap_text(self, factors: list[Factor]) -> str | None:
        ends: dict[int, list[Factor]] = defaultdict(list)
        for factor in factors:
            if not factor.is_gibbs or factor.indices[0] in self.names or factor.indices[0] == UNIT:
                return None
            ends[factor.indices[0]].append(factor)
        if not all(len(pair) == 2 and pair[0].name == pair[1].name and pair[0] != pair[1] for pair in ends.values()):
            return None
        return canonical_text([(a.name, a.replica, b.replica) for a, b in ends.values()], list(self.model.signals))

    def piece(self, factor: Factor, primes: int | None) -> _Piece:
        truths = {signal: truth for truth, signal in self.model.truths.items() if primes is None}
        node: Node = tree.Name(truths.get(factor.name, factor.name), primes or 0)
        if self.centred and factor.is_gibbs and self.degrees[factor.replica] > 1:
            node = tree.Add((node, tree.Neg(tree.Bracket(tree.Name(factor.name)))))
        if factor.name == LOG_Z or set(factor.indices) == {UNIT}:
            return _Piece(node)
        if all(index != UNIT and index not in self.names for index in factor.indices):
            return _Piece(node, factor.indices)
        if any(index != UNIT and index not in self.names for index in factor.indices):
            raise _NeedsIndices
        names = [next(self.letters) if index == UNIT else self.names[index] for index in factor.indices]
        units = tuple(name for name, index in zip(names, factor.indices, strict=True) if index == UNIT)
        entry = tree.Component(node, tuple(names))
        return _Piece(tree.Sum(entry, units) if units else entry)

    def gather(self, pieces: list[_Piece], factors: Iterable[Factor]) -> _Piece:
        """The product of `pieces`, which spell `factors`, with every index that is theirs alone contracted."""
        pieces = _contracted(pieces)
        tensors = sorted((p for p in pieces if p.indices), key=lambda p: self.order.get(p.indices[0], p.indices[0]))
        indices = tuple(index for piece in tensors for index in piece.indices)
        if len(set(indices)) < len(indices):
            raise _NeedsIndices
        scalars = Counter(piece.node for piece in pieces if not piece.indices)
        node = product([*(power(*pair) for pair in scalars.items()), *(piece.node for piece in tensors)])
        held = Counter(index for factor in factors for index in set(factor.indices))
        summed = [i for i in self.names if i not in self.open and i in self.ends and held[i] == self.ends[i]]
        for index in summed:
            del self.ends[index]
        return _Piece(tree.Sum(node, tuple(self.names[index] for index in summed)) if summed else node, indices)


def _index_of(probe: Factor) -> str:
    return probe.name[1:].partition(":")[0]


def _contracted(pieces: list[_Piece]) -> list[_Piece]:
    pieces = list(pieces)
    while True:
        tensors = [place for place, piece in enumerate(pieces) if piece.indices]
        pairs = sorted(permutations(tensors, 2), key=lambda pair: pieces[pair[0]].core is not None)
        merges = ((a, b, _dot(pieces[a], pieces[b])) for a, b in pairs)
        a, b, merged = next((merge for merge in merges if merge[2]), (0, 0, None))
        if not merged:
            return pieces
        pieces[min(a, b)] = merged
        del pieces[max(a, b)]


def _dot(part: _Piece, core: _Piece) -> _Piece | None:
    """`part` contracted into the first or the last slots of `core`."""
    width = len(part.indices)
    if part == core:
        return _Piece(power(tree.Norm(core.node), 2))
    operands, place = (core.node.operands, core.core) if isinstance(core.node, tree.Dot) else ((core.node,), 0)
    if place is None:
        operands, place = (core.node,), 0
    if core.indices[-width:] == part.indices and (place or width < len(core.indices)):
        operands = (*operands[: place + 1], part.node, *operands[place + 1 :])
        return _Piece(tree.Dot(operands), core.indices[:-width], place)
    if core.indices[:width] == part.indices:
        return _Piece(tree.Dot((*operands[:place], part.node, *operands[place:])), core.indices[width:], place + 1)
    return None
