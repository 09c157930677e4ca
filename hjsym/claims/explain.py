"""What helps a reader with a verdict: the steps, and how a false identity can be mended."""

from contextlib import suppress

from hjsym.calculus.derivation import Derivation, Step
from hjsym.calculus.kernel import Outside
from hjsym.claims.verdict import Statement
from hjsym.errors import InputError
from hjsym.syntax.printer import to_text


def steps(statement: Statement) -> tuple[Step, ...]:
    found: list[Step] = []
    for side in (statement.claim.left, statement.claim.right):
        with suppress(Outside, InputError):
            derivation = Derivation(to_text(side), statement.model, statement.real, record=True)
            derivation.terms()
            found += derivation.steps
    return tuple(dict.fromkeys(found))
