"""Findings as text for a terminal, and as LaTeX for a paper or a referee's report."""

from collections import Counter
from collections.abc import Sequence

from hjsym.documents.finding import Finding
from hjsym.syntax.latex import escape, to_latex
from hjsym.syntax.latex.fences import UNBALANCED
from hjsym.syntax.latex.tensors import MISMATCH

VERDICTS = ("proved", "refuted", "undecided", "skipped")


def place_of(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.file else ""


def heading(finding: Finding) -> str:
    """The label, unless it only repeats the place."""
    return "" if finding.label == place_of(finding) else finding.label or ""


def status(finding: Finding) -> str:
    if finding.expected == "refuted":
        return (
            "refuted, as expected" if finding.verdict == "refuted" else f"{finding.verdict}, but expected to be refuted"
        )
    return finding.verdict


def is_misprint(finding: Finding) -> bool:
    """Whether it was skipped for a fault that no reading of it could excuse."""
    return finding.verdict == "skipped" and (finding.reason or "").startswith(
        (UNBALANCED, "unbalanced braces", MISMATCH)
    )


def summary(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    expected = sum(finding.verdict == finding.expected == "refuted" for finding in findings)
    misprints = sum(map(is_misprint, findings))
    remarks = {
        "refuted": f" ({expected} as expected)" * bool(expected),
        "skipped": f" ({misprints} for unbalanced brackets or mismatched shapes)" * bool(misprints),
    }
    return ", ".join(f"{counts[name]} {name}{remarks.get(name, '')}" for name in VERDICTS)
