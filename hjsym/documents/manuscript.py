"""A manuscript's displays, each proved, refuted, left undecided, or skipped with the reason."""

import re
from dataclasses import replace
from pathlib import Path

from hjsym.claims import Verdict, decide
from hjsym.documents.finding import Finding, expecting_refutation, line_of
from hjsym.documents.scope import Scope
from hjsym.errors import InputError, Span
from hjsym.model.reading import vocabulary_of
from hjsym.model.shapes import resolve
from hjsym.progress import progress
from hjsym.syntax import tree
from hjsym.syntax.latex.atoms import every
from hjsym.syntax.latex.claims import Read, read
from hjsym.syntax.latex.displays import Display, displays
from hjsym.syntax.latex.macros import Expander
from hjsym.syntax.latex.statements import Link, links_of
from hjsym.syntax.latex.symbols import has_first_replica
from hjsym.syntax.latex.vocabulary import ENERGIES, RANDOM, Vocabulary
from hjsym.syntax.parser import parse_expression
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Node

MAX_FORKS = 3  # places with two readings in a claim that may still be refuted

_DIRECTIVE = re.compile(
    r"\s*(?:(?P<keyword>model|real)\s+|(?P<skip>skip)\b|(?P<expect>expect\s+refuted)\s*$|(?:let\s+)?(?P<key>[^=]+?)\s*:?=)"
)


class Manuscript:
    def __init__(self, path: Path, scope: Scope) -> None:
        self.expander, self.scope = Expander.of_file(path), scope
        self.notation: dict[str, Node] = {}
        self.numbered = False
        self.redefined: dict[str, int] = {}
        """The model's symbols that the author uses for something else, with the line that says so."""
        self.mark = ""
        """"skip" or "expect", if a comment has asked that of the next display."""

    def check(self) -> list[Finding]:
        findings: list[Finding] = []
        for item in progress(displays(self.expander), "displays"):
            if isinstance(item, Span):
                self.obey(item)
            else:
                findings += self.findings(item)
                self.mark = ""
        return findings

    def obey(self, comment: Span) -> None:
        match = _DIRECTIVE.match(comment.text, comment.start, comment.end)
        if not match:
            raise InputError(
                r"this hjsym comment is none of: model NAME, real a b, skip, expect refuted, \sigma = x", comment
            )
        rest = comment._replace(start=match.end())
        if match["keyword"]:
            self.scope = self.scope.declare(match["keyword"], rest)
        elif match["key"]:
            self.notation[match["key"]] = self.meaning(rest)
        else:
            self.mark = "skip" if match["skip"] else "expect"

    def meaning(self, source: Span | str) -> Node:
        """A plain formula, in which a symbol declared earlier by a plain name may stand."""
        names = {key: ((), node) for key, node in self.notation.items() if key not in self.scope.model.roles}
        formula = parse_expression(source, functions=self.scope.functions)
        formula = replace(self.scope, abbreviations=names).written_out(formula)
        resolve(formula, self.scope.model, self.scope.real)
        return formula

    def vocabulary(self) -> Vocabulary:
        """Keys are expanded at each display, since they may be the author's macros."""
        declared = {key: self.meaning(text) for key, text in self.scope.model.notation.items()} | self.notation
        vocabulary = vocabulary_of(self.scope.model, self.scope.real).with_notation(declared, self.expander.expand)
        return replace(vocabulary, numbered=self.numbered)

    def findings(self, display: Display) -> list[Finding]:
        vocabulary = self.vocabulary()
        links = links_of(display, vocabulary)
        self.numbered |= any(has_first_replica(link.left + link.right, vocabulary) for link in links)
        vocabulary = replace(vocabulary, numbered=self.numbered)
        findings = [self.finding(link, vocabulary) for link in links]
        return expecting_refutation(findings) if self.mark == "expect" else findings

    def finding(self, link: Link, vocabulary: Vocabulary) -> Finding:
        try:
            if self.mark == "skip":
                raise InputError("a comment asks to skip it", link.row)
            self.note_redefinition(link, vocabulary)
            reading = read(link, vocabulary)
            verdict = self.decide(reading.claim)
            if verdict.verdict != "proved":
                self.rule_out_false_alarm(link, reading, vocabulary)
        except InputError as error:
            return _skipped(link, error)
        except RecursionError:
            return _skipped(link, InputError("it is nested too deep; simplify the formula", link.row))
        return Finding.at(verdict, reading.claim.span or link.row, link.label)

    def decide(self, claim: tree.Claim) -> Verdict:
        return decide(claim, self.scope.model, self.scope.real)

    def note_redefinition(self, link: Link, vocabulary: Vocabulary) -> None:
        """After m = ⟨x·X⟩/N, the letter m is no longer the model's size."""
        if len(link.left) != 1 or not link.sign or link.sign.text not in ("=", r"\coloneqq") or link.left[0].sup:
            return
        name, rest = vocabulary.name(link.left[0])
        is_random = vocabulary.averages(link.right) or any(vocabulary.role(a) in RANDOM for a in every(link.right))
        if vocabulary.roles.get(name) in ("size", "parameter") and not rest and is_random:
            self.redefined.setdefault(name, line_of(link.row))

    def rule_out_false_alarm(self, link: Link, reading: Read, vocabulary: Vocabulary) -> None:
        """Raise the reason why a claim that does not hold in general may not be meant to."""
        claim = reading.claim
        if reason := _not_a_claim(claim, link, vocabulary):
            raise InputError(reason, claim.span)
        used = {node.name for node in tree.walk(claim) if isinstance(node, tree.Name)}
        doubts = (
            f"line {line} gives {name} a meaning of its own" for name, line in self.redefined.items() if name in used
        )
        if doubt := reading.doubt or next(doubts, ""):
            raise InputError(f"it is not proved in general, but {doubt}", claim.span)
        if len(reading.forks) > MAX_FORKS:
            raise InputError(f"it has too many readings: {reading.forks[0].message}", reading.forks[0].span)
        for choices in range(1, 2 ** len(reading.forks)):
            try:
                other = read(link, vocabulary, choices).claim
                if self.decide(other).verdict == "refuted":
                    continue
            except InputError:
                continue
            fork = reading.forks[choices.bit_length() - 1]
            raise InputError(f"it has two readings, {to_text(claim)} and {to_text(other)}: {fork.message}", fork.span)


def _not_a_claim(claim: tree.Claim, link: Link, vocabulary: Vocabulary) -> str:
    if link.is_first and claim.relation == "=" and isinstance(claim.left, tree.Name):
        return f"it defines {claim.left.name} or fixes its value, which the model does otherwise or not at all"
    left, right = (
        {vocabulary.roles[node.name] for node in tree.walk(side) if isinstance(node, tree.Name)}
        for side in (claim.left, claim.right)
    )
    roles = left | right
    if roles & {*ENERGIES, "noise"} or any(isinstance(node, tree.Bracket | tree.Diff) for node in tree.walk(claim)):
        return ""
    if "replica" in roles and left & {*RANDOM} and right & {*RANDOM}:
        return ""
    return f"it is a condition on {'the prior' if roles & {*RANDOM} else 'the parameters'}, not an identity"


def _skipped(link: Link, error: InputError) -> Finding:
    place = error.span if error.span and error.span.file else link.row
    where = f"{place.file}, " * (place.file != link.row.file) + f"line {line_of(place)}, column {place.column}"
    verdict = Verdict("skipped", claim=link.source, reason=f"{error.message} ({where})")
    return Finding.at(verdict, link.row, link.label, fault=place)
