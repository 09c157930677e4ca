"""Phase diagrams: the thresholds in t as one parameter of the problem varies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from hjsym.equation.equation import Equation, Floats
from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.exact import Typed, orthant_point, spell, whole
from hjsym.results.grids import MAX_SIZE, increasing
from hjsym.results.tricritical import Column, Tricritical, tricritical_points
from hjsym.solvers.protocol import Landmarks
from hjsym.support.files import PathLike
from hjsym.support.progress import progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_COLUMNS = 10_000
MAX_DIGITS = 100


@dataclass(frozen=True, eq=False, repr=False)
class PhaseDiagram:
    """For each of the `values` of the parameter `name`, the thresholds in float64. `scale` holds each H(ρ)."""

    name: str
    values: Floats
    marks: tuple[Landmarks, ...]
    scale: Floats
    tricritical: tuple[Tricritical, ...]

    def columns(self) -> dict[str, Floats]:
        """The parameter and each line t(parameter), with nan where it does not exist.

        Inference is impossible below `impossible_below`, hard between `first_order` and `algorithmic`, and else easy.
        Further lines of one kind are numbered from 2.
        """
        lines = {"impossible_below": np.array([marks.impossible_below for marks in self.marks])}
        several = {
            "second_order": [sorted(marks.second_orders) for marks in self.marks],
            "instability": [sorted(marks.instabilities) for marks in self.marks],
            "first_order": [[jump.t for jump in marks.jumps] for marks in self.marks],
            "algorithmic": [[jump.algorithmic for jump in marks.jumps] for marks in self.marks],
            "lower_spinodal": [list(marks.lower_spinodals) for marks in self.marks],
            "upper_spinodal": [list(marks.upper_spinodals) for marks in self.marks],
        }
        for name, times in several.items():
            for number, line in enumerate(zip_longest([np.nan], *times, fillvalue=np.nan), 1):
                lines[name if number == 1 else f"{name}_{number}"] = np.array(line[1:])
        return {"parameter": self.values} | lines

    def about(self) -> dict[str, Any]:
        return {"name": self.name, "tricritical": [point.record() for point in self.tricritical]}

    def save(self, path: PathLike) -> None:
        """Write the columns as .csv, .json or .tex."""
        from hjsym.support.tables import write_table

        write_table(path, self.columns(), about=self.about())

    def plot(self, ax: "Axes | None" = None, *, scaled: bool = False) -> "Axes":
        """Draw the regions and their borders against t, or against t·H(ρ) if `scaled`."""
        from hjsym.results.plots.phase_plot import plot_phases

        return plot_phases(self, ax, scaled)

    def __repr__(self) -> str:
        return f"<PhaseDiagram in {self.name}: {self.values.size} columns, {len(self.tricritical)} tricritical>"


def phase_diagram(
    problem: Equation | Callable[[Fraction], Equation],
    values: Sequence[Typed] | str,
    h: Any = None,
    *,
    digits: Typed = 10,
    name: str = "parameter",
) -> PhaseDiagram:
    """The thresholds at each of `values`, and the tricritical points between them to `digits` digits.

    `problem`, `h` or both are functions of the parameter, which they get as a Fraction and follow continuously.
    `values` increase, or are "start:stop:count".
    """
    if not (callable(problem) or callable(h)):
        raise InputError("nothing depends on the parameter; give the problem or h as a function of it")
    if not isinstance(name, str):
        raise InputError(f"name={shown(name)} is not text; give the parameter's name, such as 'rho'")
    wanted, numbers = whole(digits, name="digits", most=MAX_DIGITS), increasing(values, name=name, most=MAX_COLUMNS)

    @lru_cache(maxsize=1)
    def family(value: Fraction) -> tuple[Equation, tuple[Fraction, ...]]:
        equation = problem(value) if callable(problem) else problem
        if not isinstance(equation, Equation):
            raise InputError(f"at {name}={spell(value)} the problem is {shown(equation)}; give a hjsym.Problem")
        field = orthant_point(h(value) if callable(h) else h, equation.dimension)
        if not all(1 / MAX_SIZE <= abs(size) <= MAX_SIZE for size in (*field, value) if size):
            raise LimitError(f"h or {name} is not 0 or within a factor {MAX_SIZE:g} of 1; use thresholds instead")
        return equation, field

    for end in (numbers[0], numbers[-1]):
        family(end)
    columns, scale = [], []
    for value in progress(numbers, "columns"):
        equation, _ = family(value)
        columns.append(Column.at(family, value))
        scale.append(equation.hamiltonian([float(slope) for slope in equation.initial.slopes()]))
    pairs = progress(pairwise(columns), "tricritical points", len(columns) - 1)
    points = tuple(point for pair in pairs for point in tricritical_points(family, *pair, wanted))
    return PhaseDiagram(name, np.array(numbers, float), tuple(each.marks for each in columns), np.array(scale), points)
