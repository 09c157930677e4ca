"""From a claim to its verdict: first a direct proof, then the searches for a witness and for a certificate."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from hjsym.calculus.prover import Outside, Prover
from hjsym.claims.question import Statement, order_of, statement_of
from hjsym.claims.verdict import Verdict, of_chain
from hjsym.claims.witness import Witness
from hjsym.errors import InputError, LimitError
from hjsym.model import Model
from hjsym.model.shapes import real_constants
from hjsym.reading import read_claims
from hjsym.support.files import PathLike
from hjsym.support.float_errors import default_errstate
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import BigO, Call, Claim, Neg, children, terms_of, walk

if TYPE_CHECKING:
    from hjsym.certificates import Certificate
    from hjsym.claims.refutation import Refutation

_HIGH_ORDER = 9  # from here on a witness costs less than a normal form, which would be too long to show


@default_errstate
def check(claim: str, model: Model | PathLike = "nonsymmetric", *, real: Collection[str] = ()) -> Verdict:
    """Prove or refute `A = B`, `A <= B`, `A >= B` or a chain of them, for every prior and size that `model` allows.

    `real` names the claim's own constants of either sign. A chain's verdict lists its `links`.
    """
    loaded, constants = Model.load(model), real_constants(real)
    claims = read_claims(claim, loaded, constants)
    links = [decide(link, loaded, constants) for link in claims]
    return links[0] if len(links) == 1 else of_chain(claims, links)


def decide(claim: Claim, model: Model, real: Collection[str] = ()) -> Verdict:
    """The verdict on one link.

    InputError is raised for a claim that has no meaning in `model` or is past a limit, and for a model whose
    assumptions contradict each other.
    """
    verdict = _decided(statement_of(claim, model, real))
    if verdict.verdict == "refuted" or not _could_be_empty(model):
        return verdict
    from hjsym.claims.consistency import UNSHOWN, require_consistent

    proved = claim if verdict else None
    return verdict if require_consistent(model, proved, real) else replace(verdict, notes=(*verdict.notes, UNSHOWN))


def _could_be_empty(model: Model) -> bool:
    """With nothing assumed, it could only if a sign is asked of a difference or of an unknown function."""
    parts = (part for formula in model.positive for part in walk(formula))
    has_signs = any(isinstance(part, Neg) or (isinstance(part, Call) and part.function != "sqrt") for part in parts)
    return bool(model.declaration["assume"] or model.processes) or has_signs


def _decided(statement: Statement) -> Verdict:
    claim, model, real = statement
    verdict = Verdict("undecided", None, claim.span.line if claim.span else None, to_text(claim), statement=statement)
    has_remainder = any(isinstance(term, BigO) for side in children(claim) for term in terms_of(side))
    if order_of(claim) >= _HIGH_ORDER and not has_remainder:
        from hjsym.claims.refutation import GLANCE, Refutation

        if witness := Refutation(statement).witness(GLANCE):
            return replace(verdict, verdict="refuted", witness=witness)
    prover, obstacle = None, None
    try:
        if (prover := Prover(model, real)).proves(claim):
            return replace(verdict, verdict="proved")
    except Outside as error:
        obstacle = error.reason
    if has_remainder:
        if not obstacle and (certificate := _certificate(statement, quick=False)):
            return replace(verdict, verdict="proved", certificate=certificate)
        lacking = obstacle or "the difference is not shown to be of that order"
        return replace(verdict, reason=f"{lacking}, and no small system can refute a remainder")
    searched = _searched(verdict, statement, obstacle)
    return _explained(searched, statement, prover) if prover and searched.verdict != "proved" else searched


def _searched(verdict: Verdict, statement: Statement, obstacle: str | None) -> Verdict:
    """The two searches take turns with growing budgets, so that true and false claims are both quick."""
    from hjsym.claims.refutation import FULL, GLANCE, QUICK, Refutation

    search = Refutation(statement)
    for budget, quick in ((GLANCE, True), (QUICK, False)):
        if witness := search.witness(budget):
            return replace(verdict, verdict="refuted", witness=witness)
        if not obstacle and (certificate := _certificate(statement, quick=quick)):
            return replace(verdict, verdict="proved", certificate=certificate)
    if witness := search.witness(FULL) or search.close_look():
        return replace(verdict, verdict="refuted", witness=witness)
    return replace(verdict, reason=_why_undecided(statement.claim, obstacle, search))


def _certificate(statement: Statement, *, quick: bool) -> "Certificate | None":
    """An identity can need one only to combine assumed equalities, which is too rare to be tried first."""
    if statement.claim.relation != "=" or (statement.model.declaration["assume"] and not quick):
        from hjsym.certificates import find

        with suppress(Outside, LimitError):
            return find(*statement, quick=quick)
    return None


def _why_undecided(claim: Claim, obstacle: str | None, search: "Refutation") -> str:
    lacking = "the normal forms differ" if claim.relation == "=" else "no certificate was found"
    if not search.tried:
        return f"{obstacle or lacking}, and no small system that the model allows gave it a value"
    return f"{obstacle or lacking}, and no witness is among {len(search.tried)} small systems"


def _explained(verdict: Verdict, statement: Statement, prover: Prover) -> Verdict:
    from hjsym.claims.mending import Mending

    mending = Mending(statement, prover)
    notes = [*(() if mending.is_long else _conditions(statement, verdict.witness)), mending.holds_if_independent()]
    is_identity = statement.claim.relation == "="
    return replace(
        verdict,
        difference=mending.difference() if is_identity else None,
        corrected=mending.corrected() if verdict.witness else None,
        notes=tuple(note for note in notes if note),
    )


def _conditions(statement: Statement, witness: Witness | None) -> Iterator[str]:
    from hjsym.claims.consistency import PLAIN_DRAWS, has_example
    from hjsym.claims.mending import restrictions
    from hjsym.claims.refutation import SCREEN, Refutation

    for words, model in restrictions(statement, witness):
        narrower = statement._replace(model=model)
        with suppress(Outside, InputError):
            holds = Prover(model, statement.real).proves(statement.claim) or (
                witness is not None
                and statement.claim.relation != "="
                and not Refutation(narrower).seems_false(SCREEN)
                and _certificate(narrower, quick=True)
            )
            if holds and has_example(model, PLAIN_DRAWS):
                yield words
