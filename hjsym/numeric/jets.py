"""A value with its first and second derivatives, carried through a formula in any arithmetic."""

from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from hjsym.numeric.arithmetic import Arithmetic

Key = TypeVar("Key", bound=Hashable)


def _collect(terms: Iterable[tuple[Key, Any]]) -> dict[Key, Any]:
    total: dict[Key, Any] = {}
    for key, term in terms:
        total[key] = total[key] + term if key in total else term
    return total


class Jet:
    """A missing key is a derivative of exactly 0. `second` holds both (i, j) and (j, i), or is None if unwanted."""

    __slots__ = ("base", "first", "second", "value")

    def __init__(
        self, base: Arithmetic, value: Any, first: dict[int, Any], second: dict[tuple[int, int], Any] | None
    ) -> None:
        self.base, self.value, self.first, self.second = base, value, first, second

    def __add__(self, other: "Jet") -> "Jet":
        first = _collect([*self.first.items(), *other.first.items()])
        if self.second is None or other.second is None:
            return Jet(self.base, self.value + other.value, first, None)
        return Jet(self.base, self.value + other.value, first, _collect([*self.second.items(), *other.second.items()]))

    def __neg__(self) -> "Jet":
        second = self.second and {key: -entry for key, entry in self.second.items()}
        return Jet(self.base, -self.value, {key: -entry for key, entry in self.first.items()}, second)

    def __sub__(self, other: "Jet") -> "Jet":
        return self + -other

    def __mul__(self, other: "Jet") -> "Jet":
        sides = ((self, other), (other, self))
        first = _collect((key, entry * b.value) for a, b in sides for key, entry in a.first.items())
        if self.second is None or other.second is None:
            return Jet(self.base, self.value * other.value, first, None)
        kept = [(key, entry * b.value) for a, b in sides for key, entry in (a.second or {}).items()]
        mixed = [((i, j), u * v) for a, b in sides for i, u in a.first.items() for j, v in b.first.items()]
        return Jet(self.base, self.value * other.value, first, _collect(kept + mixed))

    def __truediv__(self, other: "Jet") -> "Jet":
        return self * other ** Fraction(-1)

    def __pow__(self, k: Fraction) -> "Jet":
        number, power, x = self.base.number, self.base.power, self.value
        if k == 1:
            return self
        if not (k and self.first):  # a constant, such as the 1/2 of h/2
            return Jet(self.base, power(x, k), {}, None if self.second is None else {})
        bend = None if self.second is None else number(k * (k - 1)) * power(x, k - 2)
        return self.through(Curve(power(x, k), number(k) * power(x, k - 1), bend))

    def through(self, curve: "Curve") -> "Jet":
        """The chain rule."""
        first = {key: curve.slope * entry for key, entry in self.first.items()}
        if self.second is None:
            return Jet(self.base, curve.value, first, None)
        kept = [(key, curve.slope * entry) for key, entry in self.second.items()]
        bent = [((i, j), curve.bend * u * v) for i, u in self.first.items() for j, v in self.first.items()]
        return Jet(self.base, curve.value, first, _collect(kept + bent))


class Curve(NamedTuple):
    """A function of one variable and its first two derivatives, at one argument."""

    value: Any
    slope: Any
    bend: Any


def jets(base: Arithmetic, *, second: bool) -> Arithmetic:
    """The arithmetic of jets over `base`, for formulas without max, min and abs."""
    f, one = base.functions, base.number(Fraction(1))

    def logarithm(value: Any, argument: Any) -> Curve:
        return Curve(value, one / argument, -base.power(argument, Fraction(-2)))

    def tanh(x: Any) -> Curve:
        value, slope = f["tanh"](x), base.power(f["cosh"](x), Fraction(-2))
        return Curve(value, slope, -(value + value) * slope)

    def logaddexp(a: Jet, b: Jet) -> Jet:
        """It is a + log(1 + e^(b − a)), where the logarithm has the slope 1/(1 + e^(a − b))."""
        gap, zero = b - a, one - one
        slope, rest = (f["exp"](-f["logaddexp"](zero, x)) for x in (-gap.value, gap.value))
        total = a + gap.through(Curve(zero, slope, slope * rest))
        return Jet(base, f["logaddexp"](a.value, b.value), total.first, total.second)

    curves: dict[str, Callable[[Any], Curve]] = {
        "exp": lambda x: Curve(value := f["exp"](x), value, value),
        "log": lambda x: logarithm(f["log"](x), x),
        "log1p": lambda x: logarithm(f["log1p"](x), one + x),
        "sinh": lambda x: Curve(value := f["sinh"](x), f["cosh"](x), value),
        "cosh": lambda x: Curve(value := f["cosh"](x), f["sinh"](x), value),
        "sin": lambda x: Curve(value := f["sin"](x), f["cos"](x), -value),
        "cos": lambda x: Curve(value := f["cos"](x), -f["sin"](x), -value),
        "tanh": tanh,
    }

    def lifted(name: str) -> Callable[[Jet], Jet]:
        return lambda jet: jet.through(curves[name](jet.value))

    functions: dict[str, Callable[..., Jet]] = {name: lifted(name) for name in curves}
    functions |= {"sqrt": lambda jet: jet ** Fraction(1, 2), "logaddexp": logaddexp}
    return Arithmetic(lambda c: Jet(base, base.number(c), {}, {} if second else None), Jet.__pow__, functions)
