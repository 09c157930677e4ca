"""Means over the disorder, with control variates and standard errors.

Draws are dealt into folds, and the coefficients of the controls for one fold are fitted on the others. The mean
is therefore exactly unbiased, and the residuals that give its standard error are out of sample.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hjsym.finite.draws import triangular
from hjsym.numeric.arrays import Floats

FOLDS = 8
_DRAWS_A_CONTROL = 6


class Estimate(NamedTuple):
    """A Monte Carlo estimate and its standard error."""

    value: float
    stderr: float

    def __str__(self) -> str:
        if not self.stderr:
            return f"{self.value:.10g}"
        digits = 2 + np.floor(np.log10(max(abs(self.value), self.stderr))) - np.floor(np.log10(self.stderr))
        return f"{self.value:#.{min(16, int(digits))}g} ± {self.stderr:#.2g}"


class Tally(NamedTuple):
    """Some draws of one fold: rows [1, controls, values], and the sums of the controls' fourth powers."""

    rows: Floats
    fourths: Floats

    def compressed(self) -> Self:
        """Fewer rows with the same inner products. Unlike a Gram matrix, they keep the digits of small residuals."""
        is_tall = len(self.rows) > self.rows.shape[1]
        return self._replace(rows=triangular(self.rows)) if is_tall else self

    @classmethod
    def merged(cls, parts: Sequence[Sequence[Floats]]) -> Self:
        return cls(np.concatenate([rows for rows, _ in parts]), np.sum([fourths for _, fourths in parts], axis=0))


def dealt(values: Floats, controls: Floats, start: int = 0) -> list[Tally]:
    """The draws numbered from `start`, by fold."""
    rows = np.hstack([np.ones((len(values), 1)), controls, values])
    folds = (slice((fold - start) % FOLDS, None, FOLDS) for fold in range(FOLDS))
    return [Tally(rows[fold], np.square(np.square(controls[fold])).sum(0)) for fold in folds]


def averaged(folds: Sequence[Tally], samples: int) -> tuple[Floats, Floats]:
    """The mean of each column of values, and its standard error."""
    ones, values = np.concatenate([fold.rows[:, 0] for fold in folds]), np.concatenate(_corrected(folds, samples))
    mean = ones @ values / samples
    return mean, np.linalg.norm(values - np.outer(ones, mean), axis=0) / np.sqrt(samples * (samples - 1))


def controlled(values: Floats, controls: Floats) -> Floats:
    """A row for each draw, with the mean of `values` and less variance."""
    result = np.empty_like(values)
    for fold, rows in enumerate(_corrected(dealt(values, controls), len(values))):
        result[fold::FOLDS] = rows
    return result


def _corrected(folds: Sequence[Tally], samples: int) -> list[Floats]:
    first_value = 1 + len(folds[0].fourths)
    grams = [rows[:, :first_value].T @ rows for rows, _ in folds]
    corrected = []
    for number, (rows, _) in enumerate(folds):
        others = [other for other in range(FOLDS) if other != number]
        gram, fourths = np.sum([grams[k] for k in others], axis=0), np.sum([folds[k].fourths for k in others], axis=0)
        controls = 1 + np.flatnonzero(fourths)[: samples // _DRAWS_A_CONTROL]
        used = np.concatenate([[0], controls])
        slopes = _slopes(gram[np.ix_(used, used)], gram[used, first_value:], fourths[controls - 1])
        corrected.append(rows[:, first_value:] - rows[:, controls] @ slopes)
    return corrected


def _slopes(gram: Floats, products: Floats, fourths: Floats) -> Floats:
    """Ridge regression. The penalty Σc⁴/Σc² is worth a few draws, unless a control rests on a few rare ones."""
    squares = np.diag(gram)
    units, ridge = np.sqrt(squares)[:, None], np.concatenate([[0], fourths / squares[1:] / squares[1:]])
    slopes: Floats = np.linalg.solve(gram / units / units.T + np.diag(ridge), products / units) / units
    return slopes[1:]
