"""How a claim that is not proved could be made true. The kernel proves whatever is offered."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from hjsym.calculus.prover import Outside, Prover
from hjsym.checker.coefficients import Atom, Scalar
from hjsym.checker.monomials import FIXED, LOG_Z, Factor, Form, Monomial, collect
from hjsym.claims.verdict import Statement
from hjsym.claims.witness import Witness
from hjsym.errors import InputError
from hjsym.model.model import Model, names_in
from hjsym.syntax import tree
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Node, product

MAX_SHOWN_TERMS = 40
_MAX_EDITED_NUMBERS = 12
_MAX_MENDED_TERMS = 150
_ZERO = tree.Number(Fraction(0))


class Mending:
    def __init__(self, statement: Statement, kernel: Prover) -> None:
        self.claim, self.model, self.real = statement
        self.kernel = kernel
        self.calculus = kernel.calculus_for(self.claim)

    def _normal_form(self, left: Node, right: Node) -> Form:
        return self.kernel.difference(tree.Claim(left, "=", right), self.calculus)

    @cached_property
    def gap(self) -> Form:
        """left − right; empty if it has no normal form."""
        with suppress(Outside, InputError):
            return self._normal_form(self.claim.left, self.claim.right)
        return {}

    @cached_property
    def is_long(self) -> bool:
        """Whether each further normal form of this claim would take seconds."""
        with suppress(Outside, InputError):
            sides = (self.claim.left, self.claim.right)
            return any(len(self._normal_form(side, _ZERO)) > _MAX_MENDED_TERMS for side in sides)
        return False

    def difference(self) -> str | None:
        with suppress(Outside, InputError):
            if 0 < len(self.gap) <= MAX_SHOWN_TERMS:
                return self.calculus.to_text(self.gap)
        return None

    def corrected(self) -> str | None:
        """The right side with one number changed if that will do, and else the left side's normal form."""
        if self.claim.relation == "=" and self.gap and not self.is_long:
            with suppress(Outside, InputError):
                for right in self._right_sides():
                    if right != self.claim.left and self.kernel.proves(replace(self.claim, right=right)):
                        return to_text(right)
        return None

    def _right_sides(self) -> Iterator[Node]:
        left, right = self.claim.left, self.claim.right
        for number in list(_coefficients(right))[:_MAX_EDITED_NUMBERS]:
            # The gap is affine in a coefficient, so two values of it give the root.
            moved = self._normal_form(right, _with_number(right, number, number.value + 1))
            monomial, slope = next(iter(moved.items()), ((), Scalar()))
            if moved.keys() == self.gap.keys():
                value = number.value - Fraction(self.gap[monomial].terms[0][1]) / slope.terms[0][1]
                if value > 0:
                    yield _with_number(right, number, value)
        form = self._normal_form(left, _ZERO)
        if len(form) <= MAX_SHOWN_TERMS:
            yield self.calculus.to_tree(form)
        elif len(self.gap) <= MAX_SHOWN_TERMS:
            yield tree.Add((right, self.calculus.to_tree(self.gap)))

    def holds_if_independent(self) -> str | None:
        """A note, if the identity holds for independent signals once the channels that join them are off."""
        model, joining = self.model, _joining(self.model)
        if (
            self.claim.relation != "="
            or not self.gap
            or len(model.signals) < 2
            or model.assume
            or not model.is_channels
        ):
            return None
        with suppress(Outside, InputError):
            for name in model.parameters if joining else [""]:
                if not any(_at_zero(self.calculus.snr[noise], name).terms for noise in joining):
                    terms = ((_split(monomial, model), _at_zero(value, name)) for monomial, value in self.gap.items())
                    rest = self.calculus.to_tree(collect(terms))
                    if self.kernel.proves(tree.Claim(rest, "=", _ZERO)):
                        place = f" at {name} = 0" * bool(name)
                        return f"it holds{place} if {' and '.join(model.signals)} are independent"
        return None


def restrictions(statement: Statement, witness: Witness | None) -> Iterator[tuple[str, Model]]:
    """The model under each common extra assumption, with that assumption in words, unless `witness` meets it."""
    model = statement.model
    names = {model.truths.get(name, name) for name in names_in(statement.claim)}
    if not any(model.roles.get(name, "size") not in ("size", "parameter") for name in names):
        return
    is_named = names.isdisjoint({"H", "F", "Fbar"}) and not names.isdisjoint(model.signals)
    signals = {signal: size for signal, size in model.signals.items() if signal in names or not is_named}
    signals = {signal: size for signal, size in signals.items() if model.ranks[signal] == 1}
    norms = [f"|{signal}|^2 = {size}" for signal, size in signals.items()]
    sizes = [size for size in dict.fromkeys(signals.values()) if not size.isdigit()]
    units = [f"{size} = 1" for size in sizes if size not in model.definitions]
    vectors = [[*map(Fraction, atom.signals[name])] for atom in witness.prior for name in signals] if witness else []
    has_norms = vectors and all(sum(entry**2 for entry in vector) == len(vector) for vector in vectors)
    has_units = vectors and all(len(vector) == 1 for vector in vectors)
    for words, assumptions, is_met in (("for fixed norms", norms, has_norms), ("in dimension 1", units, has_units)):
        if assumptions and not is_met and not (assumptions is units and model.independent):
            with suppress(InputError):
                table = {**model.declaration, "assume": [*model.declaration["assume"], *assumptions]}
                yield f"it holds {words}: {' and '.join(assumptions)}", Model.declare(**table)


def _coefficients(node: Node) -> Iterator[tree.Number]:
    """The numbers in which `node` is linear."""
    if isinstance(node, tree.Number):
        yield node
    elif isinstance(node, tree.Add | tree.Neg | tree.Mul | tree.Bracket | tree.Mean):
        for child in tree.children(node):
            yield from _coefficients(child)


def _with_number(node: Node, number: tree.Number, value: Fraction) -> Node:
    if node is number:
        return tree.Number(value)
    if isinstance(node, tree.Mul) and node.factors[0] is number and value == 1:
        return product(node.factors[1:])
    return tree.map_children(node, lambda child: _with_number(child, number, value))


def _joining(model: Model) -> list[str]:
    """The noises of the channels that observe more than one signal."""
    return [row.noise for row in model.channels if len(model.signals.keys() & {*names_in(row.observes)}) > 1]


def _at_zero(value: Scalar, name: str) -> Scalar:
    """The limit as the parameter `name` falls to 0, where that is evident."""
    parameter = Atom("positive", name)

    def holds_it(atom: Atom) -> bool:
        inner = (other for argument in atom.arguments for powers, _ in argument.terms for other, _ in powers)
        return any(other == parameter or holds_it(other) for other in inner)

    if any(holds_it(atom) or (atom == parameter and k < 0) for powers, _ in value.terms for atom, k in powers):
        raise Outside("its limit is not evident")
    return Scalar(tuple(term for term in value.terms if parameter not in dict(term[0])))


def _split(monomial: Monomial, model: Model) -> Monomial:
    """If the posterior is a product over the signals, each can have its own replicas and its own means."""
    if any(factor.name == LOG_Z for factor in monomial):
        raise Outside("the free energy is a sum over the signals, not a product")
    places = {signal: place for place, signal in enumerate(model.signals)}

    def own(factor: Factor) -> Factor:
        if factor.world == FIXED or factor.name not in places:
            return factor
        world, replica = (k and k * len(places) + places[factor.name] for k in (factor.world, factor.replica))
        return factor._replace(world=world, replica=replica)

    return tuple(map(own, monomial))
