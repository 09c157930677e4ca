"""H and the weights of ψ, read off a model's channels in the limit of large sizes.

With zᵢ = xᵢ·xᵢ′/scale, a channel that observes Π xᵢ^kᵢ at a rate ∂snr/∂t adds (rate/2)·Π(scale·zᵢ)^kᵢ/scale to H.
The weight of a signal is its dimension over the scale.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import sympy

from hjsym.equation.custom.admissible import SYMPY
from hjsym.equation.equation import Weight
from hjsym.equation.hamiltonian import Hamiltonian, Powers
from hjsym.errors import InputError
from hjsym.model import Model
from hjsym.numeric.reals import Real
from hjsym.support.files import PathLike
from hjsym.syntax import tree
from hjsym.syntax.constants import unbound
from hjsym.syntax.printer import to_text
from hjsym.syntax.scalars import evaluate, rational
from hjsym.syntax.tree import Node

_LARGE = sympy.Dummy("n", positive=True)


def from_model(
    source: Model | PathLike,
    count: int,
    weights: tuple[Weight, ...] | None,
    *,
    has_ratio: bool,
    values: Mapping[str, Real],
) -> tuple[Hamiltonian, tuple[Weight, ...]]:
    """The signals' dimensions are in the proportion of `weights`. With `has_ratio`, only that proportion is asked.

    `values` fixes parameters of the model other than the time.
    """
    model = Model.load(source)
    if not model.planted:
        raise InputError(f"the model {model.name} is not planted, so no Hopf formula gives its limit; plant a signal")
    if model.functions:
        raise InputError(f"the model {model.name} has an unknown function in an snr; put a formula in its place")
    if count != len(model.signals):
        raise InputError(f"got {count} priors for the signals {', '.join(model.signals)}; give one for each")
    parameters = {name: sympy.S(values.get(name, sympy.Symbol(name, positive=True))) for name in model.parameters}
    values = _sizes(model, weights) | parameters
    scale = evaluate(model.scale, values, SYMPY)
    found = tuple(
        Weight(_limit((values.get(size, 0) / scale) ** 2, f"(dimension of {signal} / scale)²"))
        for signal, size in model.signals.items()
    )
    if weights is not None:
        ratios = {a.square / b.square for a, b in zip(found, weights, strict=True)}
        if len(ratios) > 1 or not (has_ratio or ratios == {1}):
            listed = ", ".join(map(str, found))
            raise InputError(f"the sizes of {model.name} give the weights {listed}; leave out alpha and weights")
    return _hamiltonian(model, values, scale), found


def _sizes(model: Model, weights: tuple[Weight, ...] | None) -> dict[str, Any]:
    values = {name: _LARGE for name, role in model.roles.items() if role == "size" and name not in model.sizes}
    for size, weight in zip(model.signals.values(), weights or (), strict=False):
        if size in values:
            values[size] = sympy.sqrt(sympy.Rational(weight.square)) * _LARGE
    for name, formula in model.sizes.items():
        values[name] = evaluate(formula, values, SYMPY)
    return values


def _hamiltonian(model: Model, values: Mapping[str, Any], scale: Any) -> Hamiltonian:
    channels = [(*_monomial(channel.observes, model), channel) for channel in model.channels]
    rates = [(powers, c**2 * evaluate(channel.snr, values, SYMPY) / 2, channel) for powers, c, channel in channels]
    shared = {symbol for powers, rate, _ in rates if sum(powers) > 1 for symbol in rate.free_symbols} - {_LARGE}
    time = shared.pop() if len(shared) == 1 else sympy.Symbol("t", positive=True)
    if len(shared) > 1 and (others := sorted(name for name in map(str, shared) if not re.fullmatch(r"t|h\d*", name))):
        raise unbound(others)
    terms: dict[Powers, Fraction] = defaultdict(Fraction)
    fields: dict[Any, Powers] = {}
    for powers, rate, channel in rates:
        slope, rest = rate.diff(time), rate.subs(time, 0)
        is_side = sum(powers) == 1 and rest.is_Symbol and rest not in fields and powers not in fields.values()
        if slope.free_symbols - {_LARGE} or not (rest == 0 or (is_side and rest is not _LARGE)):
            rule = f"a number or a formula in the sizes times {time}, or 2*h with an h of its own for a single signal"
            raise InputError(f"snr = {to_text(channel.snr)} fits no Hopf formula; it must be {rule}", channel.snr.span)
        if rest != 0:
            fields[rest] = powers
        if slope != 0:
            terms[powers] += _limit(slope * scale ** (sum(powers) - 1), f"the part of {channel.noise} in H")
    return Hamiltonian(len(model.signals), tuple(sorted(terms.items(), reverse=True)))


def _monomial(observes: Node, model: Model) -> tuple[Powers, Any]:
    """How often each signal stands in a tensor product, and the number in front."""
    factors = observes.factors if isinstance(observes, tree.Mul) else (observes,)
    numbers = [sympy.Rational(value) for factor in factors if (value := rational(factor)) is not None]
    powers = tuple(factors.count(tree.Name(signal)) for signal in model.signals)
    if sum(powers) + len(numbers) != len(factors):
        rule = "a sum has matrices of overlaps, and the Hopf formula takes one number for each signal"
        raise InputError(f"{to_text(observes)} is no single product; {rule}, so observe products alone", observes.span)
    return powers, sympy.Mul(*numbers)


def _limit(expression: Any, what: str) -> Fraction:
    value = sympy.limit(expression, _LARGE, sympy.oo) if expression.has(_LARGE) else expression
    if not (value.is_Rational and value > 0):
        raise InputError(f"{what} tends to {value} for large sizes; scale it to have a positive rational limit")
    return Fraction(int(value.p), int(value.q))
