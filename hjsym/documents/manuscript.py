"""A manuscript's displays, each proved, refuted, left undecided, or skipped with the reason."""

import re
from dataclasses import replace
from pathlib import Path

from hjsym.claims import Verdict, decide
from hjsym.documents import alarms
from hjsym.documents.comments import requests
from hjsym.documents.finding import INTERNAL_ERROR, Finding, expecting_refutation, line_of
from hjsym.documents.glossary import Glossary
from hjsym.documents.own_definitions import Conventions, is_identity
from hjsym.documents.scope import Scope
from hjsym.errors import InputError, Span
from hjsym.latex.claims import Read, read
from hjsym.latex.formulas import expression_of
from hjsym.latex.source.displays import Display, displays
from hjsym.latex.source.macros import Expander
from hjsym.latex.statements import Link, links_of
from hjsym.latex.vocabulary import Vocabulary
from hjsym.model.reading import is_latex, is_reversed, vocabulary_of
from hjsym.model.shapes import resolve
from hjsym.support.progress import progress
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_expression
from hjsym.syntax.tree import Node


class Manuscript:
    def __init__(self, path: Path, scope: Scope) -> None:
        self.expander, self.scope = Expander.of_file(path), scope
        self.notation: dict[str, Node] = {}
        self.table: dict[str, Node] = {}
        self.symbols = vocabulary_of(scope.model, scope.real)
        self.glossary = Glossary()
        self.verdicts: dict[object, Verdict] = {}
        self.conventions = Conventions()
        self.mark = ""
        """"skip" or "expect", if a comment has asked that of the next display."""
        self.adopt_table()

    def check(self) -> list[Finding]:
        findings: list[Finding] = []
        for item in progress(displays(self.expander), "displays"):
            if isinstance(item, Span):
                self.obey(item)
            else:
                vocabulary = self.vocabulary()
                try:
                    findings += self.findings(item, vocabulary)
                except Exception as error:
                    findings.append(_unchecked(Link("", item.opener.span, ""), error))
                self.mark = ""
        return findings

    def obey(self, comment: Span) -> None:
        for kind, rest, key in requests(comment):
            if kind == "notation":
                self.declare(key, rest)
            elif kind in ("skip", "expect"):
                self.mark = kind
            else:
                self.scope = self.scope.declare(kind, rest)
                self.symbols = vocabulary_of(self.scope.model, self.scope.real)
                if kind == "model":
                    self.adopt_table()

    def adopt_table(self) -> None:
        """The model's [notation] takes the place of the last model's, and leaves the comments' alone."""
        own = {key: node for key, node in self.notation.items() if self.table.get(key) is not node}
        self.notation = {}
        for key, text in self.scope.model.notation.items():
            self.declare(key, Span(text, 0, len(text)))
        self.table, self.notation = self.notation, self.notation | own

    def declare(self, key: str, meaning: Span) -> None:
        """In a meaning, plain or LaTeX, the symbols declared earlier may stand."""
        scope, text = self.scope, meaning.text[meaning.start : meaning.end]
        if is_reversed(key, text, scope.model):
            self.notation[text] = tree.Name(key)
        elif is_latex(meaning) or re.search(r"[_^]\{", text):
            self.declare_latex(key, meaning)
        elif re.fullmatch(r"\\?\w+\(\w+(, *\w+)*\)", key) and key.partition("(")[0] not in scope.model.roles:
            line = key.lstrip("\\") + f" = {text}"
            self.scope = scope.declare("let", Span(line, 0, len(line)))
        else:
            names = {name.lstrip("\\"): node for name, node in self.notation.items()}
            known = {name: ((), node) for name, node in names.items() if name not in scope.model.roles}
            formula = parse_expression(meaning, functions=scope.functions)
            formula = replace(scope, abbreviations={**scope.abbreviations, **known}).written_out(formula)
            resolve(formula, scope.model, scope.real)
            self.notation[key] = formula

    def declare_latex(self, key: str, meaning: Span) -> None:
        """What is no formula by itself may be a definition with labels or indices, such as R_{a,b} = x^a·x^b."""
        text = meaning.text[meaning.start : meaning.end].strip("$ ")
        vocabulary = self.vocabulary()
        try:
            tokens = [token._replace(span=meaning) for token in self.expander.expand(text)]
            self.notation[key] = expression_of(tokens, meaning, self.glossary.applied(vocabulary))
        except InputError:
            if not re.search(r"[_^]", key):
                raise
            definition = self.expander.expand(rf"${key.strip('$ ')} \coloneqq {text}$")
            self.glossary.read_text([token._replace(span=meaning) for token in definition], vocabulary)

    def vocabulary(self) -> Vocabulary:
        """Keys are expanded at each display, since they may be the author's macros."""
        symbols = replace(self.symbols, templates=self.scope.templates)
        return symbols.with_notation(self.conventions.notation | self.notation, self.expander.expand)

    def findings(self, display: Display, vocabulary: Vocabulary) -> list[Finding]:
        glossary = self.glossary
        for link in glossary.read_text(display.text, vocabulary):
            self.conventions.compare(link, vocabulary, self.scope)
        vocabulary = self.vocabulary()
        links = links_of(display, glossary.applied(vocabulary))
        glossary.note_replicas(links, vocabulary)
        findings = []
        for link in links:
            if self.mark == "skip":
                link = replace(link, fault=InputError("a comment asks to skip it", link.row))
            elif glossary.read_display(link, display, vocabulary) and link.sign:
                link = replace(link, fault=InputError("it is a definition", link.sign.span))
            findings.append(self.finding(link, display, glossary.applied(vocabulary)))
        return expecting_refutation(findings) if self.mark == "expect" else findings

    def finding(self, link: Link, display: Display, vocabulary: Vocabulary) -> Finding:
        try:
            self.conventions.compare(link, vocabulary, self.scope)
            reading = read(link, vocabulary)
            verdict = self.verdict(reading, link, display, vocabulary)
        except Exception as error:
            return _unchecked(link, error)
        return Finding.at(verdict, reading.claim.span or link.row, link.label)

    def verdict(self, reading: Read, link: Link, display: Display, vocabulary: Vocabulary) -> Verdict:
        """Raises the reason, if there is one, why a claim that is not proved may still be no mistake."""
        claim, doubt = reading.claim, alarms.doubt_about(reading, link, vocabulary, self.glossary.redefined)
        if doubt and not self.is_proved(claim):
            raise InputError(doubt, claim.span)
        if verdict := self.decide(claim):
            return verdict
        alarms.require_no_premise(display.prose, vocabulary, self.is_proved)
        alarms.require_one_verdict(verdict.verdict, reading, link, vocabulary, self.decide)
        verdict = alarms.under_hypothesis(verdict, link.hypothesis, claim)
        return replace(verdict, notes=(*verdict.notes, *filter(None, [self.conventions.remark])))

    def decide(self, claim: tree.Claim) -> Verdict:
        """A manuscript often repeats a formula, and a chain's other readings repeat its links."""
        key = (claim, self.scope.model, self.scope.real)
        if key not in self.verdicts:
            self.verdicts[key] = decide(*key)
        return self.verdicts[key]

    def is_proved(self, claim: tree.Claim) -> bool:
        """An identity needs no search for a witness that no one would see."""
        return is_identity(claim, self.scope) if claim.relation == "=" else bool(self.decide(claim))


def _unchecked(link: Link, error: Exception) -> Finding:
    """Whatever stops one display, even a fault of ours, must not cost the others their verdicts."""
    if isinstance(error, RecursionError):
        error = InputError("it is nested too deep; simplify the formula")
    if not isinstance(error, InputError):
        reason = f"{INTERNAL_ERROR} ({type(error).__name__}: {error})"
        return Finding.at(Verdict("undecided", claim=link.source, reason=reason), link.row, link.label)
    place = error.span if error.span and error.span.file else link.row
    where = f"{place.file}, " * (place.file != link.row.file) + f"line {line_of(place)}, column {place.column}"
    verdict = Verdict("skipped", claim=link.source, reason=f"{error.message} ({where})")
    return Finding.at(verdict, link.row, link.label, fault=place)
