"""One relation under test. Hypothesis draws a place, float64 screens a batch there, and balls confirm the suspects."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from flint import arb
from hypothesis import assume, target
from hypothesis import strategies as st
from numpy.random import Generator

from hjsym.numeric.arrays import Floats
from hjsym.numeric.exact import spell
from hjsym.strategies.coordinates import Coordinates, roundings
from hjsym.weak.findings import Falsified, PropertyResult, Violation, rounded_up
from hjsym.weak.functions import Hopf
from hjsym.weak.hunt import Neighbourhood
from hjsym.weak.relations import Relation
from hjsym.weak.seeded import falsify

_FEWEST_DRAWS = 4
_ROUNDING_ATTEMPTS = 8
_SALTS = st.integers(0, 2**32)  # they tell apart the batches at one place


@dataclass(frozen=True)
class Example:
    """Values for the parameters of a trial's relation, and whether it is confirmed to fail there."""

    trial: "RelationTest"
    values: Coordinates
    fails: bool

    def __repr__(self) -> str:
        pairs = zip(self.trial.relation.parameters, self.values, strict=True)
        return f"<{', '.join(f'{name}={spell(value)}' for name, value in pairs)}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis would otherwise print every field."""
        printer.text(repr(self))

    def require(self) -> None:
        __tracebackhide__ = True
        if self.fails:
            self.trial.is_shrinking, self.trial.confirmed = True, self.values
            raise Falsified(partial(self.trial.relation.violation, self.values))


@dataclass(frozen=True)
class _Screened:
    """The worst example of a batch, by how much it exceeds its error in float64, and one that balls confirmed."""

    worst: Coordinates
    excess: float
    confirmed: Coordinates | None = None


@dataclass
class RelationTest:
    """The batches of one relation. Each has `size` examples, of which balls may confirm `suspects`.

    Only balls see a gap below float64's error, so the first `audits` batches also send them an unsuspected example.
    """

    relation: Relation
    tolerance: float
    size: int
    suspects: int
    audits: int
    errors: list[Floats] = field(default_factory=list)  # of each example in float64; nan for one left unsettled
    alarms: int = 0  # suspects that were cleared
    excused: float = 0.0  # the largest gap that was put down to a function's own noise
    confirmed: Coordinates | None = None  # the latest example that failed; Hypothesis ends on the simplest
    is_shrinking: bool = False
    batches: dict[tuple[Neighbourhood, int], _Screened] = field(default_factory=dict)
    verdicts: dict[Coordinates, bool] = field(default_factory=dict)

    def worst_examples(self) -> st.SearchStrategy[Example]:
        """About a drawn place, an example that fails, or else the one that comes closest."""
        return st.builds(self._worst_about, self.relation.scene.terrain.places(), _SALTS)

    def rounded(self, failing: Coordinates) -> st.SearchStrategy[Example]:
        """An example with fewer digits, by choices that Hypothesis shrinks."""
        return roundings(failing, self.relation.scene.box).map(lambda values: Example(self, values, self.fails(values)))

    def examples(self) -> st.SearchStrategy[Example]:
        """Both stages in one strategy, as a test that keeps a database needs them."""
        worst_examples = self.worst_examples()

        @st.composite
        def example(draw: st.DrawFn) -> Example:
            worst = draw(worst_examples)
            for _ in range(_ROUNDING_ATTEMPTS if worst.fails else 0):
                if (shorter := draw(self.rounded(worst.values))).fails:
                    return shorter
            return worst

        return example()

    def search(self, draws: int, seed: int) -> None:
        """Draw batches until one fails, and leave its shortest rounding that still fails in `confirmed`."""
        falsify(self.worst_examples(), Example.require, draws, seed, shrink=False)
        if self.confirmed:
            falsify(self.rounded(self.confirmed), Example.require, _ROUNDING_ATTEMPTS, seed)

    def _worst_about(self, place: Neighbourhood, salt: int) -> Example:
        """Screen the batch that these draws stand for, and steer Hypothesis to larger gaps."""
        # Hypothesis pads its first examples with zeros, which would round any failing example away.
        assume(salt != 0)
        if (place, salt) not in self.batches:
            assume(not self.is_shrinking)  # another batch would cost much, and its roundings are no shorter
            random = np.random.default_rng([salt, *np.array([*place.centre, place.length]).view(np.uint64)])
            with np.errstate(all="ignore"):
                x = self.relation.examples(*self.relation.scene.terrain.around(place, random, self.size), random)
                self.batches[place, salt] = self.screen(x, random)
        batch = self.batches[place, salt]
        target(batch.excess, label="violation")
        return Example(self, batch.confirmed or batch.worst, fails=batch.confirmed is not None)

    def screen(self, x: Floats, random: Generator) -> _Screened:
        x = x[:, np.isfinite(x).all(axis=0)]
        if not x.size:
            return _Screened((), 0.0)
        gap = self.relation.float_gap(x)
        excess = gap.value - gap.error
        is_suspect = ~(excess <= self.tolerance)
        errors = np.where(is_suspect, np.nan, gap.error)
        self.errors.append(errors)
        order = np.argsort(-excess, kind="stable")
        worst = _exact(x[:, order[0]]), float(np.nan_to_num(excess[order[0]]))
        # The worst suspects may all be float64's own cancellation, so the others are taken at random.
        suspects = order[is_suspect[order]]
        chosen = [*suspects[:1], *random.permutation(suspects[1:])][: self.suspects]
        audited = random.permutation(np.flatnonzero(~is_suspect))[: int(len(self.errors) <= self.audits)]
        for column in (*chosen, *audited):
            example = _exact(x[:, column])
            exact = self.relation.exact_gap(example, self.tolerance)
            if exact > self.tolerance:
                self.confirmed, self.verdicts[example] = example, True
                return _Screened(*worst, example)
            if is_suspect[column] and exact.is_finite():
                errors[column] = float(exact.rad())
                self.excused, self.alarms = max(self.excused, float(exact)), self.alarms + 1
        return _Screened(*worst)

    def fails(self, example: Coordinates) -> bool:
        if example not in self.verdicts:
            with np.errstate(all="ignore"):
                is_possible = self.relation.is_cheap or self._is_suspect(example)
                gap = self.relation.exact_gap(example, self.tolerance) if is_possible else arb(0)
            self.verdicts[example] = gap > self.tolerance
        return self.verdicts[example]

    def _is_suspect(self, example: Coordinates) -> bool:
        if not self.relation.contains(example):
            return False
        gap = self.relation.float_gap(np.array(example, dtype=float)[:, None])[0]
        return not (gap.value + gap.error <= self.tolerance or gap.error > abs(gap.value))


