"""The meaning of a tree in a model, as a combination of monomials."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, reduce

from hjsym.calculus import limits
from hjsym.calculus.limits import Outside
from hjsym.calculus.rewriter.assumptions import rewrite_of
from hjsym.calculus.rewriter.rules import Rules, applied
from hjsym.calculus.rewriter.scalars import ONE, ZERO, Atom, Rational, Scalar
from hjsym.calculus.rewriter.terms import (
    FIXED,
    LOG_Z,
    QUENCHED,
    UNIT,
    Factor,
    Form,
    Monomial,
    Term,
    bound,
    collect,
    fresh,
    mapped,
    moved,
    outer,
    rank,
    scaled,
)
from hjsym.errors import InputError
from hjsym.model.model import Model, Shape
from hjsym.model.shapes import contraction, index_dimensions, resolve, shape
from hjsym.syntax import tree
from hjsym.syntax.scalars import constant_exponent
from hjsym.syntax.tree import Node

HALF = Fraction(1, 2)


class Expander(Rules):
    batch = 100
    """How many terms are differentiated at a time, which bounds the memory."""

    def __init__(self, model: Model, real: Collection[str] = (), *, strict: bool) -> None:
        super().__init__()
        self.model, self.real = model, frozenset(real)
        self.memo: dict[Node, Form] = {}
        self._learn_domain()
        for size in model.signals.values():
            self.dimensions[size] = Scalar.number(int(size)) if size.isdigit() else self.scalar(tree.Name(size))
            self.domain.counts.add(Atom("positive", size))
        self.scale = self.scalar(model.scale)
        self.snr = {channel.noise: self.scalar(channel.snr) for channel in model.channels}
        self.observed = {channel.noise: self.expand(channel.observes) for channel in model.channels}
        for channel in model.channels:
            terms = scaled(self.observed[channel.noise], self.domain.power(self.snr[channel.noise], HALF)).items()
            coupling = [(_signals_by_slot(monomial), value) for monomial, value in terms]
            self.couplings[channel.noise] = shape(channel.observes, model), coupling
        self.domain.strict = strict
        self.memo.clear()
        self._learn_prior()

    def _learn_domain(self) -> None:
        """The domain is where each snr, each size and the scale are defined and positive, and `assume` holds."""
        positive = [*self.model.definitions.values(), self.model.scale, *(row.snr for row in self.model.channels)]
        for formula in positive * 2:  # what is learnt of one formula can split another
            self.memo.clear()
            if self.domain.sign(-(value := self.scalar(formula))) == "positive":
                raise InputError("this formula of the model is negative; change its sign", formula.span)
            self.domain.assume(value, "positive")
        self.memo.clear()

    def _learn_prior(self) -> None:
        self.facts: list[Node] = []
        """Expressions that are assumed nonnegative."""
        for written in self.model.assume:
            claim = resolve(written, self.model, free_indices=True)
            small, big = (claim.right, claim.left) if claim.relation == ">=" else (claim.left, claim.right)
            if isinstance(small, tree.Norm) or (claim.relation == "=" and isinstance(big, tree.Norm)):
                self._learn(gap(squared(big), squared(small)), claim.relation == "=")
            self._learn(gap(big, small), claim.relation == "=")

    def _learn(self, difference: Node, vanishes: bool) -> None:
        with suppress(Outside):  # an assumption that is not used leaves every proof valid
            form = self.normal_form(difference)
            self.facts += [difference, tree.Neg(difference)] if vanishes else [difference]
            if form.keys() == {()}:
                if "positive" in (self.domain.sign(-form[()]), vanishes and self.domain.sign(form[()])):
                    raise InputError(f"the assumptions of the model {self.model.name} contradict it; remove one")
                if not vanishes:  # a sign is used under derivatives, so it must hold on an open set
                    self.domain.assume(form[()], "nonnegative")
            elif vanishes:
                form = mapped(form, lambda old: tuple(f._replace(world=FIXED) if not f.world else f for f in old))
                if rewrite := rewrite_of(form, lambda value: self.domain.power(value, -1)):
                    self.rewrites.append(rewrite)

    def normal_form(self, node: Node) -> Form:
        """For a tree that `resolve` has passed. An empty result proves that it vanishes."""
        form = self.reduce(applied(self.expand(node), self._tie))
        tied = applied(form, self._tie)  # an assumption can leave a probe with nothing to meet
        return form if tied == form else self.reduce(tied)

    def expand(self, node: Node) -> Form:
        if isinstance(node, tree.Add | tree.Number):
            return self._expand(node)
        if (form := self.memo.get(node)) is None:
            try:
                form = self.memo[node] = self._expand(node)
            except (InputError, Outside) as error:
                error.span = error.span or node.span
                raise
        return form

    def _expand(self, node: Node) -> Form:
        match node:
            case tree.Number(value):
                return constant(Scalar.number(value))
            case tree.Name():
                return self._name(node)
            case tree.Add(terms):
                return collect(term for part in terms for term in self.expand(part).items())
            case tree.Neg(body):
                return scaled(self.expand(body), -ONE)
            case tree.Mul(factors):
                return self._product([self.expand(factor) for factor in _paired(factors)])
            case tree.Inverse(body):
                return self._power(body, -1)
            case tree.Pow(base, exponent):
                if (fixed := constant_exponent(exponent)) is not None:
                    return self._power(base, fixed)
                logarithm = self.domain.call("log", [self.scalar(base)])
                return constant(self.domain.call("exp", [self.scalar(exponent) * logarithm]))
            case tree.Call("sqrt", (body,)):
                return self._power(body, HALF)
            case tree.Call(function, arguments, primes):
                return constant(self.domain.call(function, [*map(self.scalar, arguments)], primes))
            case tree.Norm(body):
                if any(map(rank, self.expand(body))):
                    return self._power(squared(node), HALF)
                return constant(self.domain.absolute(self.scalar(body)))
            case tree.Dot(operands):
                return self.dot([self.expand(operand) for operand in operands])
            case tree.Bracket(body):
                return bracket(self.expand(body))
            case tree.Mean(body):
                return self.reduce(mean(self.expand(body)))
            case tree.Diff(body, variables):
                return self.derivatives(self.expand(body), variables)
            case tree.Component(body, indices):
                return mapped(self.expand(body), lambda monomial: _indexed(monomial, indices))
            case tree.Sum(body, indices):
                ranges = index_dimensions(body, self.model, self.real)
                summed = {f"@{index}:{ranges[index]}" for index in indices}
                return applied(self.expand(body), lambda monomial: [self._sum(monomial, summed)])
        raise TypeError(node)

    def scalar(self, node: Node) -> Scalar:
        """The value of what depends on no replica and no disorder, as |x|² does not if the norm is fixed."""
        if (form := self.expand(node)).keys() - {()} and (form := self.normal_form(node)).keys() - {()}:
            raise Outside("it is not a polynomial in the signals and the noise", node.span)
        return form.get((), ZERO)

    def _name(self, node: tree.Name) -> Form:
        model, name = self.model, node.name
        match model.roles.get(name):
            case "replica":
                return self._tensor(name, FIXED, node.primes, (model.signals[name],))
            case "truth":
                return self._tensor(model.truths[name], QUENCHED, 0, shape(node, model))
            case "noise":
                return self._tensor(name, QUENCHED, 0, shape(node, model))
            case "hamiltonian":
                return mapped(self.hamiltonian, lambda monomial: bound(monomial, lambda _: (FIXED, node.primes)))
            case "free_energy" | "mean_energy":
                return {(Factor(LOG_Z, int(name == "Fbar"), 0, ()),): self.inverse_scale}
            case "size" if name in model.definitions:
                return self.expand(model.definitions[name])
        return constant(Scalar.product({Atom("real" if name in self.real else "positive", name): 1}))

    def _tensor(self, name: str, world: int, replica: int, slots: Shape) -> Form:
        indices = tuple(UNIT if size in self.model.unit_dimensions else place for place, size in enumerate(slots))
        probes = (Factor(f"@:{size}", FIXED, place, (indices[place],)) for place, size in enumerate(slots))
        return {(Factor(name, world, replica, indices), *probes): ONE}

    @cached_property
    def inverse_scale(self) -> Scalar:
        return self.domain.power(self.scale, -1)

    def energies(self, noise: str) -> tuple[Form, Form]:
        """What √snr and snr multiply in the Hamiltonian: W·φ and, if the model is planted, Φ·φ − |φ|²/2."""
        observed = self.observed[noise]
        truth = mapped(observed, lambda monomial: bound(monomial, lambda _: (QUENCHED, 0)))
        planted = collect([*truth.items(), *scaled(observed, Scalar.number(-HALF)).items()])
        drift = self.dot([planted, observed]) if self.model.planted else {}
        return self.dot([self._name(tree.Name(noise)), observed]), drift

    @cached_property
    def hamiltonian(self) -> Form:
        weights = {noise: (self.domain.power(snr, HALF), snr) for noise, snr in self.snr.items()}
        parts = (pair for noise in weights for pair in zip(self.energies(noise), weights[noise], strict=True))
        return collect(term for form, weight in parts for term in scaled(form, weight).items())

    @cached_property
    def energy_bounds(self) -> list[Node]:
        """Two nonnegative expressions, which say that 0 ≤ E log Z ≤ Σ snr E⟨|φ|²⟩/2.

        If the model is planted, E log Z is a relative entropy, and the upper bound less it is a mutual information.
        If not, Jensen's inequality gives log Z ≥ ∫ H dP and log Z − Σ snr ⟨|φ|²⟩/2 ≤ log ∫ exp(H − Σ snr |φ|²/2) dP,
        where the first integral has mean 0 and the second has mean 1.
        """
        half = tree.Inverse(tree.Mul((tree.Number(Fraction(2)), self.model.scale)))
        moments = ((row.snr, tree.Mean(tree.Bracket(squared(tree.Norm(row.observes))))) for row in self.model.channels)
        ceiling = [tree.Mul((*pair, half)) for pair in moments]
        return [tree.Name("Fbar"), tree.Add((*ceiling, tree.Neg(tree.Name("Fbar"))))]

    def rate(self, variable: str) -> Form:
        """∂H/∂variable."""
        return collect((term, self.domain.derivative(value, variable)) for term, value in self.hamiltonian.items())

    def derivatives(self, form: Form, variables: Sequence[str]) -> Form:
        for done, variable in enumerate(variables, 1):
            terms, rate = list(form.items()), self.rate(variable)
            batches = (dict(terms[start : start + self.batch]) for start in range(0, len(terms), self.batch))
            raw = (
                self.note(f"differentiate in {variable}", {}, self.differentiate(b, variable, rate)) for b in batches
            )
            form = collect(term for part in raw for term in self.reduce(part).items())
            limits.growth(len(terms), len(form), len(variables) - done)
        return form

    def _product(self, forms: Sequence[Form]) -> Form:
        def times(first: Form, second: Form) -> Form:
            product = outer(first, second)
            return mapped(product, self.relabel) if len(first) > 1 and len(second) > 1 else product

        return reduce(times, forms, constant(ONE))

    def _power(self, base: Node, exponent: Rational) -> Form:
        if exponent.denominator > 1:
            return constant(self.domain.power(self.scalar(base), exponent))
        if exponent < 0:
            return self._quotient(base, exponent)
        if isinstance(base, tree.Mul):
            return self._product([self._power(factor, exponent) for factor in base.factors])
        if isinstance(base, tree.Norm) and exponent % 2 == 0:
            form, count = mapped(self.dot([self.expand(base.body)] * 2), self.relabel), int(exponent) // 2
        else:
            form, count = self.expand(base), int(exponent)
        if form.keys() <= {()}:
            return constant(form.get((), ZERO) ** count)
        limits.power(len(form), count)
        return self._product([form] * count)

    def _quotient(self, base: Node, exponent: Rational) -> Form:
        """Factor by factor where the domain allows, so that 1/(1 + t)^2 is a power of 1 + t and not of 1 + 2t + t²."""
        value = self.scalar(base)
        with suppress(Outside):
            if isinstance(base, tree.Mul):
                return self._product([self._power(factor, exponent) for factor in base.factors])
            if isinstance(base, tree.Pow) and (inner := constant_exponent(base.exponent)):
                return self._power(base.base, inner * exponent)
        return constant(self.domain.power(value, exponent))

    def dot(self, forms: Sequence[Form]) -> Form:
        if not all(forms):
            return {}
        ranks = [rank(next(iter(form))) for form in forms]
        layout = contraction(ranks)
        assert layout, "shapes are validated first"
        core, places = layout
        start = [sum(ranks[:position]) for position in range(len(ranks))]
        pairs = [
            (start[position] + k, start[core] + slot)
            for position, filled in enumerate(places)
            for k, slot in enumerate(filled)
            if position != core
        ]
        kept = {start[core] + slot: place for place, slot in enumerate(places[core])}

        def contract(monomial: Monomial) -> list[Term]:
            slots = {factor.replica: factor for factor in monomial if factor.is_slot}
            rest = [f for f in monomial if not f.is_slot] + [slots[old]._replace(replica=kept[old]) for old in kept]
            links = [(slots[a].indices[0], slots[b].indices[0], slots[a].dimension) for a, b in pairs]
            return [self.join(tuple(rest), links)]

        return applied(reduce(outer, forms), contract)

    def _sum(self, monomial: Monomial, probes: set[str]) -> Term:
        """Sum over named indices. One that this term lacks is given a new index, which counts its range."""
        new = {name: fresh(monomial) + k for k, name in enumerate(sorted(probes))}
        links = [(f.indices[0], new[f.name], f.dimension) for f in monomial if f.name in probes]
        links += [(index, index, name.partition(":")[2]) for name, index in new.items()]
        links = [link for link in links if link[2] not in self.model.unit_dimensions]
        return self.join(tuple(factor for factor in monomial if factor.name not in probes), links)

    def _tie(self, monomial: Monomial) -> list[Term]:
        """Keep one probe of each free index, as e_i[a] e_i[b] = e_i[a] δ_ab for a basis vector, and Σ_a e_i[a] = 1."""
        named = [factor for factor in monomial if factor.is_probe and not factor.is_slot]
        kept = {factor.name: factor for factor in named}
        links = [(kept[factor.name].indices[0], factor.indices[0], factor.dimension) for factor in named]
        if not named:
            return [(monomial, ONE)]
        rest = tuple(
            f for place, f in enumerate(monomial) if f.name not in kept or place == monomial.index(kept[f.name])
        )
        tied, dimensions = self.join(rest, links)
        ends = [index for factor in tied for index in factor.indices if index != UNIT]
        return [(tuple(f for f in tied if f.name not in kept or ends.count(f.indices[0]) > 1), dimensions)]


def constant(value: Scalar) -> Form:
    return {(): value} if value.terms else {}


def bracket(form: Form) -> Form:
    def bind(monomial: Monomial) -> Monomial:
        new = fresh(monomial)
        return bound(monomial, lambda primes: (QUENCHED, new + primes))

    return mapped(form, bind)


def mean(form: Form) -> Form:
    return mapped(form, lambda monomial: moved(monomial, fresh(monomial)))


def gap(big: Node, small: Node) -> Node:
    return big if small == tree.Number(Fraction(0)) else tree.Add((big, tree.Neg(small)))


def squared(node: Node) -> Node:
    return tree.Pow(node, tree.Number(Fraction(2)))


def _paired(factors: Sequence[Node]) -> list[Node]:
    """|x|·|x| is a polynomial though |x| is not."""
    result: list[Node] = []
    for factor in factors:
        if isinstance(factor, tree.Norm) and factor in result:
            result[result.index(factor)] = squared(factor)
        else:
            result.append(factor)
    return result


def _signals_by_slot(product: Monomial) -> list[str]:
    """The signals of a tensor product, in the order of its slots. Those of dimension 1 commute."""
    signals = {index: [f.name for f in product if f.indices == index and not f.is_slot] for *_, index in product}
    return [signals[slot.indices].pop() for slot in sorted(product, key=lambda f: f.replica) if slot.is_slot]


def _indexed(monomial: Monomial, indices: Sequence[str]) -> Monomial:
    return tuple(
        Factor(f"@{indices[f.replica]}:{f.dimension}", FIXED, 0, f.indices) if f.is_slot else f for f in monomial
    )
