"""Why a display that does not hold in general may not be meant to. Any such reason makes it skipped, not refuted."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from hjsym.claims import Verdict
from hjsym.errors import InputError
from hjsym.latex.claims import Read, read
from hjsym.latex.prose import Hypothesis, Reach
from hjsym.latex.source.tokens import Token, inline_parts, source_of
from hjsym.latex.statements import Link, inline_links
from hjsym.latex.vocabulary import ENERGIES, RANDOM, Vocabulary
from hjsym.syntax import tree
from hjsym.syntax.printer import to_text

MAX_FORKS = 4  # places with two readings in a claim that may still be refuted


def doubt_about(reading: Read, link: Link, vocabulary: Vocabulary, redefined: Mapping[str, int]) -> str:
    """A reason that shows without deciding anything; "" if there is none."""
    if reason := _not_a_claim(reading.claim, link, vocabulary):
        return reason
    used = {node.name for node in tree.walk(reading.claim) if isinstance(node, tree.Name)}
    doubts = (f"line {line} gives {name} a meaning of its own" for name, line in redefined.items() if name in used)
    if len(reading.forks) > MAX_FORKS:
        return f"it is not proved as read, and has too many other readings: {reading.forks[0].message}"
    doubt = reading.doubt or next(doubts, "")
    return doubt and f"it is not proved in general, but {doubt}"


def _not_a_claim(claim: tree.Claim, link: Link, vocabulary: Vocabulary) -> str:
    if link.is_first and claim.relation == "=" and isinstance(claim.left, tree.Name):
        return f"it defines {claim.left.name} or fixes its value, which the model does otherwise or not at all"
    left, right = (
        {vocabulary.roles[node.name] for node in tree.walk(side) if isinstance(node, tree.Name)}
        for side in (claim.left, claim.right)
    )
    roles, nodes = left | right, list(tree.walk(claim))
    for node in nodes:
        if reason := _other_meaning(node, vocabulary):
            return f"it is not proved as read, and {reason}"
    if roles & {*ENERGIES} or any(isinstance(node, tree.Bracket | tree.Diff) for node in nodes):
        return ""
    if "noise" in roles:
        is_bound = claim.relation != "=" and not any(isinstance(node, tree.Mean) for node in nodes)
        return "it is a bound on the noise, which may be meant to hold on an event" * is_bound
    if "replica" in roles and left & {*RANDOM} and right & {*RANDOM}:
        return ""
    return f"it is a condition on {'the prior' if roles & {*RANDOM} else 'the parameters'}, not an identity"


def _other_meaning(node: tree.Node, vocabulary: Vocabulary) -> str:
    if not isinstance(node, tree.Diff | tree.Bracket | tree.Norm):
        return ""
    parts = list(tree.walk(node.body))
    roles = {vocabulary.roles[part.name] for part in parts if isinstance(part, tree.Name)}
    if isinstance(node, tree.Diff):
        varies = roles & {"parameter", *ENERGIES} or any(isinstance(part, tree.Bracket) for part in parts)
        return "" if varies else "it differentiates what does not vary in the model"
    if isinstance(node, tree.Bracket):
        is_idle = "noise" in roles and not roles & {"replica", "hamiltonian"}
        return "⟨…⟩ without a replica may be the mean over the noise" * is_idle
    is_matrix = isinstance(node.body, tree.Name) and vocabulary.ranks.get(node.body.name, 0) > 1
    return "the norm of the noise may be its operator norm" * is_matrix


def require_no_premise(prose: list[Token], vocabulary: Vocabulary, is_proved: Callable[[tree.Claim], bool]) -> None:
    """In "since E X = 0, …" the inline formula is a hypothesis, unless it holds anyway."""
    for is_formula, part in inline_parts(prose):
        for link in inline_links(part, vocabulary) if is_formula else ():
            premise = None
            with suppress(InputError):
                premise = read(link, vocabulary).claim if vocabulary.averages(link.left + link.right) else None
            if premise and not is_proved(premise):
                words = f"it is not proved in general, but the sentence around it says ${source_of(part)[:80]}$"
                raise InputError(words, premise.span)


def under_hypothesis(verdict: Verdict, hypothesis: Hypothesis, claim: tree.Claim) -> Verdict:
    """A refutation stands against a hypothesis on the prior if the claim fails on independent uniform signs too."""
    if hypothesis.reach <= (Reach.BOUND if claim.relation == "=" else Reach.NONE):
        return verdict
    from hjsym.documents.signs import fails_on_signs

    said = f"the sentence around it says {hypothesis.words}"
    if verdict.witness and verdict.statement and fails_on_signs(verdict.statement):
        return replace(
            verdict, notes=(*verdict.notes, f"{said}, but numerically it fails for the Rademacher prior too")
        )
    raise InputError(f"it is not proved in general, but {said}", claim.span)


def require_one_verdict(
    verdict: str, reading: Read, link: Link, vocabulary: Vocabulary, decide: Callable[[tree.Claim], Verdict]
) -> None:
    """Every other reading that has a meaning must be refuted too, or at least not be proved if this one is open."""
    for choices in range(1, 2 ** len(reading.forks)):
        try:
            other = read(link, vocabulary, choices).claim
            if decide(other).verdict in ("refuted", verdict):
                continue
        except InputError:
            continue
        fork = reading.forks[choices.bit_length() - 1]
        both = f"{to_text(reading.claim)} and {to_text(other)}"
        raise InputError(f"it has two readings, {both}: {fork.message}", fork.span)
