"""Findings as one HTML page. Formulas are MathML, so it has no script, font or image to fetch."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from importlib.resources import files

from latex2mathml.converter import convert

from hjsym import __version__
from hjsym.documents import typeset
from hjsym.documents.finding import Finding
from hjsym.documents.listing import VERDICTS, excerpt, heading, is_misprint, place_of, status, summary
from hjsym.documents.typeset import Row

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="generator" content="hjsym {version}">
<title>hjsym: {title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
<p>{summary}</p>
{navigation}
{sections}
</body>
</html>
"""


def page(findings: Sequence[Finding]) -> str:
    title = ", ".join(dict.fromkeys(finding.file or "typed claims" for finding in findings)) or "nothing to check"
    return _PAGE.format(
        version=__version__,
        title=escape(title),
        style=files(__package__).joinpath("report.css").read_text(encoding="utf-8"),
        summary=summary(findings),
        navigation=_navigation(findings),
        sections="\n".join(_section(finding, number) for number, finding in enumerate(findings, 1)),
    )


def _navigation(findings: Sequence[Finding]) -> str:
    counts = Counter[str](finding.verdict for finding in findings)
    filters = "".join(
        f'<label class="{name}"><input type="checkbox" id="show-{name}" checked> <b>{counts[name]} {name}</b></label> '
        for name in VERDICTS
    )
    links = " ".join(
        f'<a href="#finding-{number}">{escape(heading(finding) or f"line {finding.line}")}</a>'
        for number, finding in enumerate(findings, 1)
        if finding.outcome == "refuted" or is_misprint(finding)
    )
    return f"<nav>{filters}</nav>" + f"\n<nav>To correct: {links}</nav>" * bool(links)


def _section(finding: Finding, number: int) -> str:
    title = f"<b>{status(finding)}</b> {escape(heading(finding))} <small>{escape(place_of(finding))}</small>"
    steps = "".join(_content(part) + _table(rules) for part, rules in typeset.step_rows(finding))
    parts = [
        f"<h2>{title}</h2>",
        _content(typeset.claim_row(finding)),
        _table(typeset.evidence_rows(finding)),
        f"<pre>{escape(excerpt(finding))}</pre>" * is_misprint(finding),
        _folded("Witness", _table(typeset.witness_rows(finding)), is_open=True),
        _folded("Certificate", _table(typeset.certificate_rows(finding)), is_open=True),
        _folded("Steps", steps, is_open=False),
    ]
    return f'<section id="finding-{number}" class="{finding.verdict}">{"".join(parts)}</section>'


def _folded(title: str, content: str, *, is_open: bool) -> str:
    return content and f"<details{' open' * is_open}><summary>{title}</summary>{content}</details>"


def _table(rows: Iterable[Row]) -> str:
    cells = "".join(
        f"<dt>{escape(row.heading)}</dt><dd>{_content(row) if row.pieces else escape(row.text)}</dd>" for row in rows
    )
    return cells and f"<dl>{cells}</dl>"


def _content(row: Row) -> str:
    """MathML never breaks a line, so each term is an element of its own."""
    if not row.pieces:
        return f"<pre>{escape(row.text)}</pre>"
    return f'<div class="formula" title="{escape(row.text)}">{" ".join(map(_mathml, row.pieces))}</div>'


@lru_cache(maxsize=4096)
def _mathml(latex: str) -> str:
    """An empty group keeps a leading sign binary. Bars must be groups, and ′ is raised in the fonts already."""
    latex = re.sub(r"(\\left)?\\lvert", r"{\\left|", re.sub(r"(\\right)?\\rvert", r"\\right|}", latex))
    latex = re.sub("'+", lambda primes: rf"\text{{{'′' * len(primes[0])}}}", latex)
    return convert(r"\text{}" * latex.startswith(("+ ", "- ", "=", r"\leq", r"\geq")) + latex)
