"""Var and Cov, whose measure an author seldom names."""

from dataclasses import replace

from hjsym.errors import InputError
from hjsym.latex.atoms import Atom, spelled
from hjsym.latex.symbols import Reading, has_free_replica
from hjsym.latex.tensors import Value
from hjsym.latex.vocabulary import moment
from hjsym.syntax.shorthands import SHORTHANDS
from hjsym.syntax.tree import Node

_GIBBS = (r"\langle\cdot\rangle", r"\langle\rangle", "G", "Gibbs")


def spread(atom: Atom, values: list[Value], reading: Reading, *, in_mean: bool) -> Node:
    """Without a replica it is over the disorder. With one it is under 𝔼⟨·⟩ or under ⟨·⟩, and both readings are kept."""
    name, is_gibbs = moment(atom), spelled(atom.sub) in _GIBBS
    count, expansion = SHORTHANDS[name]
    if atom.sub and not is_gibbs:
        raise InputError(f"{name} with a subscript may be over part of the randomness only", atom.span)
    if len(values) != count or any(value.rank for value in values):
        raise InputError(f"{name} is read only of {'two scalars' if count > 1 else 'one scalar'}", atom.span)
    if not is_gibbs and any(has_free_replica(value.node, reading.vocabulary) for value in values):
        advice = rf"{name} may be under 𝔼⟨·⟩ or under ⟨·⟩; write it out, or as Var_{{\langle\cdot\rangle}}"
        is_gibbs = reading.is_unusual(advice, atom.span) != in_mean
    if not is_gibbs:
        expansion = SHORTHANDS[name.title()][1]
    node = expansion(*(value.node for value in values))
    return replace(node, span=atom.span)
