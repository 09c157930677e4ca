"""From a claim to its verdict: the kernel, a short search for a witness, a certificate, and then a long search."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from hjsym.calculus.kernel import Kernel, Outside
from hjsym.claims.verdict import Statement, Verdict, of_chain
from hjsym.errors import InputError, LimitError
from hjsym.files import PathLike
from hjsym.model import Model
from hjsym.model.reading import read_claims
from hjsym.model.shapes import real_constants
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Claim

if TYPE_CHECKING:
    from hjsym.certificates import Certificate
    from hjsym.claims.refutation import Refutation
    from hjsym.claims.witness import Witness


def check(claim: str, model: Model | PathLike = "nonsymmetric", *, real: Collection[str] = ()) -> Verdict:
    """Prove or refute `A = B`, `A <= B`, `A >= B` or a chain of them, for every prior and size that `model` allows.

    `real` names the claim's own constants of either sign. A chain's verdict lists its `links`.
    """
    loaded, constants = Model.load(model), real_constants(real)
    claims = read_claims(claim, loaded, constants)
    links = [decide(link, loaded, constants) for link in claims]
    return links[0] if len(links) == 1 else of_chain(claims, links)


def decide(claim: Claim, model: Model, real: Collection[str] = ()) -> Verdict:
    """The verdict on one link. A claim that has no meaning in `model`, or is past a limit, raises InputError."""
    statement = Statement(claim, model, tuple(real))
    verdict = Verdict("proved", None, claim.span.line if claim.span else None, to_text(claim), statement=statement)
    try:
        if Kernel(model, real).proves(claim):
            return verdict
        obstacle = None
    except Outside as error:
        obstacle = error.reason
    from hjsym.claims.refutation import FULL_WORK, QUICK_WORK, Refutation

    search = Refutation(statement)
    if not (witness := search.witness(QUICK_WORK)):
        if not obstacle and (certificate := _certificate(statement)):
            return replace(verdict, certificate=certificate)
        witness = search.witness(FULL_WORK) or search.close_look()
    reason = None if witness else _why_undecided(claim, obstacle, search)
    return _explained(
        replace(verdict, verdict="refuted" if witness else "undecided", reason=reason), statement, witness
    )


def _certificate(statement: Statement) -> "Certificate | None":
    if statement.claim.relation != "=":
        from hjsym.certificates import find

        with suppress(Outside, LimitError):
            return find(*statement)
    return None


def _why_undecided(claim: Claim, obstacle: str | None, search: "Refutation") -> str:
    lacking = "the normal forms differ" if claim.relation == "=" else "no certificate was found"
    if not search.tried:
        return f"{obstacle or lacking}, and no small system that the model allows gave it a value"
    return f"{obstacle or lacking}, and no witness is among {len(search.tried)} small systems"


def _explained(verdict: Verdict, statement: Statement, witness: "Witness | None") -> Verdict:
    from hjsym.claims.mending import Mending

    mending = Mending(statement)
    notes = [*_conditions(statement), mending.holds_if_independent()]
    is_identity = statement.claim.relation == "="
    return replace(
        verdict,
        witness=witness,
        difference=mending.difference() if is_identity else None,
        corrected=mending.corrected() if witness else None,
        notes=tuple(note for note in notes if note),
    )


def _conditions(statement: Statement) -> Iterator[str]:
    from hjsym.claims.mending import restrictions
    from hjsym.claims.refutation import QUICK_WORK, Refutation

    for words, model in restrictions(statement):
        narrower = statement._replace(model=model)
        with suppress(Outside, InputError):
            if Kernel(model, statement.real).proves(statement.claim) or (
                statement.claim.relation != "="
                and not Refutation(narrower).seems_false(QUICK_WORK)
                and _certificate(narrower)
            ):
                yield words
