"""From a paper's list of statements and the checks that ran, to one entry for each statement."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from hjsym.errors import InputError, shown
from hjsym.support.files import read_text

INDEX = "statements.txt"
EVIDENCE = ("proof", "certificate", "property", "numerical")  # strongest first
STANDINGS = ("holds", "fails", "unproved", "definition", "not_checked")

Role: TypeAlias = Literal["holds", "fails", "corrects"]
Entry: TypeAlias = dict[str, Any]


class Check(NamedTuple):
    """One test's part in one statement."""

    label: str
    role: Role
    evidence: str
    statement: str
    witness: str
    test: str
    passed: bool


def read_index(path: Path) -> dict[str, tuple[str, str]]:
    """Each label's standing before any check has run, and the reason. A line is `label | standing | reason`."""
    index: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        label, standing, reason = (part.strip() for part in [*f"{line} ".split(" | ", 2), "", ""][:3])
        standing, place = standing.lower(), f"{path}:{number}"
        if standing not in ("", *STANDINGS[2:]):
            raise InputError(f"{place}: {shown(standing)} is for checks to decide; write {', '.join(STANDINGS[2:])}")
        if standing in ("unproved", "not_checked") and not reason:
            raise InputError(f"{place}: {standing} needs a reason; write {label} | {standing} | why")
        if label in index:
            raise InputError(f"{place}: {shown(label)} is listed twice; give each statement its own label")
        index[label] = standing, reason
    return index


def entries(index: dict[str, tuple[str, str]], checks: Iterable[Check]) -> list[Entry]:
    """An entry for each label of `index`, in its order, and then for any other label that was checked."""
    by_label: dict[str, list[Check]] = defaultdict(list, {label: [] for label in index})
    for check in sorted(checks, key=lambda check: check.test):
        by_label[check.label].append(check)
    return [_entry(label, *index.get(label, ("", "")), found) for label, found in by_label.items()]


def _entry(label: str, standing: str, reason: str, checks: Sequence[Check]) -> Entry:
    support, refutations, corrections = (
        [check for check in checks if check.role == role] for role in ("holds", "fails", "corrects")
    )
    entry: Entry = {"label": label, "as_printed": "not_checked", "evidence": "none"}
    if broken := [check.test for check in checks if not check.passed]:
        entry["reason"] = f"its check did not pass: {broken[0]}"
    elif refutations and not (corrections and all(check.witness for check in refutations)):
        entry["reason"] = "a refutation counts only with a witness and a checked correction"
    elif refutations:
        entry |= {"as_printed": "fails", "evidence": _weakest(refutations), "statement": _statement(refutations)}
        entry["witness"] = " ".join(dict.fromkeys(check.witness for check in refutations))
    elif support:
        entry |= {"as_printed": "holds", "evidence": _weakest(support), "statement": _statement(support)}
        entry |= {"as_printed": standing, "reason": reason} if standing == "unproved" else {}
    elif standing == "definition" and not corrections:
        entry["as_printed"] = standing
    elif standing in ("unproved", "not_checked"):
        entry |= {"as_printed": standing, "reason": reason}
    else:
        entry["reason"] = "no check of it as printed was in this run"
    if corrections and entry["as_printed"] != "not_checked":
        entry |= {"corrected": _statement(corrections), "corrected_evidence": _weakest(corrections)}
    return entry | ({"checks": list(dict.fromkeys(check.test for check in checks))} if checks else {})


def _weakest(checks: Sequence[Check]) -> str:
    """Each check covers a part of the statement, so the whole is as sure as its least sure part."""
    return max((check.evidence for check in checks), key=EVIDENCE.index)


def _statement(checks: Sequence[Check]) -> str:
    return " ".join(dict.fromkeys(check.statement for check in checks))
