"""Results as sympy expressions, in which each average is a function of the model's parameters."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import sympy
from sympy.core.expr import AtomicExpr
from sympy.printing.pretty.stringpict import prettyForm

from hjsym.calculus.forms import Calculus, Spelled
from hjsym.calculus.limits import as_own_errors
from hjsym.calculus.sympy_internals import LONG_SUM, Add, in_sum_order, sorted_product, sorted_sum, unevaluated
from hjsym.calculus.sympy_trees import tree_of
from hjsym.checker.coefficients import Atom, Scalar
from hjsym.model.model import Model
from hjsym.model.shapes import resolve
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_printed
from hjsym.syntax.printer import to_text
from hjsym.syntax.words import FUNCTIONS

_SYMPY_NAMES = {"max": "Max", "min": "Min"}


class Label(AtomicExpr):  # type: ignore[misc]
    """The text of an average, and the setting in which it is read."""

    __slots__ = ("setting", "text")
    is_commutative = True

    def __new__(cls, text: str, setting: "Setting") -> Any:
        label = unevaluated(cls)
        label.text, label.setting = text, setting
        return label

    def __getnewargs__(self) -> tuple[str, "Setting"]:
        return self.text, self.setting

    def _hashable_content(self) -> tuple[str, str]:
        return self.text, self.setting.key

    def _sympystr(self, printer: Any) -> str:
        return str(self.text)

    def sort_key(self, order: str | None = None) -> Any:
        """A mean is the last factor of a product, as in print 𝔼⟨A⟩ B would be read as 𝔼[⟨A⟩ B]."""
        return (
            self.class_key(),
            (1, ("~" * self.text.startswith("E") + self.text,)),
            sympy.S.One.sort_key(),
            sympy.S.One,
        )


class Moment(sympy.Function):  # type: ignore[misc]
    """Moment(label, t, h1, h2) is the average that `label` spells, at those values of the parameters."""

    is_commutative = True
    is_number = False

    @property
    def precedence(self) -> int:
        """Between a product and a power, so that (E<A>)**2 keeps its parentheses; below a product for x.x'."""
        return 1000 if self._is_closed() else 55 if _is_atomic(self.args[0].text) else 45

    def _is_closed(self) -> bool:
        """Whether it is a name or one bracket, whose powers need no parentheses."""
        text = self.args[0].text
        return (text.isidentifier() or (text[:1] == "<" and text[-1] == ">" and _is_atomic(text))) and not self._moved()

    def fdiff(self, argindex: int = 1) -> Any:
        setting, point = self.args[0].setting, self.args[1:]
        derivative = setting.derivative(self.args[0].text, setting.parameters[argindex - 2].name)
        return derivative.xreplace(dict(zip(setting.parameters, point, strict=True)))

    def _moved(self) -> list[tuple[Any, Any]]:
        pairs = zip(self.args[0].setting.parameters, self.args[1:], strict=True)
        return [(parameter, value) for parameter, value in pairs if parameter != value]

    def _sympystr(self, printer: Any) -> str:
        """Away from the generic point the text says so, and so does not read back as something it is not."""
        point = ", ".join(f"{parameter}={printer._print(value)}" for parameter, value in self._moved())
        return str(self.args[0].text) + f"@({point})" * bool(point)

    def _pretty(self, printer: Any) -> Any:
        return prettyForm(str(self), binding=prettyForm.MUL if self.precedence > 50 else prettyForm.ADD)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        from hjsym.latex import to_latex

        setting = self.args[0].setting
        text = to_latex(setting.read(self.args[0].text), setting.model.ranks)
        if point := ", ".join(f"{printer._print(name)} = {printer._print(value)}" for name, value in self._moved()):
            text = rf"\left. {text} \right|_{{{point}}}"
        return text if not exp else f"{text}^{{{exp}}}" if self._is_closed() else rf"\left({text}\right)^{{{exp}}}"


def _is_atomic(text: str) -> bool:
    """Whether `text` prints as one name, call or bracket, with no operator outside."""
    depth = 0
    for character in text:
        depth += (character in "(<[") - (character in ")>]")
        if not depth and character in ".*^+-/@":
            return False
    return True


