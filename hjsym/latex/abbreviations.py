"""Symbols that a manuscript defines for itself, such as R_{a,b} := x^a·x^b/N, and their uses."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from hjsym.errors import InputError
from hjsym.latex.atoms import FENCE, Atom, Atoms, every, spelled, with_values


class Use(NamedTuple):
    """The body with the use's labels and indices, the scripts left over, and whether a parenthesis was taken."""

    body: Atoms
    sub: Atoms
    sup: Atoms
    is_called: bool


@dataclass(frozen=True)
class Abbreviation:
    """`variables` are the letters in the scripts of `head` that stand for a replica's number or an index.

    A use repeats `arguments` letter for letter, or leaves them out. `numbered` says that x^2 in `body` is a replica.
    """

    head: Atom
    variables: frozenset[str]
    arguments: Atom | None
    body: Atoms
    numbered: bool

    def values(self, atom: Atom) -> dict[str, Atom] | None:
        """What `atom` has in place of each variable; None if it is another symbol."""
        if atom.text != self.head.text or stem(atom) != stem(self.head):
            return None
        values: dict[str, Atom] = {}
        for wanted, given in ((self.head.sub, atom.sub), (self.head.sup, atom.sup)):
            if wanted and len(marks(wanted)) != len(marks(given)):
                return None
            for mark, value in zip(marks(wanted), marks(given), strict=False):
                if (
                    values.setdefault(spelled((mark,)), value) if spelled((mark,)) in self.variables else mark
                ) != value:
                    return None
        return values

    def use(self, atom: Atom, following: Atom | None) -> Use:
        values, sup = self.values(atom) or {}, () if self.head.sup else atom.sup
        call = following if following and following.text == FENCE and following.words == "(" else None
        if call and self.arguments:
            if call.arguments != self.arguments.arguments or call.sub or (sup and call.sup):
                raise InputError(f"{spelled((atom, call))[:60]} has other arguments than its definition", call.span)
            sup = sup or call.sup
        elif call and not call.sup and not any(part.text in ("+", "-", ",", r"\cdot") for part in call.arguments[0]):
            raise InputError(f"{spelled((atom,))[:60]} is defined without arguments", call.span)
        taken = {part.text for part in every(self.body)} - self.variables
        for value in values.values():
            if not value.text.isdigit() and (value.text in taken or value.sub or value.sup):
                raise InputError(f"the index {spelled((value,))} cannot be put into the definition", value.span)
        body = with_values(_labelled(self.body, values), {name: value.text for name, value in values.items()})
        return Use(body, () if self.head.sub else atom.sub, sup, bool(call and self.arguments))


def stem(atom: Atom) -> tuple[object, ...]:
    """What tells a symbol from others, apart from its scripts."""
    return atom.text, atom.font, atom.arguments, atom.words


def marks(script: Atoms) -> Atoms:
    """The labels of a script: 12, 1,2 and (1,2) are alike."""
    if len(script) == 1 and script[0].text == FENCE and script[0].words == "(":
        script = script[0].arguments[0]
    return tuple(atom for atom in script if atom.text != ",")


def _labelled(atoms: Atoms, values: dict[str, Atom]) -> Atoms:
    """x^a becomes x^{(1)}, which cannot be taken for a power."""
    result = []
    for atom in atoms:
        sup = atom.sup
        if len(label := marks(sup)) == 1 and (value := values.get(spelled(label))):
            sup = (Atom(FENCE, value.span, arguments=((value,),), words="("),)
        result.append(replace(atom, sup=sup, arguments=tuple(_labelled(part, values) for part in atom.arguments)))
    return tuple(result)
