"""The two arithmetics of one evaluator: float64 to search, and rationals that give way to balls to be sure."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq, fmpq_mat
from numpy.typing import NDArray

from hjsym.errors import InputError, LimitError

Array: TypeAlias = NDArray[Any]

MAX_ENTRIES = 8_000_000
_MOST_RATIONAL_BITS = 20_000
_COST_OF_A_CALL = 3_000  # in entries of a float64 array


class Undefined(InputError):
    """The expression has no value on this system, or none that can be bounded."""


class Arithmetic(ABC):
    """It counts its work in float64 operations, so that a budget ends at the same place on every machine."""

    dtype: type
    cost: int
    is_rigorous: bool

    def __init__(self, most_work: float) -> None:
        self.work, self.most_work = 0, most_work

    def foresee(self, entries: int, passes: int = 1) -> None:
        """Refuse now what would run out of work or memory later."""
        if self.work + passes * entries * self.cost > self.most_work or entries * min(self.cost, 10) > MAX_ENTRIES:
            raise LimitError("this system is too large for quadrature; use fewer atoms, dimensions or channels")

    def charge(self, entries: int) -> None:
        self.foresee(entries)
        self.work += _COST_OF_A_CALL + entries * self.cost

    def afford(self, first: Array, second: Array) -> None:
        """Pay for an operation on two arrays before it takes the memory."""
        entries = first.size * second.size
        if entries * self.cost > _COST_OF_A_CALL:
            entries = first.size if first.shape == second.shape else _broadcast_size(first, second)
        self.charge(entries)

    def compact(self, values: Array) -> Array:
        """The same values, in a form whose cost does not grow with repeated squaring."""
        return values

    @abstractmethod
    def array(self, values: Any) -> Array:
        """From nested lists of ints or Fractions."""

    @abstractmethod
    def apply(self, function: str, values: Array) -> Array:
        """exp, log, sin, cos, abs, sign, or `root`: the square root of what is known to be nonnegative."""

    @abstractmethod
    def power(self, values: Array, exponent: Fraction) -> Array: ...

    @abstractmethod
    def is_zero(self, values: Array) -> Array:
        """True only where an entry is exactly zero."""

    @abstractmethod
    def frame(self, rows: Array, scales: Array, complete: bool) -> tuple[Array, int]:
        """Orthonormal rows, and how many of them span `rows * scales`. With `complete` they span everything."""


def _broadcast_size(first: Array, second: Array) -> int:
    if first.ndim < second.ndim:
        first, second = second, first
    size = 1
    for a, b in zip(first.shape, (1,) * (first.ndim - second.ndim) + second.shape, strict=True):
        size *= max(a, b)
    return size


class Floats(Arithmetic):
    dtype, cost, is_rigorous = float, 1, False

    def array(self, values: Any) -> Array:
        try:
            return np.array(values, dtype=float)
        except OverflowError:
            raise Undefined("a number is too large for float64") from None

    def apply(self, function: str, values: Array) -> Array:
        self.charge(values.size)
        if function == "sign":
            return _finite(values / np.abs(values))
        return _finite(getattr(np, "sqrt" if function == "root" else function)(values))

    def power(self, values: Array, exponent: Fraction) -> Array:
        self.charge(values.size)
        return _finite(values ** float(exponent))

    def is_zero(self, values: Array) -> Array:
        return np.asarray(values == 0)

    def frame(self, rows: Array, scales: Array, complete: bool) -> tuple[Array, int]:
        self.charge(10 * _COST_OF_A_CALL + complete * rows.shape[1] ** 2 * len(rows))
        _, sizes, basis = np.linalg.svd(_finite(rows * scales), full_matrices=complete)
        return basis, int(np.sum(sizes > 1e-12 * sizes[0]))


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise Undefined("the expression is not defined on this system")
    return values


class Magnitude:
    """Some complex number of modulus at most `bound`."""

    __slots__ = ("bound",)

    def __init__(self, bound: Any) -> None:
        self.bound: arb = bound.bound if isinstance(bound, Magnitude) else arb(bound).abs_upper()

    def __add__(self, other: Any) -> "Magnitude":
        return Magnitude(self.bound + Magnitude(other).bound)

    def __mul__(self, other: Any) -> "Magnitude":
        return Magnitude(self.bound * Magnitude(other).bound)

    def __neg__(self) -> "Magnitude":
        return self

    __radd__ = __sub__ = __rsub__ = __add__
    __rmul__ = __mul__


class Balls(Arithmetic):
    """Entries are fmpq for as long as they are rational, then arb at the caller's precision, or else Magnitudes."""

    dtype, cost, is_rigorous = object, 150, True

    def array(self, values: Any) -> Array:
        return self._each(
            lambda value: fmpq(int(value.numerator), int(value.denominator)), np.array(values, dtype=object)
        )

    def compact(self, values: Array) -> Array:
        return self._each(lambda value: _compact(value, 1), values)

    def apply(self, function: str, values: Array) -> Array:
        return self._each(lambda value: _apply(function, value), values)

    def power(self, values: Array, exponent: Fraction) -> Array:
        return self._each(lambda value: _power(value, exponent), values)

    def is_zero(self, values: Array) -> Array:
        return self._each(lambda value: not isinstance(value, Magnitude) and value == 0, values).astype(bool)

    def frame(self, rows: Array, scales: Array, complete: bool) -> tuple[Array, int]:
        count = rows.shape[1]
        if not all(isinstance(entry, fmpq) for entry in rows.flat):
            self.charge(count**2)
            return self.array(np.eye(count, dtype=int)), count
        echelon, rank = fmpq_mat(rows.tolist()).rref()
        spanning = np.array(echelon.tolist()[:rank], dtype=object)
        pivots = {next(place for place, entry in enumerate(row) if entry != 0) for row in spanning}
        others = [place for place in range(count) if complete and place not in pivots]
        self.charge(count * (rank + len(others)) ** 2)
        basis: list[Array] = []
        for vector in (*(spanning * scales), *(self.array(np.arange(count) == place) for place in others)):
            for unit in basis:
                vector = vector - unit * (unit * vector).sum(keepdims=True)
            basis.append(vector * self.power((vector * vector).sum(keepdims=True), Fraction(-1, 2)))
        return np.array(basis, dtype=object), rank

    def _each(self, function: Callable[[Any], Any], values: Array) -> Array:
        self.charge(values.size)
        return np.asarray(np.frompyfunc(function, 1, 1)(values))


