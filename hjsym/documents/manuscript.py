"""A manuscript's displays, each proved, refuted, left undecided, or skipped with the reason."""

import re
from dataclasses import replace
from pathlib import Path

from hjsym.claims import Verdict, decide
from hjsym.documents import alarms
from hjsym.documents.conventions import Conventions, is_identity
from hjsym.documents.finding import INTERNAL_ERROR, Finding, expecting_refutation, line_of
from hjsym.documents.glossary import Glossary
from hjsym.documents.scope import Scope
from hjsym.errors import InputError, Span
from hjsym.model.reading import vocabulary_of
from hjsym.model.shapes import resolve
from hjsym.progress import progress
from hjsym.syntax import tree
from hjsym.syntax.latex.claims import Read, read
from hjsym.syntax.latex.displays import Display, displays
from hjsym.syntax.latex.macros import Expander
from hjsym.syntax.latex.statements import Link, links_of
from hjsym.syntax.latex.vocabulary import Vocabulary
from hjsym.syntax.parser import parse_expression
from hjsym.syntax.tree import Node

_DIRECTIVE = re.compile(
    r"\s*(?:(?P<keyword>model|real)\s+|(?P<skip>skip)\b|(?P<expect>expect\s+refuted)\s*$|(?:let\s+)?(?P<key>[^=]+?)\s*:?=)"
)


class Manuscript:
    def __init__(self, path: Path, scope: Scope) -> None:
        self.expander, self.scope = Expander.of_file(path), scope
        self.symbols = vocabulary_of(scope.model, scope.real)
        self.notation: dict[str, Node] = {}
        self.glossary = Glossary()
        self.verdicts: dict[object, Verdict] = {}
        self.conventions = Conventions()
        self.mark = ""
        """"skip" or "expect", if a comment has asked that of the next display."""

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
        match = _DIRECTIVE.match(comment.text, comment.start, comment.end)
        if not match:
            raise InputError(
                r"this hjsym comment is none of: model NAME, real a b, skip, expect refuted, \sigma = x", comment
            )
        rest = comment._replace(start=match.end())
        if match["keyword"]:
            self.scope = self.scope.declare(match["keyword"], rest)
            self.symbols = vocabulary_of(self.scope.model, self.scope.real)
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
        return self.symbols.with_notation(self.conventions.notation | declared, self.expander.expand)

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
