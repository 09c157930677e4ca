"""Marks that tie a test to a paper's statements, for `pytest --claims-report=FILE`. A docstring states the claim."""

import pytest

from hjsym.errors import unknown
from hjsym.ledger.entries import EVIDENCE, Role

__all__ = ["corrects", "fails", "holds"]


def holds(*labels: str, by: str) -> pytest.MarkDecorator:
    """The test checks these statements as printed. `by` is "proof", "certificate", "property" or "numerical"."""
    return _mark(labels, "holds", by)


def fails(*labels: str, by: str) -> pytest.MarkDecorator:
    """The test asserts a refutation, and reports it with `record_property("witness", text)`."""
    return _mark(labels, "fails", by)


def corrects(*labels: str, by: str) -> pytest.MarkDecorator:
    """The test checks the corrected form of statements that fail as printed."""
    return _mark(labels, "corrects", by)


def _mark(labels: tuple[str, ...], role: Role, evidence: str) -> pytest.MarkDecorator:
    if evidence not in EVIDENCE:
        raise unknown("evidence", evidence, EVIDENCE)
    return pytest.mark.hjsym_statement(*labels, role=role, evidence=evidence)
