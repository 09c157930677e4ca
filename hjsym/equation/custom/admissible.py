"""A proof that a formula is convex, nondecreasing and Lipschitz on the orthant, and a bound on its slopes.

A maximum of convex functions is convex, and so is a smooth convex function of them that is nondecreasing in each.
So only the smooth parts need a proof, which comes from the signs of their factored derivatives.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product
from math import prod
from typing import Any

import sympy
from flint import arb

from hjsym.equation.custom.arithmetics import BALLS, SMOOTH
from hjsym.equation.custom.switches import SwitchedFormula, switch_name
from hjsym.numeric.balls import midpoint, precision
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_expression
from hjsym.syntax.scalars import Arithmetic, evaluate, rational
from hjsym.syntax.tree import Node

_MOST_OPERATIONS = 2_000  # of an expression that is to be factored
_MOST_DEGREE = 60
_MOST_SELECTIONS = 256
_FAR = sympy.Dummy("s", positive=True)  # the distance along a line

SYMPY = Arithmetic(
    sympy.Rational,
    lambda base, exponent: base ** sympy.Rational(exponent),
    {name: getattr(sympy, name) for name in SMOOTH if name != "log1p"}
    | {"log1p": lambda x: sympy.log(1 + x), "logaddexp": lambda a, b: sympy.log(sympy.exp(a) + sympy.exp(b))},
)


class _SmoothParts:
    """The smooth parts in sympy. Signs are proved inside the orthant, and reach its faces by continuity.

    So too for a switch such as max(h1 − 1, 0), whose symbol is positive. But it is `vanishing`: it is 0 on whole
    regions of the orthant, so a root or a denominator is smooth only if `is_positive` also tries it at 0.
    """

    def __init__(self, program: SwitchedFormula, dimension: int) -> None:
        self.h = [sympy.Dummy(f"h{axis}", positive=True) for axis in range(dimension)]
        self.values = {name: self.h[axis] for name, axis in program.axes}
        self.switches: dict[Any, list[Any]] = {}
        self.positive: set[Any] = set()
        self.vanishing: set[Any] = set()
        self.is_smooth = True
        for index, arguments in enumerate(program.switches):
            parts = list(map(self.read, arguments))
            is_nonnegative = any(map(self.is_nonnegative, parts))
            symbol = sympy.Dummy("u", positive=True) if is_nonnegative else sympy.Dummy("u", real=True)
            if is_nonnegative and not any(map(self.is_positive, parts)):
                self.vanishing.add(symbol)
            self.values[switch_name(index)], self.switches[symbol] = symbol, parts
        self.body = self.read(program.body)

    def read(self, node: Node) -> Any:
        for guard in reversed(list(_guards(node))):
            value = evaluate(guard, self.values, SYMPY)
            self.is_smooth &= self.is_positive(value)
            self.positive.add(self.normal(value).expand())
        return evaluate(node, self.values, SYMPY)

    def is_positive(self, expression: Any) -> bool:
        """Strictly, whichever of its vanishing switches are 0."""
        switches = list(expression.free_symbols & self.vanishing)
        if 2 ** len(switches) > _MOST_SELECTIONS:
            return False
        choices = product(*([(switch, switch), (switch, 0)] for switch in switches))
        cases = (expression.subs(choice) for choice in choices)
        return all(case.is_positive or self.is_nonnegative(case, strictly=True) for case in cases)

    def normal(self, expression: Any) -> Any:
        return expression.rewrite([sympy.sinh, sympy.cosh, sympy.tanh], sympy.exp)

    def is_nonnegative(self, expression: Any, *, strictly: bool = False) -> bool:
        def has_sign(value: Any) -> bool:
            return bool(value.is_positive if strictly else value.is_nonnegative)

        constant, rest = expression.as_independent(*expression.free_symbols, as_Add=True)
        if has_sign(expression) or (constant != 0 and constant.is_positive and self.is_nonnegative(rest)):
            return True
        if _is_large(expression):
            return False
        signs = []
        for factor in sympy.Mul.make_args(sympy.factor(sympy.together(self.normal(expression).expand(log=False)))):
            base, exponent = factor.as_base_exp()
            sign = self.sign(base)
            signs.append(sign**exponent if sign else factor)
        return has_sign(sympy.Mul(*signs))

    def sign(self, factor: Any) -> Any:
        """±1 if the factor has that sign throughout, and 0 if that is not shown."""
        above_one = (power for power in factor.atoms(sympy.exp) if power.args[0].is_positive)
        shifted = factor.xreplace({power: 1 + sympy.Dummy(positive=True) for power in above_one}).expand()
        for sign in (sympy.S.One, sympy.S.NegativeOne):
            if (sign * factor).is_positive or (sign * shifted).is_positive or (sign * factor).expand() in self.positive:
                return sign
        polynomial = factor.as_poly(*factor.free_symbols) if len(factor.free_symbols) == 1 else None
        if polynomial is None or not polynomial.domain.is_ZZ:
            return sympy.S.Zero
        has_root = polynomial.count_roots(0 if polynomial.gen.is_positive else None, None)
        return sympy.S.Zero if has_root else sympy.sign(polynomial.LC())

    def is_convex(self, part: Any) -> bool:
        """Whether a part is convex in all its symbols, and nondecreasing in the switches."""
        if not all(self.is_nonnegative(part.diff(switch)) for switch in part.free_symbols & self.switches.keys()):
            return False
        terms = sympy.Add.make_args(part)
        return (len(terms) > 1 and all(map(self.bends_up, terms))) or self.bends_up(part)

    def is_soft_maximum(self, part: Any) -> bool:
        """Whether it is log Σ exp(convex), or a p-norm of affine parts, with positive weights."""

        def weighted(expression: Any) -> Any:
            weight, rest = expression.as_independent(*part.free_symbols, as_Add=False)
            return (rest if weight.is_positive else sympy.nan).as_base_exp()

        def is_power(term: Any, p: Any) -> bool:
            base, exponent = weighted(term)
            is_affine = not any(base.diff(symbol).free_symbols for symbol in base.free_symbols)
            return base == 1 or (exponent == p and is_affine and bool(p.is_even or base.is_nonnegative))

        outer, root = weighted(part)
        if isinstance(outer, sympy.log) and root == 1:
            powers = map(weighted, sympy.Add.make_args(outer.args[0]))
            return all(base in (1, sympy.E) and self.bends_up(exponent) for base, exponent in powers)
        is_root = root.is_Rational and 0 < root < 1
        return is_root and all(is_power(term, 1 / root) for term in sympy.Add.make_args(outer))

    def bends_up(self, part: Any) -> bool:
        """Whether it is a soft maximum, or its Hessian has no negative principal minor."""
        if not part.free_symbols or self.is_soft_maximum(part):
            return True
        symbols = [symbol for symbol in sympy.ordered(part.free_symbols) if part.diff(symbol).free_symbols]
        hessian = sympy.hessian(part, symbols) if symbols else sympy.zeros(0)
        for block in hessian.connected_components():
            for rows in (list(rows) for size in range(len(block)) for rows in combinations(block, size + 1)):
                minor = hessian[rows, rows]
                if len(rows) > 4 or _is_large(minor) or not self.is_nonnegative(self.determinant(minor)):
                    return False
        return True

    def determinant(self, matrix: Any) -> Any:
        return matrix.applyfunc(lambda entry: sympy.factor(sympy.together(self.normal(entry)))).det("laplace")

    def is_nondecreasing(self, h: Any) -> bool:
        """For a convex formula: either every part is, or every way of picking one argument at each switch is."""

        def rises(part: Any) -> bool:
            slope = part.diff(h)
            return self.is_nonnegative(slope) or self.is_nonnegative(slope.subs(h, 0))

        if all(map(rises, self.parts())):
            return True
        if prod(map(len, self.switches.values())) > _MOST_SELECTIONS:
            return False
        picks = (list(zip(self.switches, pick, strict=True))[::-1] for pick in product(*self.switches.values()))
        return all(self.is_nonnegative(self.body.subs(pick).diff(h)) for pick in picks)

    def parts(self) -> list[Any]:
        return [self.body, *(part for parts in self.switches.values() for part in parts)]

    def recession(self, h: Any) -> Any:
        """A bound on the slope along h. A convex function's is that at infinity, the same on every parallel line."""
        line = {symbol: 1 + _FAR * int(symbol is h) for symbol in self.h}

        def slope(part: Any) -> Any:
            along = self.normal(part.subs(line))
            terms = (term.as_coeff_Mul() for term in sympy.Add.make_args(along))
            total = sympy.Add(*(factor * _slope_at_infinity(term) for factor, term in terms))
            return total if total.is_comparable and total.is_finite else _slope_at_infinity(along)

        for switch, parts in self.switches.items():
            line[switch] = 1 + _FAR * sympy.Max(*map(slope, parts))
        return slope(self.body)


