"""Screen many examples in float64, confirm the suspects in balls, and shrink the first that is confirmed."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor, log10

import numpy as np
from flint import arb
from numpy.random import Generator

from hjsym.equation.equation import Floats
from hjsym.numeric.balls import precision
from hjsym.numeric.exact import spell
from hjsym.weak.findings import Finding, Witness, rounded_up
from hjsym.weak.functions import Hopf, Point
from hjsym.weak.laws import Law
from hjsym.weak.rough import Rough
from hjsym.weak.typed_formula import Formula

BATCH = 20_000
_SHRINKING_ATTEMPTS = 400


def judge(label: str, laws: Sequence[Law], examples: int, tolerance: float, random: Generator) -> Finding:
    """Share the examples among the laws of one property."""
    errors: list[Floats] = []
    reached, alarms = tolerance, 0
    confirmations = min(function.confirmations for function in laws[0].functions)
    for number, law in enumerate(laws):
        share = max(1, _share(examples, number, len(laws))) if law.total is None else law.total
        audits = _share(max(1, confirmations // 8), number, len(laws))
        trial = _Trial(law, tolerance, max(4, confirmations // len(laws)), audits)
        for done in range(0, share, BATCH):
            if (example := trial.search(law.draw(random, min(BATCH, share - done)), random)) is not None:
                tried = sum(map(len, errors + trial.errors))
                return Finding(label, "refuted", tried, tolerance, trial.witness(trial.shrink(example)))
        errors += trial.errors
        reached, alarms = max(reached, trial.excused), alarms + trial.alarms
    drawn = np.concatenate([[], *errors])
    resolved = drawn[np.isfinite(drawn)]
    if resolved.size <= min(10, drawn.size // 4):
        return Finding(label, "undecided", resolved.size, tolerance, note="too few examples could be evaluated")
    is_solver = any(isinstance(function, Hopf) and not function.is_dear for function in laws[0].functions)
    note = f"certified values overruled float64 on {alarms} of them" if alarms and is_solver else ""
    return Finding(label, "held", resolved.size, rounded_up(max(reached, float(np.median(resolved)))), note=note)


def _share(total: int, number: int, parts: int) -> int:
    return (total + parts - 1 - number) // parts


class _Trial:
    """`errors` has the float64 error of each example, or nan for one that was left unsettled."""

    def __init__(self, law: Law, tolerance: float, budget: int, audits: int) -> None:
        self.law, self.tolerance, self.budget, self.audits = law, tolerance, budget, audits
        self.is_cheap = all(isinstance(function, Formula) for function in law.functions)
        self.errors: list[Floats] = []
        self.alarms = 0  # suspects that were cleared
        self.excused = 0.0  # the largest gap that was put down to a function's own noise

    def search(self, x: Floats, random: Generator) -> Point | None:
        x = x[:, np.isfinite(x).all(axis=0)]
        gap = self._screen(x)
        excess = gap.value - gap.error
        is_suspect = ~(excess <= self.tolerance)
        errors = np.where(is_suspect, np.nan, gap.error)
        self.errors.append(errors)
        # The worst suspects may all be float64's own cancellation, so others are drawn at random. Unsuspected
        # examples fill a few places too: only balls see a gap below float64's error.
        suspects = np.flatnonzero(is_suspect)[np.argsort(-excess[is_suspect], kind="stable")]
        worst, others = np.split(suspects, [self.budget // 4])
        audited = random.permutation(np.flatnonzero(~is_suspect))[: self.audits]
        for column in (*worst, *random.permutation(others)[: self.budget - len(worst)], *audited):
            example = [Fraction(repr(entry)) for entry in x[:, column].tolist()]
            exact = self._gap(example) if self.law.admits(example) else arb("nan")
            if exact > self.tolerance:
                return example
            if is_suspect[column] and exact.is_finite():
                errors[column] = float(exact.rad())
                self.excused, self.alarms = max(self.excused, float(exact)), self.alarms + 1
        return None

    def shrink(self, example: Point) -> Point:
        """Shorter and smaller numbers that still violate the law."""
        best, attempts = list(example), _SHRINKING_ATTEMPTS
        for _ in range(2):
            for axis in range(len(best)):
                for value in simpler(best[axis], self.law.scene.box):
                    # Equal entries, such as t and t′, move together first.
                    together = [value if entry == best[axis] else entry for entry in best]
                    alone = [*best[:axis], value, *best[axis + 1 :]]
                    attempts -= 1
                    options = [alone] if alone == together else [together, alone]
                    if attempts > 0 and (found := next(filter(self._violates, options), None)):
                        best = found
                        break
        return best

    def witness(self, example: Point) -> Witness:
        at = dict(zip(self.law.parameters, example, strict=True))
        evidence = max(self.law.functions, key=lambda function: len(function.evidence)).evidence
        for bits in self.law.scene.f.precisions:
            with precision(bits):
                left, right = self.law.sides(example)
                if abs(left - right).rel_accuracy_bits() > 70 or bits == self.law.scene.f.precisions[-1]:
                    break
        with precision(bits):
            return Witness.of(self.law.claim, at, left, right, evidence)

    def _violates(self, example: Point) -> bool:
        if max(example[: self.law.size]) > self.law.scene.box or not self.law.admits(example):
            return False
        if not self.is_cheap:
            gap = self._screen(np.array(example, dtype=float)[:, None])
            if (gap.value + gap.error)[0] <= self.tolerance or (gap.error > np.abs(gap.value))[0]:
                return False
        return bool(self._gap(example) > self.tolerance)

    def _screen(self, x: Floats) -> Rough:
        left, right = self.law.sides(list(x))
        gap: Rough = abs(right - left) if self.law.is_equality else right - left
        return gap

    def _gap(self, example: Point) -> arb:
        """By how much the law fails, at a precision that tells this from the tolerance if one does."""
        for bits in self.law.scene.f.precisions:
            with precision(bits):
                left, right = self.law.sides(example)
                gap: arb = abs(right - left) if self.law.is_equality else right - left
            if gap > self.tolerance or gap <= self.tolerance:
                break
        return gap


def simpler(value: Fraction, box: float) -> Iterator[Fraction]:
    """Numbers in the box that are shorter than `value`, or as short and smaller; the simplest come first."""
    seen = {value}
    for power in range(ceil(log10(box)), floor(log10(box)) - 18, -1):
        unit = Fraction(10) ** power
        for option in (Fraction(0), unit, unit * floor(value / unit), unit * ceil(value / unit)):
            is_simpler = (len(spell(option)), option) < (len(spell(value)), value)
            if option not in seen and is_simpler and (option <= box or option <= value):
                seen.add(option)
                yield option
        if value % unit == 0:
            return
