"""H and the weights of ψ for a model. The built-in ones are known; the others go through the calculus."""

import os
from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

from hjsym.equation.equation import Weight
from hjsym.equation.hamiltonian import Hamiltonian
from hjsym.errors import InputError
from hjsym.numeric.reals import Real
from hjsym.support.files import PathLike

if TYPE_CHECKING:
    from hjsym.model import Model

# The calculus needs sympy, whose import takes longer than most values do. A test derives each of these with it.
BUILT_IN = {"nonsymmetric": ("x, y", (1, 1)), "symmetric": ("x", (2,)), "tensor3": ("x, y, z", (1, 1, 1))}


def from_model(
    source: "Model | PathLike",
    count: int,
    weights: tuple[Weight, ...] | None,
    *,
    has_ratio: bool,
    values: Mapping[str, Real],
) -> tuple[Hamiltonian, tuple[Weight, ...]]:
    """The signals' dimensions are in the proportion of `weights`. With `has_ratio`, only that proportion is asked.

    `values` fixes parameters of the model other than the time.
    """
    name = str(source).strip().lower() if isinstance(source, str | os.PathLike) else ""
    if name in BUILT_IN and not values:
        signals, powers = BUILT_IN[name]
        unit = (Weight(Fraction(1)),) * len(powers)
        _check_count(count, signals.split(", "))
        if weights in (None, unit) or (name == "nonsymmetric" and has_ratio):
            return Hamiltonian(count, ((powers, Fraction(1)),)), weights or unit
    from hjsym.equation.large_sizes import limit_of
    from hjsym.model import Model

    model = Model.load(source)
    _check_count(count, list(model.signals))
    hamiltonian, found = limit_of(model, weights, values)
    if weights is not None:
        ratios = {a.square / b.square for a, b in zip(found, weights, strict=True)}
        if len(ratios) > 1 or not (has_ratio or ratios == {1}):
            listed = ", ".join(map(str, found))
            raise InputError(f"the sizes of {model.name} give the weights {listed}; leave out alpha and weights")
    return hamiltonian, found


def _check_count(count: int, signals: list[str]) -> None:
    if count != len(signals):
        raise InputError(f"got {count} priors for the signals {', '.join(signals)}; give one for each")
