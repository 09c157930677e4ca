"""Pictures of a sweep: curves with their branches and thresholds, and maps with their shock lines."""

import re
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from hjsym.equation.equation import Floats
from hjsym.errors import InputError, unknown
from hjsym.results.grids import variable_names
from hjsym.results.shocks import shocks
from hjsym.results.sweep import Sweep, Values
from hjsym.solvers.choice import solver_for
from hjsym.support.figures import BLUE, COLOURS, GREEN, GREY, ORANGE, PURPLE, VERMILION, axes_or_new, label, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINE_STYLES: dict[str, dict[str, Any]] = {
    "instability": {"color": GREEN, "linestyle": "-.", "linewidth": 1, "label": "instability of $z = 0$"},
    "lower_spinodal": {"color": GREY, "linestyle": ":", "linewidth": 1.2, "label": "lower spinodal"},
    "upper_spinodal": {"color": PURPLE, "linestyle": "--", "linewidth": 1.1, "label": "upper spinodal"},
    "second_order": {"color": "black", "gapcolor": "white", "linestyle": "--", "label": "second-order transition"},
    "first_order": {"color": "black", "linestyle": "-", "linewidth": 1.1, "label": "first-order transition"},
}

_GREEK = {"alpha", "beta", "gamma", "delta", "epsilon", "theta", "kappa", "lambda", "mu", "nu", "rho", "sigma", "tau"}


def symbol(name: str) -> str:
    """The name of a variable as a label."""
    if letter := re.fullmatch(r"([A-Za-z])(\d*)", name):
        return f"${letter[1]}_{{{letter[2]}}}$" if letter[2] else f"${name}$"
    return f"$\\{name}$" if name in _GREEK else literal(name)


def is_geometric(x: Floats) -> bool:
    """Whether the values grow in equal ratios, over enough decades for a logarithmic axis."""
    return bool(x.size > 2 and x[0] > 0 and x[-1] > 10 * x[0] and np.allclose(x[1:] * x[0], x[:-1] * x[1], atol=0))


def set_scales(ax: "Axes", is_x_log: bool, is_y_log: bool = False) -> None:
    """Only the decades of a logarithmic x axis get labels, since those between them would overlap."""
    if is_x_log:
        ax.set_xscale("log")
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    if is_y_log:
        ax.set_yscale("log")


def plot_sweep(sweep: Sweep, ax: "Axes | None", quantity: str) -> "Axes":
    names = {"f": "$f$"} | {f"grad{i}": f"$\\partial f/\\partial h_{{{i}}}$" for i in range(1, len(sweep.h) + 1)}
    if sweep.equation.initial.from_priors:
        names |= {"mmse": "MMSE", "mutual_information": "mutual information"}
    if not isinstance(quantity, str) or quantity not in names:
        raise unknown("quantity", quantity, names)
    points = [_floats(entry) for entry in (sweep.t, *sweep.h)]
    variables = _variables(points)
    ax, titles = axes_or_new(ax), [symbol(variable_names(len(sweep.h))[index]) for index in variables]
    if len(variables) == 1:
        _curve(ax, sweep, points, variables[0], quantity)
        label(ax, titles[0], names[quantity])
    elif min(points[0].shape) <= len(COLOURS):
        longer = int(np.argmax(points[0].shape))
        x, other = (np.moveaxis(points[variables[k]], longer, 1) for k in (longer, 1 - longer))
        for along, value, row in zip(x, other[:, 0], np.moveaxis(_read(sweep, quantity), longer, 1), strict=True):
            ax.plot(along, row, label=f"{titles[1 - longer]} = {value:.6g}")
        set_scales(ax, is_geometric(x[0]))
        label(ax, titles[longer], names[quantity])
    else:
        _map(ax, sweep, points, variables, quantity, names[quantity])
        label(ax, *titles)
    return ax


def _floats(values: Any) -> Floats:
    return np.array(values, dtype=float).squeeze()


def _read(values: Values, quantity: str) -> Floats:
    return _floats(values.grad[int(quantity[4:]) - 1] if quantity.startswith("grad") else getattr(values, quantity))


def _variables(points: list[Floats]) -> list[int]:
    """For each axis of the sweep, the first of t, h₁, … that changes along it alone."""
    axes = range(points[0].ndim)
    changes = [[axis for axis in axes if np.ptp(entry, axis=axis).any()] for entry in points]
    if len(axes) not in (1, 2) or any([axis] not in changes for axis in axes):
        raise InputError(
            f"cannot plot a sweep of shape {points[0].shape}; vary t or h along a line, or over a grid of two"
        )
    return [changes.index([axis]) for axis in axes]


