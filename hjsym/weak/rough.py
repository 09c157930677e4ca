"""Float64 arrays with an estimate of their error. They screen examples, and never decide a verdict."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hjsym.numeric.arrays import Floats

ROUNDING = 2.0**-51


@dataclass(frozen=True)
class Rough:
    value: Floats
    error: Floats

    __array_ufunc__ = None  # so that array + Rough comes here

    @classmethod
    def of(cls, value: Any) -> "Rough":
        return value if isinstance(value, Rough) else cls(value, ROUNDING * np.abs(value))

    def __add__(self, other: Any) -> "Rough":
        other = Rough.of(other)
        return Rough(self.value + other.value, self.error + other.error)

    def __neg__(self) -> "Rough":
        return Rough(-self.value, self.error)

    def __sub__(self, other: Any) -> "Rough":
        return self + -Rough.of(other)

    def __abs__(self) -> "Rough":
        return Rough(np.abs(self.value), self.error)

    def __mul__(self, other: Any) -> "Rough":
        other = Rough.of(other)
        spread = np.abs(self.value) * other.error + (np.abs(other.value) + other.error) * self.error
        return Rough(self.value * other.value, spread)

    def __getitem__(self, index: Any) -> "Rough":
        return Rough(self.value[index], self.error[index])

    __radd__ = __add__
    __rmul__ = __mul__
