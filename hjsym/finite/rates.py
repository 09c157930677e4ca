"""A quantity measured at several sizes: its power law, and the constant that a bound on it needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hjsym.numeric.arrays import Floats
from hjsym.support.float_errors import default_errstate

LEVEL = 0.95
_LEAST_SIZES = 3
_ABOVE_NOISE = 3


class Rate(NamedTuple):
    """The quantity is about `factor`·n^`exponent`. `low` and `high` are a 95% confidence interval of the exponent."""

    exponent: float
    low: float
    high: float
    factor: float

    def __str__(self) -> str:
        return f"n^{self.exponent:.2f} [{self.low:.2f}, {self.high:.2f}]"


def fitted(sizes: Floats, values: Floats, errors: Floats) -> Rate | None:
    """Weighted least squares on logarithms. The interval widens if the scatter exceeds the errors."""
    from scipy.special import ndtri, stdtrit

    if len(sizes) < _LEAST_SIZES:
        return None
    x, y, weights = np.log(sizes), np.log(values), 1 / np.maximum(errors / values, 1e-9)
    (slope, intercept), covariance = np.polyfit(x, y, 1, w=weights, cov="unscaled")
    freedom, tail = len(sizes) - 2, (1 + LEVEL) / 2
    scatter = np.linalg.norm(weights * (y - slope * x - intercept)) / np.sqrt(freedom)
    half = np.sqrt(covariance[0, 0]) * max(ndtri(tail), stdtrit(freedom, tail) * scatter)
    return Rate(float(slope), float(slope - half), float(slope + half), float(np.exp(intercept)))


@default_errstate
@dataclass(frozen=True, eq=False)
class Series:
    """One value for each size n. `noise` is what sampling alone would give, on average, if the true value were 0."""

    sizes: Floats
    values: Floats
    stderr: Floats
    noise: Floats

    @property
    def resolved(self) -> Any:
        """Where the value stands clear of the noise. Elsewhere it is only an upper estimate."""
        return self.values > _ABOVE_NOISE * self.noise

    @cached_property
    def rate(self) -> Rate | None:
        """Fitted on the resolved sizes, or None if there are fewer than three."""
        return fitted(*(part[self.resolved] for part in (self.sizes, self.values, self.stderr)))

    def record(self) -> dict[str, Any]:
        lists = {name: getattr(self, name).tolist() for name in ("values", "stderr", "resolved")}
        return lists | {"rate": self.rate and self.rate._asdict()}


@default_errstate
@dataclass(frozen=True, eq=False)
class ConstantBound:
    """`left` ≤ C·`right` at each size. The paper does not name C, so no finite table can prove or refute it."""

    statement: str
    left: Floats
    right: Floats
    verdict: str = "consistent with"

    @property
    def constants(self) -> Floats:
        """The least C at each size."""
        ratios: Floats = np.divide(self.left, self.right, out=np.zeros(len(self.left)), where=self.left > 0)
        return ratios

    @property
    def constant(self) -> float:
        """The least C that the data need."""
        return float(self.constants.max())

    def record(self) -> dict[str, Any]:
        sides = {name: getattr(self, name).tolist() for name in ("left", "right", "constants")}
        return {"statement": self.statement, "verdict": self.verdict, "constant": self.constant} | sides
