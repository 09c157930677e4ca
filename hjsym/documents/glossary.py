"""What a manuscript has said so far about its own symbols, in displays and in running text."""

import re
from dataclasses import replace

from hjsym.documents.finding import line_of
from hjsym.latex.abbreviations import Abbreviation, marks, stem
from hjsym.latex.atoms import BROKEN, FENCE, Atom, Atoms, every, spelled
from hjsym.latex.source.displays import Display
from hjsym.latex.source.tokens import Token, inline_parts, source_of
from hjsym.latex.statements import Link, inline_links
from hjsym.latex.symbols import has_first_replica, is_index_of_size
from hjsym.latex.vocabulary import RANDOM, Vocabulary, letter

MAX_ABBREVIATIONS = 200  # in force at once; the oldest is forgotten first

_DEFINING = re.compile(
    r"(?i)\b(?:defin\w+|denot\w+|introduc\w+|abbreviat\w+|notation|shorthand|let|set(?:ting)?|put|we write"
    r"|writing|overlaps?(?: is| are)?)\b(?:(?!\b(?:then|so|hence|have|get|obtain|find|see|yields?|gives?)\b)[^.])*$"
    r"|\b(?:where|with)\W*$"
)
_BINDING = re.compile(
    r"(?i)\b(?:let|fix|any|every|all|some|each|exists?|by"
    r"|constants?|numbers?|parameters?|functions?|bounded|measurable|smooth|arbitrary)[ ~]*$"
)


class Glossary:
    def __init__(self) -> None:
        self.abbreviations: list[Abbreviation] = []
        self.numbered = False
        self.redefined: dict[str, int] = {}
        """The model's symbols that the author uses for something else, with the line that says so."""

    def applied(self, vocabulary: Vocabulary) -> Vocabulary:
        return replace(vocabulary, numbered=self.numbered, abbreviations=tuple(self.abbreviations))

    def read_text(self, text: list[Token], vocabulary: Vocabulary) -> list[Link]:
        """Returns the links of the inline formulas. Any but a definition may give its symbol an unknown meaning."""
        words, found = "", list[Link]()
        for is_formula, part in inline_parts(text):
            if not is_formula:
                words = source_of(part[-200:])
                continue
            links = inline_links(part, self.applied(vocabulary))
            self.note_replicas(links, vocabulary)
            for link in links:
                is_statement = link.is_first and link.sign and link.sign.text in ("=", r"\in")
                if not self.learn(link, words, vocabulary) and (is_statement or _BINDING.search(words)):
                    self.forget(link.left)
            found += links
        return found

    def read_display(self, link: Link, display: Display, vocabulary: Vocabulary) -> bool:
        """Whether the link is a definition."""
        before = display.prose[: [token.text for token in display.prose].index("%display")] if display.prose else []
        return self.learn(link, source_of(before), vocabulary)

    def note_replicas(self, links: list[Link], vocabulary: Vocabulary) -> None:
        self.numbered |= any(has_first_replica(link.left + link.right, vocabulary) for link in links)

    def learn(self, link: Link, words: str, vocabulary: Vocabulary) -> bool:
        if not link.sign or link.sign.text not in ("=", r"\coloneqq", r"\eqqcolon"):
            return False
        left, right = (link.right, link.left) if link.sign.text == r"\eqqcolon" else (link.left, link.right)
        if left and left[0].text == r"\Delta" and right:
            if any(atom.text in (r"\partial", r"\nabla") for atom in every(right)):
                return False  # the Laplacian, as in the model
            if left[1:]:  # ΔF := F − F̄
                left, right = left[:1], (Atom(BROKEN, left[0].span, words="Δ is not the Laplacian here"),)
        if not (right and _is_symbol(left)) or (link.sign.text == "=" and not link.is_first):
            return False
        if vocabulary.role(left[0]) or (vocabulary.is_mean(left[0]) and left[0].font):
            self.note_redefinition(left, right, self.applied(vocabulary))
            return False
        is_known = any(known.values(left[0]) is not None for known in self.abbreviations)
        if link.sign.text == "=" and (link.doubt or not _DEFINING.search(words)):
            return False
        self.forget(left)
        is_circular = any(stem(atom) == stem(left[0]) and atom.sub == left[0].sub for atom in every(right))
        is_constant = left[0].text in "CcK" and not left[0].font and not vocabulary.averages(right)  # soon reused
        if not (is_circular or is_constant or link.doubt or (is_known and link.sign.text == "=")):
            self.abbreviations = [_abbreviation(left, right, vocabulary), *self.abbreviations[: MAX_ABBREVIATIONS - 1]]
        return True

    def forget(self, left: Atoms) -> None:
        """The symbol that `left` spells, and every symbol whose definition rests on it."""
        pending = [left[0]] if _is_symbol(left) else []
        while pending:
            atom = pending.pop()
            for gone in [known for known in self.abbreviations if known.values(atom) is not None]:
                self.abbreviations.remove(gone)
                pending += [
                    other.head
                    for other in self.abbreviations
                    if any(gone.values(part) is not None for part in every(other.body))
                ]

    def note_redefinition(self, left: Atoms, right: Atoms, vocabulary: Vocabulary) -> None:
        """After m = ⟨x·X⟩/N the letter m is no longer the model's size, and after Y = X + U, Y is no signal."""
        (name, rest), roles = vocabulary.name(left[0]), {vocabulary.role(atom) for atom in every(right)}
        is_random = vocabulary.averages(right) or not roles.isdisjoint(RANDOM)
        is_scalar = vocabulary.roles.get(name) in ("size", "parameter") and not rest and is_random
        if not left[0].sup and (is_scalar or (vocabulary.roles.get(name) == "truth" and "noise" in roles)):
            self.redefined.setdefault(name, line_of(left[0].span))


def _is_symbol(atoms: Atoms) -> bool:
    """One letter, word or accented letter, with its scripts and perhaps its arguments."""
    if not 0 < len(atoms) <= 2 or (atoms[1:] and (atoms[1].words != "(" or atoms[1].sub or atoms[1].sup)):
        return False
    head = atoms[0]
    is_accented = len(head.arguments) == 1 == len(head.arguments[0]) and head.text not in (FENCE, r"\sqrt")
    is_power = spelled(head.sup).lstrip("-").isdigit() and len(head.sup) < 2 + (head.sup[0].text == "-")
    return (is_accented or bool(letter(replace(head, font="")))) and not is_power


def _abbreviation(left: Atoms, body: Atoms, vocabulary: Vocabulary) -> Abbreviation:
    inside = every(body)
    labels = {spelled(marks(atom.sup)) for atom in inside if vocabulary.role(atom) == "replica"}
    indices = {spelled((mark,)) for atom in inside if atom.text != r"\sum" for mark in atom.sub if not mark.sup}
    summed = {mark.text for atom in inside if atom.text == r"\sum" for mark in atom.sub}
    letters = [mark for mark in marks(left[0].sub) + marks(left[0].sup) if letter(mark)]
    variables = {
        spelled((mark,)) for mark in letters if not (vocabulary.role(mark) or is_index_of_size((mark,), vocabulary))
    }
    arguments = left[1] if left[1:] else None
    numbered = has_first_replica(body, vocabulary)
    return Abbreviation(left[0], frozenset(variables & (labels | indices) - summed), arguments, body, numbered)
