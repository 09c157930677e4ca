"""What a sweep returns: arrays, and their tables and pictures."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hjsym.equation.equation import Equation, Floats, Separable
from hjsym.numeric.balls import precision
from hjsym.results.grids import variable_names
from hjsym.support.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Values:
    """One stationary point z for each (t, h). `t`, `f`, each `h[i]` and each `grad[i]` = zᵢ have one shape."""

    equation: Equation
    t: Floats
    h: tuple[Floats, ...]
    f: Any
    grad: Any

    @cached_property
    def mmse(self) -> Any:
        """H(ρ) − H(z), or None unless ψ comes from priors."""
        hamiltonian = self.equation.hamiltonian
        if not self.equation.initial.from_priors:
            return None
        if not self.equation.is_monomial:
            return np.maximum(hamiltonian(self._slopes) - hamiltonian(list(self.grad)), 0)
        # 1 − Π(1 − mᵢ/ρᵢ)^kᵢ, in a form that keeps the digits of small scalar errors m.
        axes = zip(hamiltonian.terms[0][0], self._scalar("mmse_floats"), self._slopes, strict=True)
        with np.errstate(divide="ignore"):
            log_kept = sum((k * np.log1p(-np.minimum(m / rho, 1)) for k, m, rho in axes if k and rho), 0 * self.f)
        return hamiltonian(self._slopes) * abs(np.expm1(log_kept))

    @cached_property
    def mutual_information(self) -> Any:
        """t H(ρ) + h·ρ − f, in nats per N and side channels included, or None unless ψ comes from priors."""
        if not self.equation.initial.from_priors:
            return None
        if not self.equation.is_monomial:
            side = sum(entry * rho for entry, rho in zip(self.h, self._slopes, strict=True))
            return np.maximum(self.t * self.equation.hamiltonian(self._slopes) + side - self.f, 0)
        # With scalar informations I, this is Σ (Iᵢ − uᵢmᵢ) + t·MMSE, whose terms stay small at large t and h.
        axes = zip(self._scalar("information_floats"), self._shifts, self._scalar("mmse_floats"), strict=True)
        return sum(nats - u * m for nats, u, m in axes) + self.t * self.mmse

    @cached_property
    def _slopes(self) -> list[float]:
        with precision(64):
            return [float(slope) for slope in self.equation.initial.slopes()]

    @property
    def _shifts(self) -> list[Floats]:
        return [self.t * partial(list(self.grad)) for partial in self.equation.hamiltonian.partials]

    def _scalar(self, method: str) -> list[Floats]:
        """A function of each scalar channel at y = h + t∇H(z), times its weight."""
        initial, is_gap = self.equation.initial, np.isnan(self.f)
        assert isinstance(initial, Separable)
        return [
            np.where(is_gap, np.nan, float(weight) * getattr(prior, method)(np.where(is_gap, 0, h + u)))
            for prior, weight, h, u in zip(initial.priors, initial.weights, self.h, self._shifts, strict=True)
        ]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of shape {self.t.shape}>"


@dataclass(frozen=True, eq=False, repr=False)
class Branch(Values):
    """A family of stationary points, with nan where it does not exist. The `stable` ones are local maxima."""

    stable: bool


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Values):
    """The global maximum at each point.

    If they were asked for, `branches` has every stationary point in increasing order of z, and
    `state_evolution` the one that is reached from an uninformative start.
    """

    branches: tuple[Branch, ...] = ()
    state_evolution: Values | None = None

    def columns(self) -> dict[str, Any]:
        """Flat arrays by name, one row a point; `pandas.DataFrame` takes this."""
        names = variable_names(self.equation.dimension)
        columns = dict(zip(names, (self.t, *self.h), strict=True)) | {"f": self.f}
        columns |= {f"grad{axis}": entry for axis, entry in enumerate(self.grad, 1)}
        columns |= {"mmse": self.mmse, "mutual_information": self.mutual_information}
        if self.state_evolution:
            columns["state_evolution_mmse"] = self.state_evolution.mmse
        for number, branch in enumerate(self.branches, 1):
            name = f"branch{number}_{'stable' if branch.stable else 'unstable'}"
            columns |= {f"{name}_f": branch.f, f"{name}_mmse": branch.mmse}
        return {name: np.ravel(values) for name, values in columns.items() if values is not None}

    def about(self) -> dict[str, Any]:
        return {"problem": self.equation.record(), "shape": list(self.t.shape)}

    def save(self, path: PathLike) -> None:
        """Write the columns as .csv, .json or .tex."""
        from hjsym.support.tables import write_table

        headings = {"t": "$t$", "f": "$f$", "mmse": "MMSE", "mutual_information": "$I$"}
        for axis in range(1, self.equation.dimension + 1):
            headings |= {f"h{axis}": f"$h_{{{axis}}}$", f"grad{axis}": f"$\\partial_{{{axis}}} f$"}
        write_table(path, self.columns(), about=self.about(), headings=headings)

    def plot(self, ax: "Axes | None" = None, *, quantity: str = "f") -> "Axes":
        """Draw `quantity` (f, mmse, mutual_information, grad1, …) as a curve, or as a map over two variables."""
        from hjsym.results.plots.sweep_plot import plot_sweep

        return plot_sweep(self, ax, quantity)
