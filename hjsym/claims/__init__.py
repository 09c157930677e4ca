"""Verdicts on claims: proved by the checker, refuted by a witness, or undecided."""

from hjsym.claims.decision import check, decide
from hjsym.claims.verdict import Verdict
from hjsym.claims.witness import Witness

__all__ = ["Verdict", "Witness", "check", "decide"]
