"""The factors of H = c Π pᵢ^kᵢ. Axes that agree in prior, weight, power and h move together, and count as one."""

from collections.abc import Callable
from dataclasses import dataclass

from hjsym.equation.equation import Equation, Separable, Weight
from hjsym.priors.scalar import Prior


@dataclass(frozen=True)
class EqualAxes:
    """The axes `places` of the problem, which share their prior, their weight w and their power k in H."""

    prior: Prior
    weight: Weight
    power: int
    places: tuple[int, ...]

    @property
    def degree(self) -> int:
        return self.power * len(self.places)


def factors(equation: Equation, has_same_field: Callable[[int, int], bool]) -> list[EqualAxes]:
    """All of them, with the power 0 for an axis that H lacks. Equal priors become one object, which is set up once."""
    initial, ((powers, _),) = equation.initial, equation.hamiltonian.terms
    assert isinstance(initial, Separable)
    priors = [initial.priors[initial.priors.index(prior)] for prior in initial.priors]
    keys = list(zip(priors, initial.weights, powers, strict=True))
    groups: list[list[int]] = []
    for axis, key in enumerate(keys):
        if group := next((each for each in groups if keys[each[0]] == key and has_same_field(each[0], axis)), None):
            group.append(axis)
        else:
            groups.append([axis])
    return [EqualAxes(*keys[group[0]], tuple(group)) for group in groups]