def _exact(column: Floats) -> Coordinates:
    return tuple(Fraction(repr(entry)) for entry in column.tolist())


def trials_of(relations: Sequence[Relation], examples: int, tolerance: float) -> tuple[list[RelationTest], int]:
    """Share the examples of a property among its relations; and the number of batches for each."""
    # A draw costs as much as a thousand values of a formula, and Hypothesis starts to steer after ten draws.
    batches = min(3 * examples ** (1 / 3), 20 + examples / 5_000)
    draws = max(min(_FEWEST_DRAWS, ceil(examples / len(relations))), round(batches / len(relations)))
    confirmations = min(function.confirmations for function in relations[0].functions) / len(relations)
    # Hypothesis repeats some of its draws, and a quarter of each batch stays at one place.
    size = ceil(1.6 * examples / len(relations) / draws)
    suspects, audits = max(2, ceil(confirmations / draws)), ceil(confirmations / 8)
    return [RelationTest(relation, tolerance, size, suspects, audits) for relation in relations], draws


def judge(label: str, relations: Sequence[Relation], examples: int, tolerance: float, seed: int) -> PropertyResult:
    """The verdict on a property that is made of these relations."""
    trials, draws = trials_of(relations, examples, tolerance)
    is_drawn = relations[0].every_example() is None
    for number, trial in enumerate(trials):
        if is_drawn:
            trial.search(draws, seed + number)
        else:
            any(trial.screen(x, np.random.default_rng(seed)).confirmed for x in trial.relation.every_example() or ())
        if trial.confirmed:
            return result_of(label, trials)
    result = result_of(label, trials)
    return replace(result, examples=min(result.examples, examples)) if is_drawn else result


def result_of(label: str, trials: Sequence[RelationTest]) -> PropertyResult:
    """What the batches so far have shown. A failure counts even if Hypothesis abandoned its draw halfway."""
    drawn = np.concatenate([[], *(errors for trial in trials for errors in trial.errors)])
    resolved, tolerance = drawn[np.isfinite(drawn)], trials[0].tolerance
    for trial in trials:
        if trial.confirmed:
            return PropertyResult(label, "refuted", drawn.size, tolerance, trial.relation.violation(trial.confirmed))
    if resolved.size <= min(10, drawn.size // 4):
        return PropertyResult(label, "undecided", resolved.size, tolerance, note="too few examples could be evaluated")
    alarms = sum(trial.alarms for trial in trials)
    is_solver = any(isinstance(function, Hopf) and not function.is_dear for function in trials[0].relation.functions)
    note = f"certified values overruled float64 on {alarms} of them" if alarms and is_solver else ""
    reached = max(tolerance, float(np.median(resolved)), *(trial.excused for trial in trials))
    return PropertyResult(label, "held", resolved.size, rounded_up(reached), note=note)


def largest_violation(relation: Relation, examples: int, tolerance: float, seed: int) -> Violation | None:
    """The worst confirmed example of a run that does not stop at a failure, and so keeps climbing."""
    (trial,), draws = trials_of([relation], examples, tolerance)
    trial.suspects = trial.audits = 0
    falsify(trial.worst_examples(), Example.require, draws, seed)
    ranked = sorted(trial.batches.values(), key=lambda batch: -batch.excess)
    confirmed = (batch.worst for batch in ranked[:_FEWEST_DRAWS] if batch.worst and trial.fails(batch.worst))
    return next(map(relation.violation, confirmed), None)
