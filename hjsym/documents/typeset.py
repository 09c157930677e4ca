"""What the LaTeX fragment and the HTML report both show of a finding."""

import re
from contextlib import suppress
from typing import NamedTuple

from hjsym.documents.finding import Finding
from hjsym.documents.listing import heading, place_of, status
from hjsym.errors import InputError
from hjsym.latex import escape, to_latex
from hjsym.latex.printer import RELATIONS
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_claims, parse_expression
from hjsym.syntax.tree import Node

MAX_TYPESET = 20_000  # characters of a formula; a longer one is shown as text


class TypesetRow(NamedTuple):
    """`pieces` are the LaTeX of a formula, cut where a line may break. Without them the row is plain `text`."""

    heading: str
    text: str
    pieces: tuple[str, ...] = ()


def claim_row(finding: Finding) -> TypesetRow:
    return TypesetRow("", finding.claim, _pieces(finding.statement.claim, finding) if finding.statement else ())


def written_row(finding: Finding) -> TypesetRow:
    """The author's own LaTeX, for the report alone: in a LaTeX fragment it would be run."""
    text = finding.source or finding.claim
    return TypesetRow("", text, (text,) if 0 < len(text) <= MAX_TYPESET else ())


def evidence_rows(finding: Finding) -> list[TypesetRow]:
    rows = [
        TypesetRow("reason", finding.reason or ""),
        _formula("left − right", finding.difference or "", finding),
        _formula("should be", finding.corrected or "", finding),
        TypesetRow("mend", finding.mend),
        *(TypesetRow("note", note) for note in finding.notes),
    ]
    return [row for row in rows if row.text]


def witness_rows(finding: Finding) -> list[TypesetRow]:
    return [TypesetRow(*row) for row in finding.witness.rows()] if finding.witness else []


def certificate_rows(finding: Finding) -> list[TypesetRow]:
    """Each gap between the sides as a sum of terms that are visibly nonnegative."""
    evidence = finding.certificate.evidence if finding.certificate else ()
    gap = "right − left" if finding.statement and finding.statement.claim.relation == "<=" else "left − right"
    titles = [f"{gap}, sign case {number}" if evidence[1:] else gap for number in range(1, len(evidence) + 1)]
    return [
        TypesetRow(title, "", (*_pieces(node, finding), r"\geq 0"))
        for title, node in zip(titles, evidence, strict=True)
    ]


def step_rows(finding: Finding) -> list[tuple[TypesetRow, list[TypesetRow]]]:
    """Each part of the claim to which rules were applied, with those rules and their results."""
    parts: dict[str, list[TypesetRow]] = {}
    for step in finding.steps:
        parts.setdefault(step.where, []).append(_formula(step.rule, step.result, finding))
    return [(_formula("", where, finding), rows) for where, rows in parts.items()]


def _formula(title: str, text: str, finding: Finding) -> TypesetRow:
    if finding.statement and 0 < len(text) <= MAX_TYPESET:
        functions = finding.statement.model.functions
        with suppress(InputError):
            parsed = (
                parse_claims(text, functions=functions)
                if re.search(r"\s[<>]?=\s", text)
                else [parse_expression(text, functions=functions)]
            )
            if len(parsed) == 1:
                return TypesetRow(title, text, _pieces(parsed[0], finding))
    return TypesetRow(title, text)


def _pieces(node: Node, finding: Finding) -> tuple[str, ...]:
    ranks, symbols = finding.statement.model.ranks if finding.statement else {}, finding.symbols
    if isinstance(node, tree.Claim):
        first, *others = _pieces(node.right, finding)
        return (*_pieces(node.left, finding), f"{RELATIONS[node.relation]} {first}", *others)
    if not isinstance(node, tree.Add):
        return (to_latex(node, ranks, symbols),)
    zero = tree.Name("0")
    later = (to_latex(tree.Add((zero, term)), ranks, symbols).removeprefix("0 ") for term in node.terms[1:])
    return (to_latex(node.terms[0], ranks, symbols), *later)


def fragment(finding: Finding, *, steps: bool = False) -> str:
    """A paragraph for a document that loads amsmath and amssymb."""
    title = ", ".join(filter(None, [heading(finding), place_of(finding)]))
    rows = [claim_row(finding), *evidence_rows(finding), *witness_rows(finding)]
    rows += [row for part, rules in step_rows(finding) for row in (part, *rules)] if steps else []
    lines = [rf"\paragraph{{{status(finding).capitalize()}}} {escape(title)}".rstrip(), *map(_line, rows)]
    return "\n\n".join([*lines, finding.certificate.latex()] if finding.certificate else lines)


def _line(row: TypesetRow) -> str:
    body = rf"$\displaystyle {' '.join(row.pieces)}$" if row.pieces else rf"\texttt{{{escape(row.text)}}}"
    return rf"\emph{{{escape(row.heading)}:}} {body}" if row.heading else body
