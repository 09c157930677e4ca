"""What is known of one claim, for people, for JSON and for notebooks."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from hjsym.claims.question import Statement
from hjsym.claims.witness import Witness
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Claim

if TYPE_CHECKING:
    from hjsym.calculus.tracing import Step
    from hjsym.certificates import Certificate


@dataclass(frozen=True, repr=False)
class Verdict:
    """`claim` is the claim as it was read. `difference` is left − right in normal form, unless that vanishes or is
    very long. `corrected` is a right side with which the checker proves a refuted identity. `notes` name extra
    assumptions under which the checker proves the claim. A chain has the verdict of its worst link.
    """

    verdict: Literal["proved", "refuted", "undecided", "skipped"]
    label: str | None = None
    line: int | None = None
    claim: str = ""
    reason: str | None = None
    difference: str | None = None
    corrected: str | None = None
    certificate: "Certificate | None" = None
    witness: Witness | None = None
    notes: tuple[str, ...] = ()
    links: tuple["Verdict", ...] = ()
    statement: Statement | None = field(default=None, compare=False)

    def __bool__(self) -> bool:
        """True only if it is proved, so that `assert check(…)` cannot pass by accident."""
        return self.verdict == "proved"

    @cached_property
    def steps(self) -> tuple["Step", ...]:
        """The steps of its proof, or else the rules that bring each side to normal form, traced on first use."""
        from hjsym.certificates import Certificate
        from hjsym.claims.explain import steps

        if not self.statement:
            return tuple(step for link in self.links for step in link.steps)
        return steps(self.statement, (self.certificate or Certificate(*self.statement)) if self else None)

    def record(self) -> dict[str, Any]:
        """The verdict for JSON, without its steps."""
        record = {
            "label": self.label,
            "line": self.line,
            "verdict": self.verdict,
            "claim": self.claim,
            "reason": self.reason,
            "difference": self.difference,
            "corrected": self.corrected,
            "certificate": self.certificate.record() if self.certificate else None,
            "witness": self.witness.record() if self.witness else None,
            "notes": list(self.notes),
        }
        return record | ({"links": [link.record() for link in self.links]} if self.links else {})

    def details(self) -> list[str]:
        """The lines that follow the verdict and the claim."""
        if self.links:
            return [line for link in self.links for line in str(link).splitlines()]
        rows = [
            ("reason", self.reason),
            *(self.witness.rows() if self.witness else ()),
            ("difference", self.difference),
            ("should be", self.corrected),
            *(("note", note) for note in self.notes),
        ]
        proof = str(self.certificate).splitlines() if self.certificate else []
        return [f"{heading:<11} {text}" for heading, text in rows if text] + proof

    def __str__(self) -> str:
        label = f"{self.label}: " if self.label else ""
        return "\n  ".join([f"{self.verdict}  {label}{self.claim}", *self.details()])

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        from hjsym.claims.explain import notebook_table

        return "\n\n".join(notebook_table(link) for link in self.links or [self])


def of_chain(claims: list[Claim], links: list[Verdict]) -> Verdict:
    worst = min(links, key=lambda link: ("refuted", "undecided", "proved").index(link.verdict))
    text = to_text(claims[0].left) + "".join(f" {claim.relation} {to_text(claim.right)}" for claim in claims)
    return Verdict(worst.verdict, None, worst.line, text, worst.reason, witness=worst.witness, links=tuple(links))
