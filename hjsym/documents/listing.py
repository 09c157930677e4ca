"""Findings as text for a terminal."""

import re
from collections import Counter
from collections.abc import Sequence

from hjsym.documents.finding import Finding

VERDICTS = ("proved", "refuted", "undecided", "skipped")

_MISPRINTS = ("unbalanced", "shapes do not match")
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # a terminal would obey them


def place_of(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.file else ""


def heading(finding: Finding) -> str:
    """The label, unless it only repeats the place."""
    return "" if finding.label == place_of(finding) or not finding.file else finding.label or ""


def status(finding: Finding) -> str:
    if finding.expected == "refuted":
        return (
            "refuted, as expected" if finding.verdict == "refuted" else f"{finding.verdict}, but expected to be refuted"
        )
    return finding.verdict


def is_misprint(finding: Finding) -> bool:
    """Whether it was skipped for a fault that no reading of it could excuse."""
    return finding.verdict == "skipped" and (finding.reason or "").startswith(_MISPRINTS)


def excerpt(finding: Finding) -> str:
    """The source where reading stopped, with carets underneath."""
    lines = finding.fault.pointer().split("\n")[-2:] if finding.fault else []
    return "\n".join(line.removeprefix("    ") for line in lines)


def summary(findings: Sequence[Finding]) -> str:
    counts = Counter[str](finding.verdict for finding in findings)
    expected = sum(finding.verdict == finding.expected == "refuted" for finding in findings)
    misprints = sum(map(is_misprint, findings))
    remarks = {
        "refuted": f" ({expected} as expected)" * bool(expected),
        "skipped": f" ({misprints} for unbalanced brackets or mismatched shapes)" * bool(misprints),
    }
    listed = ", ".join(f"{counts[name]} {name}{remarks.get(name, '')}" for name in VERDICTS)
    return listed if findings else "nothing was checked: there is no claim and no displayed formula"


def described(finding: Finding, *, steps: bool = False) -> str:
    """The place and the verdict on one line, and under it the claim as it was read and the evidence."""
    lines = [finding.claim, *finding.details()]
    lines += excerpt(finding).splitlines() if is_misprint(finding) else []
    place = None
    for step in finding.steps if steps else ():
        lines += [step.where] * (place != (place := step.where)) + [f"  {step.rule}", f"    {step.result}"]
    title = "  ".join(filter(None, [place_of(finding), status(finding), heading(finding)]))
    text = "\n    ".join([title, *lines]) if finding.file else f"{title}  " + "\n  ".join(lines)
    return _CONTROLS.sub("\ufffd", text)


def listing(findings: Sequence[Finding], *, steps: bool = False) -> str:
    """One typed claim needs no summary."""
    parts = [described(finding, steps=steps) for finding in findings]
    if len(findings) != 1 or findings[0].file:
        parts.append("\n" * bool(parts) + summary(findings))
    return "\n".join(parts)
