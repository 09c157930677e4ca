"""H and the weights of ψ, from the derivatives of F̄ that the checker proves, in the limit of large sizes.

∂F̄/∂t is a polynomial in the overlaps xᵢ·xᵢ′, and H is that polynomial at xᵢ·xᵢ′ = scale·zᵢ. A field hᵢ must have the
derivative zᵢ. The weight of a signal is its dimension over the scale.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import sympy

from hjsym.calculus.derivation import refusing_outside
from hjsym.calculus.moments import Setting
from hjsym.calculus.prover import Prover
from hjsym.checker.monomials import Monomial
from hjsym.equation.custom.admissible import SYMPY
from hjsym.equation.equation import Weight
from hjsym.equation.hamiltonian import Hamiltonian, Powers
from hjsym.errors import InputError
from hjsym.model import Model
from hjsym.numeric.reals import Real
from hjsym.syntax import tree
from hjsym.syntax.constants import unbound
from hjsym.syntax.scalars import evaluate

_LARGE = sympy.Dummy("n", positive=True)


class _SlopeTerm(NamedTuple):
    """`coefficient` times a sum over `indices` indices. `powers` counts each signal's overlaps, if it is only those."""

    coefficient: Any
    indices: int
    powers: Powers | None
    is_diagonal: bool


def limit_of(
    model: Model, weights: tuple[Weight, ...] | None, values: Mapping[str, Real]
) -> tuple[Hamiltonian, tuple[Weight, ...]]:
    """Free sizes are in the proportion of `weights`, and `values` fixes parameters other than the time."""
    if not model.planted:
        raise InputError(f"the model {model.name} is not planted, so no Hopf formula gives its limit; plant a signal")
    if model.functions:
        raise InputError(f"the model {model.name} has an unknown function in an snr; put a formula in its place")
    if any(len(model.shapes[signal]) > 1 for signal in model.signals):
        remedy = "give the model of rank one, and priors on vectors such as communities(3)"
        raise InputError(f"a signal of {model.name} is a matrix, but here the priors set the rank; {remedy}")
    known = _sizes(model, weights) | {name: sympy.S(value) for name, value in values.items()}
    scale = evaluate(model.scale, known, SYMPY)
    found = tuple(
        Weight(_limit((known.get(size, 0) / scale) ** 2, f"(dimension of {signal} / scale)²"))
        for signal, size in model.signals.items()
    )
    free = [name for name in model.parameters if name not in values]
    slopes = {name: _polynomial(model, name, known, scale) for name in free}
    return _hamiltonian(model, {name: slope for name, slope in slopes.items() if slope}), found


def _sizes(model: Model, weights: tuple[Weight, ...] | None) -> dict[str, Any]:
    values = {name: _LARGE for name, role in model.roles.items() if role == "size" and name not in model.sizes}
    for size, weight in zip(model.signals.values(), weights or (), strict=False):
        if size in values:
            values[size] = sympy.sqrt(sympy.Rational(weight.square)) * _LARGE
    for name, formula in model.sizes.items():
        values[name] = evaluate(formula, values, SYMPY)
    return values


@lru_cache(maxsize=64)
def _slope(model: Model, parameter: str) -> list[_SlopeTerm]:
    """The terms of ∂F̄/∂`parameter`."""
    with refusing_outside():
        setting, derivative = Setting(model, ()), tree.Diff(tree.Name("Fbar"), (parameter,))
        form = setting.calculus.normal_form(derivative)
        if not Prover(model).proves(tree.Claim(derivative, "=", setting.calculus.to_tree(form))):
            raise AssertionError(f"the checker rejects the derivative of Fbar in {parameter}")
    return [_term(model, monomial, setting.scalar(value)) for monomial, value in form.items()]


def _term(model: Model, monomial: Monomial, coefficient: Any) -> _SlopeTerm:
    """A term is diagonal if one index joins more than two entries, as a sum over i < j leaves behind."""
    ends: dict[Any, list[tuple[str, int]]] = defaultdict(list)
    for factor in monomial:
        ends[factor.indices].append((factor.name, factor.replica if factor.is_gibbs else 0))
    pairs = [sorted(end) for end in ends.values()]
    powers = tuple(pairs.count([(signal, 1), (signal, 2)]) for signal in model.signals)
    is_diagonal = any(len(end) > 2 for end in pairs)
    return _SlopeTerm(coefficient, len(pairs), powers if sum(powers) == len(pairs) else None, is_diagonal)


def _polynomial(model: Model, parameter: str, known: dict[str, Any], scale: Any) -> dict[Powers, Any]:
    """∂F̄/∂`parameter` in z, with the sizes in its coefficients. Diagonals that vanish with them are left out."""
    found: dict[Powers, Any] = defaultdict(int)
    for coefficient, indices, powers, is_diagonal in _slope(model, parameter):
        size = coefficient.xreplace({s: known[s.name] for s in coefficient.free_symbols if s.name in known})
        size *= scale**indices
        if size == 0 or (is_diagonal and sympy.limit(size, _LARGE, sympy.oo) == 0):
            continue
        if powers is None or not any(powers):
            rule = "the Hopf formula needs the true posterior, and takes one overlap x.x' for each signal"
            remedy = "observe products alone, with the Hamiltonian that is their log-likelihood"
            raise InputError(
                f"diff(Fbar, {parameter}) has a term that is no single product of overlaps: {rule}; {remedy}"
            )
        found[powers] += size
    return found


def _hamiltonian(model: Model, slopes: dict[str, dict[Powers, Any]]) -> Hamiltonian:
    times = [name for name, slope in slopes.items() if any(sum(powers) > 1 for powers in slope)]
    if len(times) > 1 and (others := sorted(name for name in times if not re.fullmatch(r"t|h\d*", name))):
        raise unbound(others)
    time = times[0] if times else "t"
    fields = [next(iter(slope)) for name, slope in slopes.items() if name != time]
    for name, slope in slopes.items():
        is_linear = not any(sympy.S(size).free_symbols - {_LARGE} for size in slope.values())
        (powers, size), *rest = slope.items()
        is_field = not rest and sum(powers) == 1 and fields.count(powers) == 1 and sympy.simplify(size) == 1
        if not (is_linear and (name == time or is_field)):
            raise _misfit(model, name, time)
    with refusing_outside():
        origin = tree.At(tree.Name("Fbar"), tuple(slopes), (tree.Number(Fraction(0)),) * len(slopes))
        if not Prover(model).proves(tree.Claim(origin, "=", tree.Number(Fraction(0)))):
            raise _misfit(model, time, time)
    terms = (
        (powers, _limit(size, f"a coefficient of H in {model.name}")) for powers, size in slopes.get(time, {}).items()
    )
    return Hamiltonian(len(model.signals), tuple(sorted(terms, reverse=True)))


def _misfit(model: Model, parameter: str, time: str) -> InputError:
    rule = f"a number or a formula in the sizes times {time}, or 2*h with an h of its own for a single signal"
    return InputError(f"how {model.name} depends on {parameter} fits no Hopf formula; each snr must be {rule}")


def _limit(expression: Any, what: str) -> Fraction:
    value = sympy.limit(expression, _LARGE, sympy.oo) if expression.has(_LARGE) else expression
    if not (value.is_Rational and value > 0):
        raise InputError(f"{what} tends to {value} for large sizes; scale it to have a positive rational limit")
    return Fraction(int(value.p), int(value.q))