def _apply(function: str, value: Any) -> Any:
    if isinstance(value, Magnitude):
        if function not in ("abs", "root"):
            raise Undefined(f"no bound is known for {function} of something that depends on the noise")
        return value if function == "abs" else Magnitude(value.bound.sqrt())
    match function:
        case "abs":
            return abs(value)
        case "sign" if value > 0 or value < 0:
            return fmpq(1 if value > 0 else -1)
        case "sign":
            raise Undefined("an absolute value is differentiated at its corner")
        case "root":
            return _power(value if isinstance(value, fmpq) else value.nonnegative_part(), Fraction(1, 2))
    if value == int(function == "log"):
        return fmpq(int(function in ("exp", "cos")))
    return _finite_ball(getattr(arb(value), function)())


def _power(value: Any, exponent: Fraction) -> Any:
    top, bottom = exponent.numerator, exponent.denominator
    if isinstance(value, Magnitude) or (top < 0 and value == 0):
        raise Undefined("it divides by, or takes a root of, something that may vanish")
    if value == 0:
        return fmpq(int(top == 0))
    if bottom > 1:
        value = _root(value, bottom)
    result = _compact(value, abs(top)) ** top
    return result if isinstance(result, fmpq) else _finite_ball(result)


def _compact(value: Any, exponent: int) -> Any:
    is_long = isinstance(value, fmpq) and value.height_bits() * exponent > _MOST_RATIONAL_BITS
    return arb(value) if is_long else value


def _root(value: Any, degree: int) -> Any:
    if not value >= 0 or degree >= 2**31:
        raise Undefined("it takes a root of something that may be negative")
    if isinstance(value, fmpq) and (root := fmpq(value.p.root(degree), value.q.root(degree))) ** degree == value:
        return root
    return arb(value).sqrt() if degree == 2 else arb(value).root(degree)


def _finite_ball(value: arb) -> arb:
    if not value.is_finite():
        raise Undefined("the expression is not defined on this system")
    return value
