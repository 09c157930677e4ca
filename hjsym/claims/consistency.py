"""Whether anything meets a model's assumptions. If nothing does, every claim about the model is true and idle."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from hjsym.calculus.prover import Outside
from hjsym.certificates import find
from hjsym.claims.candidates import LEVELS, Candidates
from hjsym.errors import InputError
from hjsym.evaluator.allowed import Admission
from hjsym.evaluator.arithmetic import Balls
from hjsym.evaluator.comparison import Comparison
from hjsym.evaluator.products import conforming
from hjsym.model import Model
from hjsym.syntax import tree
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Claim, Relation

UNSHOWN = "no prior was found that meets the model's assumptions; if there is none, this says nothing"

_DRAWS = (6, 20, 60)  # at each level
_MOST_WORK = 1e8
_OPPOSITES: dict[Relation, tuple[Relation, ...]] = {
    "=": ("<", ">"),
    "<=": (">",),
    ">=": ("<",),
    "<": (">=",),
    ">": ("<=",),
}
_ABSURD = Claim(tree.number(1), "<=", tree.number(0))


@lru_cache(maxsize=64)
def has_example(model: Model) -> bool:
    """Whether a system is found that the model allows.

    A law that is named exists, though it may have too many atoms to list. So it is left out if nothing else is assumed
    of its signal.
    """
    named = {*model.laws, *model.spherical}
    if named and not any(model.signals_in(claim) & named for claim in _without_prior(model).assume):
        model = _without_prior(model)
    admission = Admission(model, Balls(_MOST_WORK))
    candidates = Candidates(Comparison(_ABSURD, model), admission)
    for level, count in zip(LEVELS, _DRAWS, strict=True):
        for _ in range(count):
            with suppress(InputError):
                if (draft := candidates.drawn(level)) and admission.allows(conforming(draft)):
                    return True
    return False


def _without_prior(model: Model) -> Model:
    return Model.declare(**{key: value for key, value in model.declaration.items() if key != "prior"})


@lru_cache(maxsize=64)
def contradiction(model: Model) -> str | None:
    """What the checker shows to be impossible, in words."""
    for claim, narrower, words in _absurdities(model):
        try:
            if find(claim, narrower, quick=True):
                return words
        except Outside:
            continue
        except InputError as error:
            return error.message if "contradict" in error.message else None
    return None


def _absurdities(model: Model) -> Iterator[tuple[Claim, Model, str]]:
    """That 1 <= 0, and for each assumption that the others imply its opposite."""
    for assumption in model.assume:
        others = replace(model, assume=tuple(claim for claim in model.assume if claim is not assumption))
        if others.roles == model.roles:
            for relation in _OPPOSITES[assumption.relation]:
                opposite = replace(assumption, relation=relation)
                yield opposite, others, f"{to_text(assumption)} is assumed, but the rest implies {to_text(opposite)}"
    yield _ABSURD, model, "they imply 1 <= 0"


def require_consistent(model: Model) -> bool:
    """Refuse assumptions that are shown to contradict each other. True if an example shows that they do not."""
    if has_example(model):
        return True
    if reason := contradiction(model):
        raise InputError(f"no prior meets the assumptions of the model {model.name}: {reason}; remove or mend one")
    return False
