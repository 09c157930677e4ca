"""The whole solution on a 201 × 201 grid, against hj_reachability. Skipped unless that package is installed.

The problem is `spherical` twice at t = 1 on [0, 2]², where a closed form gives both solvers' errors.
"""

from collections.abc import Iterator
from importlib.util import find_spec
from random import Random
from typing import Any

import numpy as np
from harness import Row, cpu

import hjsym

NODES = 201


def closed_form(h1: Any, h2: Any) -> Any:
    """At t = 1 the maximiser solves (1 − z₁)(3 + 2h₁) = (1 − z₂)(3 + 2h₂) = w, a quadratic in w."""
    a, b = 3 + 2 * h1, 3 + 2 * h2
    w = 2 / (1 + np.sqrt(1 - 8 / (a * b)))
    z1, z2 = 1 - w / a, 1 - w / b
    return z1 * h1 + z2 * h2 + z1 * z2 + (z1 + z2 + np.log(w * w / (a * b))) / 2


def level_set_solver() -> Any:
    """WENO5 with third-order Runge–Kutta in float64, on [0, 3]²: the domain of dependence, at the same spacing."""
    import hj_reachability as hj
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    class Product:
        def hamiltonian(self, state: Any, time: Any, value: Any, p: Any) -> Any:
            return -p[0] * p[1]

        def partial_max_magnitudes(self, state: Any, time: Any, value: Any, box: Any) -> Any:
            return box.max_magnitudes[::-1]

    domain, edges = hj.sets.Box(np.zeros(2), np.full(2, 3.0)), (hj.boundary_conditions.extrapolate,) * 2
    grid = hj.Grid.from_lattice_parameters_and_boundary_conditions(domain, (3 * NODES // 2,) * 2, edges)
    start, dynamics = (grid.states - jnp.log1p(2 * grid.states) / 2).sum(axis=-1), Product()
    settings = hj.SolverSettings.with_accuracy("very_high")
    return lambda: np.array(hj.step(settings, dynamics, grid, 0.0, start, 1.0, progress_bar=False))[:NODES, :NODES]


def measure(random: Random) -> Iterator[Row]:
    if find_spec("hj_reachability") is None:
        return
    h = np.meshgrid(*[np.linspace(0, 2, NODES)] * 2, indexing="ij")
    rival, results = level_set_solver(), []
    hjsym.Problem.nonsymmetric("gaussian", "gaussian").sweep(1)  # imports are left out on both sides
    ours = cpu(lambda: results.append(hjsym.Problem.nonsymmetric("spherical", "spherical").sweep(1, h).f))
    cold, compiled = (cpu(lambda: results.append(rival())) for _ in range(2))
    error, rival_error = (np.abs(f - closed_form(*h)).max() for f in results[:2])
    if not error < 1e-10:
        raise RuntimeError(f"the grid is off by {error:.1e}, where 1e-10 is asked")
    work = f"f on a {NODES} × {NODES} grid, error {error:.0e}"
    yield Row(work, ours, f"hj_reachability, error {rival_error:.0e}", cold, "20× faster")
    yield Row(work, ours, "hj_reachability, already compiled", compiled)


if __name__ == "__main__":
    print(*list(measure(Random(0))) or ["skipped: hj_reachability is not installed"], sep="\n")
