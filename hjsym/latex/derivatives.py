"""The spellings of a derivative: ∂_t, ∂²_{h_1 h_2}, ∂F/∂t, and d/dt as a fraction."""

import re
from dataclasses import replace
from itertools import pairwise

from hjsym.errors import InputError, LimitError, Span
from hjsym.latex.atoms import FENCE, TEXT, Atom, Atoms, spelled
from hjsym.latex.vocabulary import Vocabulary
from hjsym.numeric.exact import whole
from hjsym.syntax.parser import MAX_ORDER


def operator(atom: Atom, vocabulary: Vocabulary) -> tuple[str, ...]:
    """The variables of a derivative that waits for its operand, as ∂_t and (∂/∂t)² do; () for any other atom."""
    if atom.text == r"\partial" or (atom.text == r"\nabla" and re.fullmatch(r"t|h_\d", spelled(atom.sub))):
        return _subscripted(atom, vocabulary)
    if atom.words == "(" and atom.text == FENCE and len(atom.arguments[0]) == 1 and not atom.sub:
        inner = operator(atom.arguments[0][0], vocabulary)
        return inner and _checked(inner * _order(atom), None, atom.span)
    if atom.text == r"\frac" and not atom.sub + atom.sup:
        found = leibniz(atom.arguments[0], atom.arguments[1], vocabulary)
        return found[0] if found and not found[1] else ()
    return ()


def operators_summed(atom: Atom, vocabulary: Vocabulary) -> list[Atoms]:
    """The signed terms of (∂_t − c Δ), each of which waits for the operand; [] for any other atom."""
    if atom.text != FENCE or atom.words not in ("(", "[") or atom.sub or atom.sup:
        return []
    content = atom.arguments[0]
    cuts = [place for place, part in enumerate(content) if place and part.text in ("+", "-")]
    terms = [content[start:end] for start, end in pairwise([0, *cuts, len(content)])]
    waits = cuts and all(term[-1].text == r"\Delta" or operator(term[-1], vocabulary) for term in terms)
    return terms if waits and "Delta" not in vocabulary.roles else []


def _subscripted(atom: Atom, vocabulary: Vocabulary) -> tuple[str, ...]:
    """The variables of one \\partial with its scripts."""
    names = [part for part in atom.sub if part.text != ","]
    if not names:
        raise InputError(r"this \partial names no variable; write \partial_t", atom.span)
    variables = tuple(name for part in names for name in _variable(part, vocabulary))
    order = _order(atom)
    return _checked(variables * order if len(variables) == 1 else variables, order if atom.sup else None, atom.span)


def leibniz(top: Atoms, bottom: Atoms, vocabulary: Vocabulary) -> tuple[tuple[str, ...], Atoms] | None:
    """The variables of a fraction that is a derivative, and the operand in its numerator; None for any other."""
    top, bottom = _separated(top, vocabulary), _separated(bottom, vocabulary)
    if not (
        top and len(bottom) > 1 and _is_differential(top[0], vocabulary) and _is_differential(bottom[0], vocabulary)
    ):
        return None
    variables: tuple[str, ...] = ()
    order = 1
    for atom in bottom:
        if _is_differential(atom, vocabulary):
            order = _order(atom)
        else:
            variables, order = variables + _variable(atom, vocabulary) * order, 1
    return _checked(variables, _order(top[0]), top[0].span), top[1:]


def without_slashes(atoms: Atoms, vocabulary: Vocabulary) -> Atoms:
    """∂F/∂t as a fraction."""
    result: list[Atom] = []
    place = 0
    while place < len(atoms):
        start = len(result) - 1
        if atoms[place].text == "/":
            start = next((k for k in (start - 1, start - 2) if k >= 0 and _is_differential(result[k], vocabulary)), -1)
        end = place + 1
        while atoms[place].text == "/" and end + 1 < len(atoms) and _is_differential(atoms[end], vocabulary):
            end += 2
        if end > place + 1 and start >= 0:
            result[start:] = [
                Atom(r"\frac", result[start].span, arguments=(tuple(result[start:]), atoms[place + 1 : end]))
            ]
            place = end
        else:
            result.append(atoms[place])
            place += 1
    return tuple(result)


def _separated(atoms: Atoms, vocabulary: Vocabulary) -> Atoms:
    """\\mathrm{dt} is d and t."""
    if atoms and atoms[0].text[0] == "d" and len(atoms[0].text) == 2 and atoms[0].text not in vocabulary.roles:
        return (Atom("d", atoms[0].span), replace(atoms[0], text=atoms[0].text[1]), *atoms[1:])
    return atoms


def _is_differential(atom: Atom, vocabulary: Vocabulary) -> bool:
    is_d = (atom.words if atom.text == TEXT else atom.text) == "d" and "d" not in vocabulary.roles
    return not atom.sub and (is_d or atom.text == r"\partial")


def _variable(atom: Atom, vocabulary: Vocabulary) -> tuple[str, ...]:
    name, rest = vocabulary.name(atom)
    if rest and spelled(rest).isalpha() and vocabulary.role(atom) == "parameter":
        raise InputError(f"the index of {spelled((atom,))} is free", atom.span)
    if rest or vocabulary.roles.get(name) != "parameter":
        known = ", ".join(name for name, role in vocabulary.roles.items() if role == "parameter")
        raise InputError(f"a derivative in {spelled((atom,))[:40]} is not in the model, which has {known}", atom.span)
    return (name,) * _order(atom)


def _order(atom: Atom) -> int:
    text = spelled(atom.sup) or "1"
    if not text.isdigit():
        raise InputError(f"the order {text[:40]} of a derivative is not a number", atom.span)
    return whole(text, name="order", most=MAX_ORDER)


def _checked(variables: tuple[str, ...], order: int | None, span: Span) -> tuple[str, ...]:
    if order not in (None, len(variables)):
        raise InputError(f"a derivative of order {order} is taken in {len(variables)} variables", span)
    if len(variables) > MAX_ORDER:
        raise LimitError(f"a derivative's order is at most {MAX_ORDER}; take fewer", span)
    return variables
