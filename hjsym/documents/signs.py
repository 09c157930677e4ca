"""A claim on independent uniform signs, which meet whatever a paper usually assumes of its prior."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product

import numpy as np

from hjsym.claims.verdict import Statement
from hjsym.errors import InputError
from hjsym.evaluator import System
from hjsym.evaluator.allowed import Admission
from hjsym.evaluator.arithmetic import Balls, Floats
from hjsym.evaluator.comparison import Comparison, Sides

MAX_ENTRIES = 4  # of all the signals together, so at most 16 atoms

_DIGITS, _WORK = 4, 1e8
_CLEAR_RATIO = 1e-3  # of a failure to the size of its terms: ten times the error of the quadrature


def fails_on_signs(statement: Statement) -> bool:
    """In float64. This only decides whether a refutation, which has a witness of its own, is reported."""
    comparison, admission = Comparison(*statement), Admission(statement.model, Balls(np.inf))
    for system in _systems(statement, admission):
        with suppress(InputError), np.errstate(all="ignore"):
            sides = Sides(comparison, system, Floats(_WORK), _DIGITS) if admission.allows(system) else None
            if sides and np.any(sides.excess() > _CLEAR_RATIO * sides.size() + 10.0**-_DIGITS):
                return True
    return False


def _systems(statement: Statement, admission: Admission) -> Iterator[System]:
    """One size may be 2 and the others are 1. Parameters differ and lie below 1; one channel alone is cheapest."""
    model = statement.model
    sizes = [name for name, role in model.roles.items() if role == "size" and name not in model.definitions]
    generic = {name: Fraction(1, k) for k, name in enumerate([*model.parameters, *statement.real], 3)}
    silent = {name: Fraction(0) for name in model.parameters if admission.may_vanish(name)}
    settings = [*(generic | silent | {name: generic[name]} for name in silent), generic]
    for doubled, setting in product([None, *sizes], settings):
        values = setting | {size: Fraction(1 + (size == doubled)) for size in sizes}
        dimensions = admission.dimensions(values)
        if dimensions and sum(lengths := [dimensions[size] for size in model.signals.values()]) <= MAX_ENTRIES:
            points = list(product(*(product((Fraction(-1), Fraction(1)), repeat=length) for length in lengths)))
            atoms = dict(zip(model.signals, zip(*points, strict=True), strict=True))
            yield System(model, (Fraction(1, len(points)),) * len(points), atoms, values)