def _gradient(sweep: Sweep) -> Floats:
    return np.array([_floats(entry) for entry in sweep.grad])


def _curve(ax: "Axes", sweep: Sweep, points: list[Floats], variable: int, quantity: str) -> None:
    order = np.argsort(points[variable], kind="stable")
    points, x = [entry[order] for entry in points], points[variable][order]
    marks = _marks(sweep, points, variable)
    for kind, style in LINE_STYLES.items():
        for place in marks.get(kind, ()):
            if x[0] <= place <= x[-1]:
                ax.axvline(place, **style | {"linewidth": 0.8})
    for branch in sweep.branches:
        line, name = ("-", "stable branch") if branch.stable else ("--", "unstable branch")
        ax.plot(x, _read(branch, quantity)[order], line, color=VERMILION, linewidth=1, label=name)
    if sweep.state_evolution and quantity != "f":
        reached = _read(sweep.state_evolution, quantity)[order]
        ax.plot(x, reached, color=ORANGE, linewidth=5, alpha=0.4, zorder=1, label="state evolution")
    y = _read(sweep, quantity)[order]
    if quantity not in ("f", "mutual_information"):  # lift the pen at a jump
        cuts = np.searchsorted(x, marks["first_order"])
        x, y = np.insert(x, cuts, np.nan), np.insert(y, cuts, np.nan)
    ax.plot(x, y, color=BLUE, linewidth=1.8, label="global maximum" if sweep.branches else None)
    set_scales(ax, is_geometric(x))
    ax.margins(x=0)


def _marks(sweep: Sweep, points: list[Floats], variable: int) -> dict[str, Any]:
    is_fixed = not any(np.ptp(entry) for entry in points[1:])
    marks = solver_for(sweep.equation).landmarks([Fraction(entry[0]) for entry in points[1:]]) if is_fixed else None
    if marks is None:
        order = np.argsort(_floats((sweep.t, *sweep.h)[variable]), kind="stable")
        places = shocks(sweep.equation, points, _gradient(sweep)[:, order])[variable]
        return {"first_order": places[np.isfinite(places)]}
    return {
        "first_order": [jump.t for jump in marks.jumps],
        "second_order": [marks.second_order],
        "instability": [marks.instability] if np.isnan(marks.second_order) else [],
        "lower_spinodal": marks.lower_spinodals,
        "upper_spinodal": marks.upper_spinodals,
    }


def _map(ax: "Axes", sweep: Sweep, points: list[Floats], variables: list[int], quantity: str, name: str) -> None:
    (x, y), values = (points[index] for index in variables), _read(sweep, quantity)
    mesh = ax.pcolormesh(x, y, values, shading="gouraud", cmap="cividis", rasterized=True)
    if quantity in ("f", "mutual_information") and np.ptp(values) > 0:
        ax.contour(x, y, values, 12, colors="white", linewidths=0.4, alpha=0.6)
    ax.figure.colorbar(mesh, ax=ax).set_label(name, math_fontfamily="cm")
    set_scales(ax, is_geometric(x[:, 0]), is_geometric(y[0]))
    if len(line := _shock_line(sweep, points, variables)):
        ax.plot(*line.T, color=VERMILION, linewidth=2, solid_capstyle="round", label=r"shock: $\nabla f$ jumps")


def _shock_line(sweep: Sweep, points: list[Floats], variables: list[int]) -> Floats:
    """A stroke through each cell of the grid that has jumps on two sides, with rows of nan between the strokes."""
    grad = _gradient(sweep)
    across = shocks(sweep.equation, points, grad)[variables]
    along = shocks(sweep.equation, [entry.T for entry in points], grad.swapaxes(1, 2))[variables].swapaxes(1, 2)
    sides = np.array([across[:, :-1], across[:, 1:], along[:, :, :-1], along[:, :, 1:]]).reshape(4, 2, -1)
    cells = sides[:, :, np.isfinite(sides[:, 0]).sum(axis=0) >= 2].transpose(2, 0, 1)
    return np.array([row for cell in cells for row in (*cell[np.isfinite(cell[:, 0])], (np.nan, np.nan))])
