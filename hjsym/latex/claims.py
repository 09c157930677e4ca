"""A link as a claim, with every other reading that its notation allows."""

from dataclasses import replace
from typing import NamedTuple

from hjsym.errors import InputError
from hjsym.latex.atoms import BROKEN, every
from hjsym.latex.reader import Reader
from hjsym.latex.statements import Link
from hjsym.latex.symbols import Reading, has_first_replica
from hjsym.latex.tensors import MISMATCH, MatrixProduct, has_axis
from hjsym.latex.vocabulary import Vocabulary
from hjsym.syntax import tree
from hjsym.syntax.tree import Claim, Node


class Read(NamedTuple):
    """`forks` are the places with two readings; `doubt` is any other reason not to refute the claim."""

    claim: Claim
    forks: list[InputError]
    doubt: str


def read(link: Link, vocabulary: Vocabulary, choices: int = 0) -> Read:
    """Bit k of `choices` takes the less usual reading at fork k. The claim's shapes have been checked."""
    if link.fault or not link.sign:
        raise link.fault or InputError("it states no relation", link.row)
    for atom in every(link.left + link.right):
        if atom.text == BROKEN:
            raise InputError(atom.words, atom.span)
    reading = Reading(vocabulary, has_first_replica(link.left + link.right, vocabulary), choices)
    reader, span = Reader(reading), link.sign.span
    left, right = reader.expression(link.left, span), reader.expression(link.right, span)
    claim = Claim(left.node, link.relation, right.node, span=span)
    if left.flipped != right.flipped and left.rank and right.rank:
        raise InputError(f"{MISMATCH}: one side is transposed", span)
    if has_axis(claim):
        raise InputError("h and ∇ are read only inside a norm or a scalar product", span)
    for node in tree.walk(claim):
        if isinstance(node, MatrixProduct):
            raise InputError("a product of matrices is read only under a trace", node.span)
    vocabulary.shape(claim)
    if free := _free_components(claim, frozenset()):
        doubt = f"the index {free[0].indices[0]} is free"
        atoms = every(link.left + link.right)
        if any(atom.text in (r"\cdot", r"\top", r"\|") or (atom.sub and atom.font == "bold") for atom in atoms):
            raise InputError(f"{doubt}, and may number vectors and not their entries", free[0].span)
        reading.doubt = doubt
    return Read(claim, reading.forks, link.doubt or reading.doubt)


def _free_components(node: Node, bound: frozenset[str]) -> list[tree.Component]:
    """Each entry with an index that no sum binds, cut down to those indices."""
    bound = bound.union(node.indices) if isinstance(node, tree.Sum) else bound
    if isinstance(node, tree.Component) and (free := tuple(index for index in node.indices if index not in bound)):
        return [replace(node, indices=free)]
    return [entry for child in tree.children(node) for entry in _free_components(child, bound)]