def proved_slopes(program: SwitchedFormula, dimension: int) -> Sequence[Fraction] | None:
    """Upper bounds on sup ∂ᵢψ if ψ is proved convex, nondecreasing and Lipschitz; else None."""
    try:
        parts = _SmoothParts(program, dimension)
        if not (parts.is_smooth and all(map(parts.is_convex, parts.parts()))):
            return None
        slopes = list(map(parts.recession, parts.h)) if all(map(parts.is_nondecreasing, parts.h)) else [sympy.nan]
        if not all(slope.is_comparable and slope.is_finite for slope in slopes):
            return None
        return list(map(_upper_bound, slopes))
    except (NotImplementedError, ValueError, sympy.PolynomialError, sympy.PoleError):  # sympy or Arb gave up
        return None


@lru_cache(maxsize=1024)
def _slope_at_infinity(along: Any) -> Any:
    slope = along.diff(_FAR)
    return sympy.limit(along / _FAR, _FAR, sympy.oo) if slope.has(_FAR) else slope


def _upper_bound(slope: Any) -> Fraction:
    """An irrational slope is enclosed in Arb. The margin leaves room for the slope that is measured as a guard."""
    if slope.is_Rational:
        return Fraction(int(slope.p), int(slope.q))
    with precision(128):
        value = evaluate(
            parse_expression(str(slope.xreplace({sympy.E: sympy.Symbol("e")}))), {"e": arb.const_e()}, BALLS
        )
        if not value.is_finite():
            raise ValueError(f"{slope} has no finite enclosure")
        return midpoint(value.upper()) * Fraction(1001, 1000)


def _guards(node: Node) -> Iterator[Node]:
    """What must be positive for the formula to be smooth, outer ones first."""
    for part in tree.walk(node):
        match part:
            case tree.Call("log" | "sqrt", (argument,)) | tree.Inverse(argument) if rational(part) is None:
                yield argument
            case tree.Call("log1p", (argument,)):
                yield tree.Add((tree.Number(Fraction(1)), argument))
            case tree.Pow(base, exponent):
                power = rational(exponent)
                if power is None or power < 0 or power.denominator > 1:
                    yield base


def _is_large(expression: Any) -> bool:
    """Whether factoring could take long. To sympy, exp(1000*h) and h^0.001 make polynomials of degree 1000."""
    powers = expression.atoms(sympy.Pow, sympy.exp, sympy.sinh, sympy.cosh, sympy.tanh)
    terms = (term for power in powers for term in sympy.Add.make_args(power.args[-1].expand()) if power.free_symbols)
    rates = [term.as_coeff_Mul(rational=True)[0] for term in terms]
    degree = max(map(abs, rates), default=1) * sympy.ilcm(1, 1, *(rate.q for rate in rates))
    return bool(degree > _MOST_DEGREE or sympy.count_ops(expression) > _MOST_OPERATIONS)
