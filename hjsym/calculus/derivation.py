"""An expression in normal form, with the steps that lead there."""

import gc
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from hjsym.calculus.centred import survives_centring
from hjsym.calculus.counting import listed_derivative
from hjsym.calculus.forms import Calculus, Spelled
from hjsym.calculus.rewriter import Outside
from hjsym.calculus.rewriter.scalars import ONE, Scalar
from hjsym.calculus.rewriter.terms import Form, collect, scaled
from hjsym.errors import InputError, LimitError
from hjsym.model.model import Model, names_in
from hjsym.model.reading import read_expression
from hjsym.model.shapes import real_constants, resolve
from hjsym.support.files import PathLike
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_expression
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Node

if TYPE_CHECKING:
    from hjsym.calculus.moments import Setting

MAX_STEP_TERMS = 2_000

_LISTED_FROM_ORDER = 3
_MANY_OBJECTS = 50_000


class Step(NamedTuple):
    """`rule`, applied within the part `where` of the expression, gave `result`."""

    rule: str
    where: str
    result: str


@contextmanager
def refusing_outside() -> Iterator[None]:
    """Where nothing can be left undecided, what the calculus lacks is bad input."""
    try:
        yield
    except Outside as error:
        raise InputError(f"this has no normal form, since {error.reason}", error.span) from None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Terms hold no cycles, and searching them for some would take half of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
            gc.freeze()  # and back: they join the oldest generation without a search
            gc.unfreeze()
        if enabled:
            gc.enable()


class Derivation(Calculus):
    """The calculus of one expression, in which sympy differentiates the Hamiltonian."""

    def __init__(
        self, expression: Any, model: Model | PathLike, real: Collection[str], *, record: bool = False
    ) -> None:
        self.premises: list[Step] = []
        self.moves: list[Step] = []
        self.places: list[Node] = []
        self.rates: dict[str, Form] = {}
        self.record = False
        with refusing_outside():
            super().__init__(Model.load(model), real_constants(real))
        self.record = record
        text = str(expression) if hasattr(expression, "free_symbols") else expression
        self.node = resolve(read_expression(text, self.model, self.real), self.model, self.real, free_indices=True)

    @property
    def steps(self) -> list[Step]:
        return list(dict.fromkeys(self.premises + self.moves))

    @cached_property
    def setting(self) -> "Setting":
        from hjsym.calculus.moments import Setting

        return Setting(self.model, self.real)

    @cached_property
    def result(self) -> Form:
        self.places = [self.node]
        return self.normal_form(self.node)

    def terms(self) -> Spelled:
        listed = None if self.record else self.listed
        if listed is None:
            return self.spelled(self.result)
        return {value: [(text,) for text in texts] for value, texts in listed.items()}

    def centred_terms(self) -> Spelled:
        """Past first order a side channel is blind to a shift of the signal, so centring only drops terms."""
        variables = {name for part in tree.walk(self.node) if isinstance(part, tree.Diff) for name in part.variables}
        products = [channel for channel in self.model.channels if self.model.ranks[channel.noise] > 1]
        moves_product = any(variables & {*names_in(each.snr), *names_in(each.observes)} for each in products)
        if self.record or moves_product or self.listed is None:
            return self.spelled(self.result, centred=True)
        kept = ((text, value) for value, texts in self.listed.items() for text in texts if survives_centring(text))
        forms = (scaled(self.expand(parse_expression(text)), value) for text, value in kept)
        return self._grouped(collect(term for form in forms for term in form.items()), centred=True)

    @cached_property
    def listed(self) -> dict[Scalar, list[str]] | None:
        """The terms, if the expression is a multiple of a high derivative of Fbar that can be listed."""
        node, factor, variables = self.node, ONE, list[str]()
        if isinstance(node, tree.Mul):
            random = [part for part in node.factors if not self.is_coefficient(part)]
            if len(random) != 1:
                return None
            factor, node = self.scalar(tree.Mul(tuple(filter(self.is_coefficient, node.factors)))), random[0]
        while isinstance(node, tree.Diff):
            variables += node.variables
            node = node.body
        if node not in (tree.Name("Fbar"), tree.Mean(tree.Name("F"))) or len(variables) < _LISTED_FROM_ORDER:
            return None
        return listed_derivative(self, variables, factor)

    def rate(self, variable: str) -> Form:
        if variable not in self.rates:
            self.rates[variable] = self._rate_by_sympy(variable)
        return self.rates[variable]

    def _rate_by_sympy(self, variable: str) -> Form:
        import sympy

        parts: dict[Any, Form] = {}
        hamiltonian = sympy.Integer(0)
        for monomial, value in self.hamiltonian.items():
            parts[part := sympy.Dummy()] = {monomial: ONE}
            hamiltonian += self.setting.scalar(value) * part
        slope = sympy.diff(hamiltonian, sympy.Symbol(variable))
        if slope.has(sympy.Heaviside):
            raise Outside("it differentiates max or min, which has a corner")
        weights = {part: self.setting.coefficient(slope.diff(part)) for part in parts if slope.has(part)}
        form = collect(term for part, weight in weights.items() for term in scaled(parts[part], weight).items())
        if self.record:
            self.premises.append(Step("the model's channels", "H", self.to_text(self.hamiltonian)))
            self.premises.append(Step("differentiate H with sympy", f"diff(H, {variable})", self.to_text(form)))
        return form

    def expand(self, node: Node) -> Form:
        if not (self.record and isinstance(node, tree.Mean | tree.Diff)):
            return super().expand(node)
        self.places.append(node)
        form = super().expand(node)
        self.places.pop()
        return form

    def derivatives(self, form: Form, variables: Sequence[str]) -> Form:
        """Each step is recorded at the derivative taken so far, and whole, so that it is an equation."""
        if not (self.record and isinstance(node := self.places[-1], tree.Diff)):
            return super().derivatives(form, variables)
        self.batch = MAX_STEP_TERMS
        for done, variable in enumerate(variables, 1):
            self.places[-1] = tree.Diff(node.body, node.variables[:done])
            form = super().derivatives(form, [variable])
        return form

    def note(self, rule: str, before: Form, after: Form) -> Form:
        if self.record and len(after) > MAX_STEP_TERMS:
            raise LimitError(f"one step has over {MAX_STEP_TERMS} terms; lower the order, or do without the steps")
        if self.record and (text := self.to_text(after, literal=True)) != self.to_text(before, literal=True):
            self.moves.append(Step(rule, to_text(self.places[-1]), text))
        return after