class Setting:
    """A model with its real constants. Symbols carry no assumptions, so they equal those of `sympy.symbols`."""

    def __init__(self, model: Model, real: Collection[str]) -> None:
        self.model, self.real = model, tuple(real)
        self.key = json.dumps(model.declaration, sort_keys=True)
        self.parameters = tuple(sympy.Symbol(name) for name in model.parameters if name not in model.prior_parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        return Setting, (self.model, self.real)

    @cached_property
    def calculus(self) -> Calculus:
        return Calculus(self.model, self.real)

    def read(self, text: str) -> tree.Node:
        return parse_printed(text, functions=self.model.functions)

    def derivative(self, text: str, variable: str) -> Any:
        node = resolve(tree.Diff(self.read(text), (variable,)), self.model, self.real, free_indices=True)
        with as_own_errors():
            return self.expression(self.calculus.spelled(self.calculus.normal_form(node)))

    def moment(self, text: str) -> Any:
        return unevaluated(Moment, Label(text, self), *self.parameters)

    def scalar(self, scalar: Scalar) -> Any:
        terms = []
        for powers, value in scalar.terms:
            named = self.calculus.coefficients.named(powers).items()
            terms.append(sympy.Mul(sympy.Rational(value), *(self._atom(a) ** sympy.Rational(k) for a, k in named)))
        return sympy.Add(*terms)

    def tree_of(self, expression: Any, symbols: Mapping[Any, tree.Node] = {}) -> tree.Node:
        """`symbols` gives the tree of each symbol that stands for more than its name."""
        return tree_of(expression, lambda part: self.read(str(part)) if isinstance(part, Moment) else symbols.get(part))

    def coefficient(self, expression: Any) -> Scalar:
        """The inverse of `scalar`."""
        return self.calculus.scalar(resolve(self.tree_of(expression.doit()), self.model, self.real))

    def slope(self, scalar: Scalar, variable: str) -> Scalar:
        """The derivative, as sympy takes it."""
        return self.coefficient(sympy.diff(self.scalar(scalar), sympy.Symbol(variable)))

    def _atom(self, atom: Atom) -> Any:
        arguments = list(map(self.scalar, atom.arguments))
        if atom.kind != "call":
            return arguments[0] if arguments else (sympy.Integer if atom.kind == "number" else sympy.Symbol)(atom.name)
        if atom.name in FUNCTIONS:
            call = getattr(sympy, _SYMPY_NAMES.get(atom.name, atom.name))(*arguments)
            if call is not sympy.E:  # which would print as the mean
                return call
        elif all(argument.is_Symbol for argument in arguments):
            return sympy.Derivative(sympy.Function(atom.name)(*arguments), *zip(arguments, atom.orders, strict=True))
        return self.moment(to_text(self.calculus.scalar_tree(Scalar.product({atom: 1}))))

    def as_written(self, node: tree.Node) -> Any:
        """The outer sums and products of `node` in sympy, with each average left as it stands."""
        if self.calculus.is_coefficient(node):
            return self.scalar(self.calculus.scalar(node))
        if isinstance(node, tree.Neg):
            return -self.as_written(node.body)
        if isinstance(node, tree.Add | tree.Mul):
            return (sympy.Add if isinstance(node, tree.Add) else sympy.Mul)(*map(self.as_written, tree.children(node)))
        return self.moment(to_text(node))

    def expression(self, groups: Spelled) -> Any:
        if all(len(factors) == 1 for monomials in groups.values() for factors in monomials):
            return self.linear(
                {value: [factors[0].text for factors in monomials] for value, monomials in groups.items()}
            )
        pairs = ((self.scalar(value), monomials) for value, monomials in groups.items())
        return sympy.Add(
            *(sympy.Mul(value, *(self.moment(part.text) for part in each)) for value, group in pairs for each in group)
        )

    def linear(self, groups: dict[Scalar, list[str]]) -> Any:
        """Σ coefficient · moment. Sympy would sort the terms one comparison at a time, but their order is known."""
        sample = self.moment("")
        templates = dict(zip(self._templates(groups, sample), groups.values(), strict=True))
        if len(templates) < len(groups) or any(sympy.Mul.make_args(each)[-1] != sample for each in templates):
            pairs = ((self.scalar(value), texts) for value, texts in groups.items())
            total = Add if sum(map(len, groups.values())) > LONG_SUM else sympy.Add
            return total(*(value * self.moment(text) for value, texts in pairs for text in texts))
        terms: list[Any] = []
        for template in sorted(templates, key=in_sum_order):
            terms += self._multiples(sympy.Mul.make_args(template)[:-1], sorted(templates[template]))
        return sorted_sum(terms)

    def _multiples(self, head: tuple[Any, ...], texts: list[str]) -> Iterator[Any]:
        """The factors `head` times each moment. This loop is a third of a high derivative, so it calls little."""
        for text in texts:
            label = unevaluated(Label)
            label.text, label.setting = text, self
            yield sorted_product(*head, unevaluated(Moment, label, *self.parameters))

    def _templates(self, scalars: Iterable[Scalar], sample: Any) -> Iterator[Any]:
        """Each scalar times `sample`. Most differ only by a rational, so their common part is built once."""
        built: dict[Scalar, Any] = {}
        for scalar in scalars:
            powers, value = scalar.terms[0]
            unit, value = (Scalar(((powers, 1),)), value) if len(scalar.terms) == 1 else (scalar, 1)
            if unit not in built:
                built[unit] = (self.scalar(unit) * sample).as_coeff_mul()
            number, factors = built[unit]
            number *= sympy.Rational(value)
            yield sorted_product(*factors) if number == 1 else sorted_product(number, *factors)
