"""The Hamilton–Jacobi equation of a planted model, with its exact remainder as a fluctuation of overlaps."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from math import comb, prod
from typing import Any, NamedTuple, TypeAlias

import sympy

from hjsym.calculus.derivation import refusing_outside
from hjsym.calculus.factoring import lowest_terms
from hjsym.calculus.forms import Spelled
from hjsym.calculus.moments import Setting
from hjsym.calculus.rewriter import Kernel, Outside
from hjsym.calculus.rewriter.scalars import Scalar
from hjsym.calculus.rewriter.terms import UNIT, Monomial
from hjsym.errors import InputError
from hjsym.model.model import Model
from hjsym.support.files import PathLike
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_claims
from hjsym.syntax.printer import to_text

Overlap: TypeAlias = tuple[str, str]
Slope: TypeAlias = list[tuple[Counter[Overlap], Scalar]]


class Equation(NamedTuple):
    """∂F̄/∂`time` − H(∇F̄) = `remainder`, which the kernel has proved as `claim`.

    `hamiltonian` is H in p1, p2, …, the derivatives in `fields`. The mean overlaps in `unclosed` are not
    derivatives in any field, and stand in H as they are.
    """

    time: str
    fields: tuple[str, ...]
    hamiltonian: str
    remainder: str
    claim: str
    unclosed: tuple[str, ...]


def derive_equations(model: Model | PathLike = "nonsymmetric") -> list[Equation]:
    """One equation for each parameter that drives a product of overlaps; a field drives single overlaps alone."""
    model = Model.load(model)
    if not model.planted:
        raise InputError('only a planted model has this equation; for a spin glass derive "diff(Fbar, t)" instead')
    with refusing_outside():
        setting = Setting(model, ())
        slopes = {parameter.name: _slope(parameter.name, setting) for parameter in setting.parameters}
        times = [name for name, slope in slopes.items() if any(overlaps.total() > 1 for overlaps, _ in slope)]
        if not times:
            raise InputError("no channel observes a product of signals, so there is no equation; add one such as x*y")
        others = {name: slope for name, slope in slopes.items() if slope and name not in times}
        fields = {name: slope for name, slope in others.items() if all(_has_sign(value, setting) for _, value in slope)}
        return [_closed_equation(time, slopes[time], fields, setting) for time in times]


def _has_sign(value: Scalar, setting: Setting) -> bool:
    return "positive" in map(setting.calculus.domain.sign, (value, -value))


def _closed_equation(time: str, slope: Slope, fields: dict[str, Slope], setting: Setting) -> Equation:
    """Solving for the overlaps can divide by a determinant that vanishes somewhere; then fewer fields are used."""
    while True:
        try:
            return _equation(time, slope, fields, setting)
        except Outside:
            if not fields:
                raise
            fields = dict(list(fields.items())[:-1])


def _slope(variable: str, setting: Setting) -> Slope:
    form = setting.calculus.normal_form(tree.Diff(tree.Name("Fbar"), (variable,)))
    return [(_overlaps(monomial, variable), lowest_terms(value)) for monomial, value in form.items()]


def _overlaps(monomial: Monomial, variable: str) -> Counter[Overlap]:
    ends: dict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for factor in monomial:
        if not factor.is_gibbs or factor.replica > 2:
            raise InputError(f"diff(Fbar, {variable}) is not a product of overlaps; keep {variable} out of the scale")
        ends[factor.indices[0]][factor.replica - 1].append(factor.name)
    if any(len(a) != len(b) or (len(a) > 1 and index != UNIT) for index, (a, b) in ends.items()):
        raise InputError(f"diff(Fbar, {variable}) is not a product of overlaps under these assumptions; drop them")
    return Counter(pair for first, second in ends.values() for pair in zip(sorted(first), sorted(second), strict=True))


def _text(overlap: Overlap) -> str:
    return f"{overlap[0]}.{overlap[1]}'"


def _mean(overlap: Overlap) -> str:
    first, second = sorted(overlap)
    return f"E<{_text((first, second))}>"


def _at_means(slope: Slope, setting: Setting) -> Any:
    """The slope with each overlap replaced by its mean. Its name is in parentheses, as E<A>^2 is ambiguous."""
    terms = ((value, (sympy.Symbol(f"({_mean(o)})") ** k for o, k in overlaps.items())) for overlaps, value in slope)
    return sympy.Add(*(setting.scalar(value) * sympy.Mul(*means) for value, means in terms))


def _equation(time: str, slope: Slope, fields: dict[str, Slope], setting: Setting) -> Equation:
    gradient = {field: sympy.Symbol(f"diff(Fbar, {field})") for field in fields}
    system = [gradient[field] - _at_means(fields[field], setting) for field in fields]
    hamiltonian = _at_means(slope, setting)
    means = sorted({s for part in (hamiltonian, *system) for s in part.free_symbols if s.name[0] == "("}, key=str)
    independent = sympy.Matrix(system).jacobian(means).T.rref()[1] if system else ()
    for solution in sympy.solve([system[row] for row in independent], means, dict=True):
        hamiltonian = hamiltonian.xreplace(solution)
    hamiltonian = _collected(hamiltonian, [*gradient.values(), *means], setting)
    remainder = setting.calculus.written(_fluctuations(slope))
    (claim,) = parse_claims(f"diff(Fbar, {time}) - ({hamiltonian}) = {remainder}", functions=setting.model.functions)
    if not Kernel(setting.model).proves(claim):
        raise AssertionError(f"the kernel rejects {to_text(claim)}")
    axes = {symbol: sympy.Symbol(f"p{axis}") for axis, symbol in enumerate(gradient.values(), 1)}
    unclosed = tuple(mean.name[1:-1] for mean in means if hamiltonian.has(mean))
    in_axes = to_text(setting.read(str(hamiltonian.xreplace(axes))))
    return Equation(time, tuple(fields), in_axes, remainder, to_text(claim), unclosed)


def _collected(polynomial: Any, symbols: list[Any], setting: Setting) -> Any:
    """One term for each product of `symbols`, with its coefficient in the model's sizes."""
    terms = sympy.Poly(polynomial, *symbols, domain="EX").terms()
    return sympy.Add(
        *(
            sympy.factor(setting.scalar(setting.coefficient(value))) * prod(map(pow, symbols, powers))
            for powers, value in terms
        )
    )


def _fluctuations(slope: Slope) -> Spelled:
    groups: Spelled = defaultdict(list)
    for overlaps, value in slope:
        for count, factors in _centred_products(overlaps):
            groups[value.times(count)].append(factors)
    return groups


def _centred_products(overlaps: Counter[Overlap]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Write each q as (q − Eq) + Eq. No centred factor gives H, and a single one has mean zero."""
    for powers in product(*(range(power + 1) for power in overlaps.values())):
        if sum(powers) > 1:
            chosen = dict(zip(overlaps, powers, strict=True))
            centred = "*".join(f"({_text(o)} - {_mean(o)})" + f"^{k}" * (k > 1) for o, k in chosen.items() if k)
            means = [_mean(overlap) for overlap in (overlaps - Counter(chosen)).elements()]
            yield prod(map(comb, overlaps.values(), powers)), (*means, f"E<{centred}>")
