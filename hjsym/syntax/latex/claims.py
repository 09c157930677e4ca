"""A link as a claim, with every other reading that its notation allows."""

from typing import NamedTuple

from hjsym.errors import InputError
from hjsym.syntax import tree
from hjsym.syntax.latex.atoms import BROKEN, every
from hjsym.syntax.latex.reader import Reader
from hjsym.syntax.latex.statements import Link
from hjsym.syntax.latex.symbols import Reading, has_first_replica
from hjsym.syntax.latex.tensors import MISMATCH, MatrixProduct, has_axis
from hjsym.syntax.latex.vocabulary import Vocabulary
from hjsym.syntax.tree import Claim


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
    return Read(claim, reading.forks, link.doubt or reading.doubt)
