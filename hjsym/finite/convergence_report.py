"""What `converge` returns: numbers by size, and their text, table and picture."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from hjsym.finite.averages import Estimate
from hjsym.finite.rates import ConstantBound, Series
from hjsym.finite.section3_lemmas import VERDICTS, Estimates
from hjsym.numeric.arrays import Floats
from hjsym.numeric.exact import spell
from hjsym.support.figures import plotter
from hjsym.support.files import PathLike
from hjsym.support.float_errors import default_errstate
from hjsym.support.layout import Layout
from hjsym.support.records import Displayed, header
from hjsym.support.tables import write_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STATEMENTS = {"Lemma 3.1": "|∂ₜF̄ − ∂₁F̄ ∂₂F̄| ≤ ΔF̄/2N + E|∇(F − F̄)|²/2", "(3.16)": "∂ₜ²F̄, ∂ᵢF̄, ∂ᵢ∂ⱼF̄ ≥ 0"}


@default_errstate
@dataclass(frozen=True, eq=False, repr=False)
class Convergence(Displayed):
    """Every array and tuple has an entry for each n in `sizes`.

    `series` has "K" of (2.2), "L" of (2.3), the "error" of Theorem 2.1, the "uniform" error of Remark 2.3, and for
    spheres "sphere", the left side of (6.2) over h. `bounds` is keyed by the paper's labels.
    """

    priors: tuple[str, ...]
    alpha: Fraction
    box: Fraction
    points: int
    samples: tuple[int, ...]
    seed: int
    m: tuple[int, ...]
    sizes: tuple[int, ...]
    series: dict[str, Series]
    estimates: tuple[Estimates, ...]
    bounds: dict[str, ConstantBound] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def beta(self) -> Floats:
        """β(n) of (2.7)."""
        return np.array([float(abs(Fraction(m, n) - self.alpha)) for m, n in zip(self.m, self.sizes, strict=True)])

    @property
    def verdicts(self) -> dict[str, str]:
        """For the two estimates that have no unnamed constant, the worst verdict over the sizes."""
        by_size = [at.verdicts for at in self.estimates]
        return {label: min((at[label] for at in by_size), key=VERDICTS.index) for label in by_size[0]}

    def lemma_sides(self) -> tuple[list[Estimate], list[Estimate]]:
        """The two sides of Lemma 3.1 by size, at the first point: t = M/2 and h = (M/16, M/16)."""
        return [at.residual[0] for at in self.estimates], [at.bound[0] for at in self.estimates]

    def columns(self) -> dict[str, Any]:
        """Flat arrays by name, one row a size; `pandas.DataFrame` takes this."""
        columns: dict[str, Any] = {"n": self.sizes, "m": self.m, "samples": self.samples, "beta": self.beta}
        for name, series in self.series.items():
            columns |= {name: series.values, f"{name}_stderr": series.stderr}
        columns |= {f"{name}_resolved": self.series[name].resolved for name in ("error", "uniform")}
        for name, side in zip(("lemma_3_1_left", "lemma_3_1_right"), self.lemma_sides(), strict=True):
            columns[name], columns[f"{name}_stderr"] = np.array(side).T
        return columns

    def record(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        inputs = {"priors": list(self.priors), "alpha": spell(self.alpha), "box": spell(self.box)}
        counts = {"points": self.points, "samples": list(self.samples), "seed": self.seed}
        sizes = {"sizes": list(self.sizes), "m": list(self.m), "beta": self.beta.tolist()}
        found = {
            "series": {name: series.record() for name, series in self.series.items()},
            "bounds": {label: bound.record() for label, bound in self.bounds.items()},
            "estimates": [at.record() for at in self.estimates],
        }
        return (
            header("converge") | inputs | counts | sizes | found | {"verdicts": self.verdicts, "notes": [*self.notes]}
        )

    def save(self, path: PathLike) -> None:
        """Write the columns as .csv, .tex or .json. The last also holds the whole `record`."""
        write_table(path, self.columns(), about={"record": self.record()})

    def plot(self) -> "list[Axes]":
        """A new figure with each quantity beside its bounds."""
        return cast("list[Axes]", plotter("plot_convergence", "finite.convergence_plots")(self))

    def layout(self) -> Layout:
        """The series by size, with a note for each of the paper's estimates."""
        notes = [
            f"{verdict} {label}: {text}{constant and f', with {constant}'}"
            for verdict, label, constant, text in self._bounds()
        ]
        return self._series()._replace(notes=[*notes, *self.notes])

    def _series(self) -> Layout:
        columns: list[list[Any]] = [[*self.sizes, "rate"], [*self.m, ""], [*self.samples, ""]]
        columns += [[*_cells(series), series.rate] for series in self.series.values()]
        return Layout(list(zip(*columns, strict=True)), ["n", "m", "samples", *self.series])

    def _bounds(self) -> list[tuple[str, str, str, str]]:
        """The statements come last, as they hold combining marks that would upset any column after them."""
        rows = [(b.verdict, label, f"C = {b.constant:.2g}", b.statement) for label, b in self.bounds.items()]
        return rows + [(verdict, label, "", _STATEMENTS[label]) for label, verdict in self.verdicts.items()]

    def __str__(self) -> str:
        headings = ("n", "Lemma 3.1, left", f"right, at t = {self.box / 2}, h = {self.box / 16}")
        lemma = Layout(list(zip(self.sizes, *self.lemma_sides(), strict=True)), headings)
        notes = Layout([], notes=[f"note: {note}" for note in self.notes])
        return "\n\n".join(
            filter(None, (part.text() for part in (self._series(), lemma, Layout(self._bounds()), notes)))
        )

    def __repr__(self) -> str:
        return f"<Convergence of {', '.join(self.priors)} at n = {', '.join(map(str, self.sizes))}>"


def _cells(series: Series) -> list[str]:
    rows = zip(series.values, series.stderr, series.resolved, strict=True)
    return [
        f"{value:.4g}" if not stderr else str(Estimate(value, stderr)) if is_resolved else f"< {value + stderr:.2g}"
        for value, stderr, is_resolved in rows
    ]
