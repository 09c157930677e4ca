"""What the symbols of a manuscript stand for: a model's names, and the author's own notation."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from hjsym.errors import InputError, Span, shown
from hjsym.latex.abbreviations import Abbreviation, marks
from hjsym.latex.atoms import KNOWN, TEXT, Atom, Atoms, atoms_of, every, spelled
from hjsym.latex.printer import GREEK
from hjsym.latex.source.tokens import Token
from hjsym.syntax.tree import Node

ENERGIES = ("hamiltonian", "free_energy", "mean_energy")
RANDOM = ("replica", "truth", "noise")

# Between double quotes TOML reads the start of \beta, \tau, \nu and \rho as one control character.
_UNESCAPED = str.maketrans({"\b": r"\b", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


@dataclass(frozen=True)
class Vocabulary:
    """`roles` are a model's, with "real" for a declared constant. `shape` gives the dimension of each slot."""

    roles: Mapping[str, str]
    ranks: Mapping[str, int]
    shape: Callable[[Node], Sequence[str]]
    functions: Collection[str] = ()
    notation: Sequence[tuple[Atoms, Node]] = ()
    numbered: bool = False
    """Whether the manuscript has written x^1, so that x^2 may be a replica."""
    abbreviations: Sequence[Abbreviation] = ()
    templates: Mapping[str, Callable[[Sequence[Node], Span], Node]] = field(default_factory=dict)
    """Declared names that take arguments, as R does after `let R(a, b) = a.b`."""

    @cached_property
    def axes(self) -> list[str]:
        """The entries of h, in which ∇ and Δ act."""
        return sorted(name for name, role in self.roles.items() if role == "parameter" and re.fullmatch(r"h\d*", name))

    def with_notation(self, meanings: Mapping[str, Node], expand: Callable[[str], list[Token]]) -> "Vocabulary":
        """With the author's symbols, which may be macros. Of two that print alike the later one holds."""
        notation = []
        for key, node in meanings.items():
            notation += [(atoms_of(expand(spelling)), node) for spelling in _spellings(key)]
            if not notation[-1][0]:
                raise InputError(f"the notation {shown(key)} prints nothing; give a symbol as the manuscript writes it")
        return replace(self, notation=[*reversed(notation), *self.notation])

    def name(self, atom: Atom) -> tuple[str, Atoms]:
        """The name that an atom spells, and what is left of its subscript. h_1 is h1, and x_i is x with i."""
        base = letter(atom)
        suffix = spelled(atom.sub).replace("\\", "").replace(",", "")
        for name in (base + suffix, f"{base}_{suffix}"):
            if base and suffix and (name in self.roles or name in self.functions):
                return name, ()
        return base, atom.sub

    def role(self, atom: Atom) -> str:
        """The role of the name that an atom spells; "" for any other atom."""
        name = self.name(atom)[0]
        return self.roles.get(name, "parameter" if name == "h" and self.axes else "")

    def abbreviation(self, atom: Atom) -> Abbreviation | None:
        return next((known for known in self.abbreviations if known.values(atom) is not None), None)

    def is_mean(self, atom: Atom) -> bool:
        plain = atom.font in ("", "bold", "sans") and "E" not in self.roles
        return (atom.words if atom.text == TEXT else atom.text) == "E" and (plain or atom.font == "blackboard")

    def averages(self, atoms: Atoms) -> bool:
        """Whether a formula speaks of the Gibbs measure, a mean or a derivative at all."""
        return any(
            r"\langle" in (atom.text, atom.words)
            or atom.text in (r"\partial", r"\nabla")
            or self.is_mean(atom)
            or self.role(atom) in ENERGIES
            or (atom.text == KNOWN and not letter(atom))
            or self.abbreviation(atom)
            or letter(atom) in self.templates
            or moment(atom)
            for atom in every(atoms)
        )

    def translated(self, atoms: Atoms) -> Atoms:
        """The formula with each of the author's symbols as a KNOWN atom. The longest match wins."""
        if not self.notation:
            return atoms
        result: list[Atom] = []
        place = 0
        while place < len(atoms):
            matches = (
                (len(key), known)
                for key, node in self.notation
                if (known := _match(key, atoms[place : place + len(key)], node))
            )
            length, atom = max(matches, key=lambda match: (match[0], len(match[1].words)), default=(1, atoms[place]))
            arguments = tuple(map(self.translated, atom.arguments))
            result.append(
                replace(atom, arguments=arguments, sub=self.translated(atom.sub), sup=self.translated(atom.sup))
            )
            place += length
        return tuple(result)


def letter(atom: Atom) -> str:
    """The name of a symbol without its scripts; "" if it is no symbol, or is in a font that makes it another."""
    if atom.text == KNOWN:
        return "" if getattr(atom.node, "primes", 1) else getattr(atom.node, "name", "")
    if atom.font not in ("", "bold"):
        return ""
    if atom.text == r"\bar" and len(atom.arguments[0]) == 1 and not atom.arguments[0][0].sup:
        return (inner := letter(atom.arguments[0][0])) and inner + "bar"
    if atom.text == TEXT:
        return atom.words.replace(r"\_", "_")
    if atom.text[1:] in GREEK or atom.text == r"\ell":
        return atom.text[1:]
    return atom.text if atom.text[0].isalpha() else ""


def moment(atom: Atom) -> str:
    """ "var" or "cov" for those operators, in any font; "" for any other atom."""
    name = (atom.words if atom.text == TEXT else atom.text.lstrip("\\")).lower()
    return "var" if (name, atom.font) == ("v", "blackboard") else name * (name in ("var", "cov"))


def _spellings(key: str) -> list[str]:
    """A plain name stands for its usual LaTeX too: sigma for \\sigma, R12 for R_{12}, mmse for \\mathrm{mmse}."""
    key = key.translate(_UNESCAPED).strip("$ ")
    if not (match := re.fullmatch(r"([A-Za-z]+)_?(\d*)", key)):
        return [key]
    word, script = match[1], f"_{{{match[2]}}}" * bool(match[2])
    heads = (
        [word] if len(word) == 1 else [f"\\{word}"] if word in GREEK else [rf"\mathrm{{{word}}}", rf"\text{{{word}}}"]
    )
    return [*(head + script for head in heads), *[key] * (len(word) > 1)]


def _match(key: Atoms, atoms: Atoms, node: Node) -> Atom | None:
    """Scripts that the key lacks stay on the symbol. A key that is not bold matches a bold symbol too.

    A bold key matches its entries, which are not bold.
    """
    if len(atoms) != len(key) or atoms[-1].text != key[-1].text or atoms[:-1] != key[:-1]:
        return None
    last, wanted = atoms[-1], key[-1]
    sub, sup = () if wanted.sub else last.sub, last.sup[len(wanted.sup) :]
    is_entry = wanted.font == "bold" and not last.font and sub
    font = wanted.font if is_entry or (last.font == "bold" and not wanted.font) else last.font
    bare = replace(last, font=font, sub=marks(last.sub) if wanted.sub else (), sup=last.sup[: len(wanted.sup)])
    if bare != replace(wanted, sub=marks(wanted.sub)) or (
        wanted.sup and sup and sup[0].text.isdigit() and wanted.sup[-1].text.isdigit()
    ):
        return None
    return Atom(KNOWN, atoms[0].span, sub=sub, sup=sup, words=spelled(key), node=node, row=atoms[0].row)
