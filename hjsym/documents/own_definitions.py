"""A manuscript's own definitions of H and F, held against the model's."""

from contextlib import suppress
from dataclasses import replace

from hjsym.calculus.rewriter import Kernel, Outside
from hjsym.documents.finding import line_of
from hjsym.documents.scope import Scope
from hjsym.errors import InputError
from hjsym.latex.atoms import KNOWN, Atom
from hjsym.latex.claims import read
from hjsym.latex.statements import Link
from hjsym.latex.vocabulary import ENERGIES, Vocabulary
from hjsym.syntax import tree
from hjsym.syntax.tree import Claim, Name, Node


def is_identity(claim: Claim, scope: Scope) -> bool:
    with suppress(Outside, InputError):
        return Kernel(scope.model, scope.real).proves(claim)
    return False


class Conventions:
    def __init__(self) -> None:
        self.notation: dict[str, Node] = {}
        """What F and its mean stand for, if the author's F has another sign or scale, or is averaged already."""
        self.remark = ""
        """A note for each refutation. A manuscript about another model would have many, and should be told why."""

    def compare(self, link: Link, vocabulary: Vocabulary, scope: Scope) -> None:
        is_equation = link.is_first and link.sign and link.sign.text in ("=", r"\coloneqq")
        if not (is_equation and 0 < len(link.left) <= 2 and vocabulary.role(link.left[0]) in ENERGIES):
            return
        name, right = vocabulary.name(link.left[0])[0], link.right
        logarithm = next((place for place, atom in enumerate(right) if atom.text in (r"\log", r"\ln")), None)
        if name != "H":
            if logarithm is None or any(atom.text in ("+", "-") for atom in right[1:]):
                return
            whole = tree.Mul((scope.model.scale, Name("F")))
            right = (*right[:logarithm], Atom(KNOWN, right[logarithm].span, words="log Z", node=whole))
        note = f"line {line_of(link.row)} defines {name} otherwise than the model {scope.model.name} does; see --model"
        try:
            claim = read(replace(link, right=right, fault=None), vocabulary).claim
        except InputError:
            self.remark = self.remark if name == "H" else note
            return
        if claim.left != Name(name):
            return
        is_alike = is_identity(claim, scope)
        if name == "H":
            self.remark = "" if is_alike else note
        elif not is_alike:
            self._rename(name, claim.right, scope)

    def _rename(self, name: str, meaning: Node, scope: Scope) -> None:
        mean = Name("Fbar") if is_identity(Claim(tree.Mean(meaning), "=", Name("Fbar")), scope) else tree.Mean(meaning)
        is_averaged = is_identity(Claim(meaning, "=", mean), scope)
        self.notation = {r"\bar F": mean} | ({"F": mean if is_averaged else meaning} if name == "F" else {})
