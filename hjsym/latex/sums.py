"""Sums over components, whose limits must be the dimensions that the indices run over."""

import re
from dataclasses import replace

from hjsym.errors import InputError
from hjsym.latex.atoms import FENCE, Atom, Atoms, spelled
from hjsym.latex.fences import is_relation
from hjsym.latex.symbols import indices_in
from hjsym.latex.tensors import MISMATCH
from hjsym.latex.vocabulary import Vocabulary, letter
from hjsym.syntax import tree
from hjsym.syntax.tree import Node

_LIMITS = re.compile(r"(?:1\\leq)?(?P<list>#(?:,?#)*)(?:=1|\\leq(?P<top>#)|\\in(?P<set>\[\]))?")


def counted(atom: Atom) -> tuple[str, str] | None:
    """The index and the values of a short sum such as Σ_{i=1}^2, which is written out term by term."""
    match = re.fullmatch(
        r"([a-z])(?:=1\^([1-9])|(?:=|\\in\\\{)([1-9](?:,[1-9])+)(?:\\\})?\^)",
        f"{spelled(atom.sub)}^{spelled(atom.sup)}",
    )
    if not match:
        return None
    return match[1], match[3].replace(",", "") if match[3] else "123456789"[: int(match[2])]


def summed(atom: Atom, body: Node, vocabulary: Vocabulary) -> Node:
    script = atom.sub
    if len(script) == 3 and script[1].text == r"\neq":
        first, second = indices_in(script[::2], vocabulary)
        whole = summed(replace(atom, sub=script[::2]), body, vocabulary)
        diagonal = tree.Sum(_renamed(body, second, first), (first,), span=atom.span)
        return tree.Add((whole, tree.Neg(diagonal, span=atom.span)), span=atom.span)
    limits = _limits(atom, vocabulary)
    for index, limit in limits.items():
        dimension = _dimension(body, index, vocabulary)
        if dimension is None:
            raise InputError(f"the summed index {index} stands in no component", atom.span)
        if limit and limit != dimension:
            raise InputError(f"{MISMATCH}: {index} runs to {limit} in a slot of dimension {dimension}", atom.span)
    return tree.Sum(body, tuple(limits), span=atom.span)


def _limits(atom: Atom, vocabulary: Vocabulary) -> dict[str, str]:
    """Each index with its upper limit, which is "" if it is left out."""
    script = atom.sub
    if len(script) == 1 and script[0].text == r"\substack":
        script = tuple(replace(part, text=",") if part.text == "\\\\" else part for part in script[0].arguments[0])
    script = _without_dots(script)
    limits: dict[str, str] = {}
    for clause in _clauses(script):
        outline = "".join("#" if letter(part) else "[]" if part.words == "[" else part.text for part in clause)
        if not (match := _LIMITS.fullmatch(outline)) or (atom.sup and (match["top"] or match["set"])):
            raise InputError(f"the range {spelled(atom.sub)[:60]} of this sum is not that of a whole vector", atom.span)
        names = tuple(part for part in clause[: -1 if match["top"] else None] if letter(part))
        top = clause[-1:] if match["top"] else clause[-1].arguments[0] if clause[-1].text == FENCE else atom.sup
        limit = (
            vocabulary.name(top[0])[0] if len(top) == 1 and vocabulary.role(top[0]) and not top[0].sup else spelled(top)
        )
        limits |= dict.fromkeys(indices_in(names, vocabulary), limit)
    return limits


def _without_dots(script: Atoms) -> Atoms:
    """i = 1, …, m and i ∈ {1, …, m} are i ≤ m."""
    place = next((place for place, atom in enumerate(script) if atom.text in ("=", r"\in")), len(script) - 1)
    values = script[place + 1 :]
    values = values[0].arguments[0] if len(values) == 1 and values[0].words == r"\{" else values
    if re.fullmatch(r"1,?(2,)?(\\dots|\.\.\.),?", spelled(values[:-1])):
        return (*script[:place], replace(script[place], text=r"\leq"), values[-1])
    return script


def _clauses(script: Atoms) -> list[Atoms]:
    """`i ≤ m, j ≤ n` is two clauses, and `i, j ≤ m` is one."""
    clauses: list[Atoms] = [()]
    for atom in script:
        if atom.text == "," and any(map(is_relation, clauses[-1][2 * (spelled(clauses[-1][:1]) == "1") :])):
            clauses.append(())
        else:
            clauses[-1] += (atom,)
    return clauses


def _dimension(node: Node, index: str, vocabulary: Vocabulary) -> str | None:
    if isinstance(node, tree.Sum) and index in node.indices:
        return None
    if isinstance(node, tree.Component) and index in node.indices:
        slots = vocabulary.shape(node.body)
        if len(slots) != len(node.indices):
            raise InputError(f"{MISMATCH}: {len(node.indices)} indices stand on {len(slots)} slots", node.span)
        return slots[node.indices.index(index)]
    return next(filter(None, (_dimension(child, index, vocabulary) for child in tree.children(node))), None)


def _renamed(node: Node, old: str, new: str) -> Node:
    if isinstance(node, tree.Sum) and {old, new} & set(node.indices):
        raise InputError("an inner sum uses an index of the outer one; rename it", node.span)
    node = tree.map_children(node, lambda child: _renamed(child, old, new))
    if isinstance(node, tree.Component):
        return replace(node, indices=tuple(new if index == old else index for index in node.indices))
    return node
