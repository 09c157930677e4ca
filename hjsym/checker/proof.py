"""Checking a file of proofs, from its JSON to the text of what has been shown."""

import json
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from .assertions import Assertion, Hypotheses, check_names
from .document import Rejected, fields, listed
from .expansion import FormExpansion
from .grammar import Formula, frozen, minus, number, read_formula, words
from .inference import Inference
from .remainders import is_within

VERSION = 2
MAX_CERTIFICATES = 100_000
MAX_STEPS = 5_000
FREE_TERMS = 20_000
TERMS_PER_HINT = 12
"""A proof may make FREE_TERMS terms, and more only in proportion to its own length."""

_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def check_proof(document: dict[str, Any]) -> str:
    """Each model and claim of the file as text, once every proof has been checked. Raises Rejected otherwise."""
    if document.get("version") == 1:
        raise Rejected("version 1 holds no steps; add them with: hjsym replay FILE --certificate NEW_FILE")
    _, version, entries = fields(document, "format", "version", "certificates")
    if version != VERSION:
        raise Rejected(f"it has version {version!r:.20}, and this checker reads version {VERSION}")
    lines, shown = [], None
    for place, entry in enumerate(listed(entries, "certificates", 1, MAX_CERTIFICATES), 1):
        try:
            model, claim = check_entry(proof_in(entry))
        except Rejected as reason:
            raise Rejected(f"certificate {place}: {reason}") from None
        if model != shown:
            lines += ["model", *(f"  {line}" for line in model.describe())]
        shown = model
        lines.append(f"proved  {claim.describe()}")
    return "\n".join(lines).encode("ascii", "backslashreplace").decode()


def digest(entry: dict[str, Any]) -> str:
    """Of the keys that repeat the model and the claim in their author's words, which the checker cannot read."""
    words = {key: value for key, value in entry.items() if key not in ("label", "proof", "digest")}
    return sha256(json.dumps(words, sort_keys=True).encode()).hexdigest() if words else ""


def proof_in(entry: Any) -> Any:
    """The digest catches a slip of the editor, not a forger: only what is printed has been proved."""
    if not isinstance(entry, dict) or entry.get("digest", "") != digest(entry):
        raise Rejected("its claim or its model has been edited since the proof was made")
    return entry.get("proof")


def check_entry(proof: Any, expand: Callable[..., FormExpansion] = FormExpansion) -> tuple[Hypotheses, Assertion]:
    """What one proof shows. A subclass of FormExpansion can watch it."""
    try:
        return _checked(proof, expand)
    except _MALFORMED as error:
        raise Rejected(f"it is malformed ({type(error).__name__}: {error!s:.80})") from None


def _checked(proof: Any, expand: Callable[..., FormExpansion]) -> tuple[Hypotheses, Assertion]:
    table, assertion, rewrites, steps, slack = fields(proof, "model", "claim", "rewrites", "steps", "slack")
    model, claim = Hypotheses.read(table), Assertion.read(assertion)
    stated = [*model.formulas(), claim.left, claim.right, claim.remainder or number(0)]
    for formula in stated:
        check_names(model, formula)
    rules = {frozen(formula): own for formula, own in rewrites}
    hints = sum(len(rule[1]) for own in rules.values() for rule in own if rule[0] == "rename")
    expansion = expand(model, rules, FREE_TERMS + TERMS_PER_HINT * hints)
    inference = Inference(expansion, {index for formula in stated for index in words(formula, "index")})
    for place, step in enumerate(listed(steps, "steps", 1, MAX_STEPS), 1):
        try:
            inference.take(step)
        except Rejected as reason:
            raise type(reason)(f"step {place} fails, as {reason}") from None
    _conclude(expansion, claim, read_formula(slack))
    return model, claim


def goal_of(claim: Assertion, slack: Formula) -> Formula:
    """What the steps must show to vanish, or to be nonnegative: the gap between the two sides, less `slack`."""
    big, small = (claim.right, claim.left) if "<" in claim.relation else (claim.left, claim.right)
    return minus(minus(big, small), slack)


def _conclude(expansion: FormExpansion, claim: Assertion, slack: Formula) -> None:
    """The slack is within the remainder if there is one, positive for a strict inequality, and else 0."""
    if claim.remainder:
        is_allowed = is_within(expansion, slack, claim.remainder)
    else:
        is_allowed = expansion.is_positive(slack) if claim.relation in "<>" else slack == number(0)
    shown = expansion.vanishing if claim.relation == "=" else expansion.vanishing | expansion.nonnegative
    if not is_allowed or goal_of(claim, slack) not in shown:
        raise Rejected("its steps do not end in its claim")
