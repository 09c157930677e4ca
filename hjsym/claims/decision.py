"""From a claim to its verdict."""

from collections.abc import Collection
from functools import partial

from hjsym.calculus.kernel import Kernel, Outside
from hjsym.claims.verdict import Statement, Verdict, of_chain
from hjsym.files import PathLike
from hjsym.model import Model
from hjsym.model.shapes import real_constants
from hjsym.syntax.parser import parse_claims
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Claim


def check(claim: str, model: Model | PathLike = "nonsymmetric", *, real: Collection[str] = ()) -> Verdict:
    """Prove or refute `A = B`, `A <= B`, `A >= B` or a chain of them, for every prior and size that `model` allows.

    `real` names the claim's own constants of either sign. A chain's verdict lists its `links`.
    """
    loaded = Model.load(model)
    claims = parse_claims(claim, functions=loaded.functions)
    links = [decide(link, loaded, real_constants(real)) for link in claims]
    return links[0] if len(links) == 1 else of_chain(claims, links)


def decide(claim: Claim, model: Model, real: Collection[str] = ()) -> Verdict:
    """The verdict on one link. A claim that has no meaning in `model`, or is past a limit, raises InputError."""
    statement = Statement(claim, model, tuple(real))
    verdict = partial(Verdict, line=claim.span.line if claim.span else None, claim=to_text(claim), statement=statement)
    try:
        if Kernel(model, real).proves(claim):
            return verdict("proved")
    except Outside as error:
        return verdict("undecided", reason=error.reason)
    return verdict("undecided", reason="no proof was found")
