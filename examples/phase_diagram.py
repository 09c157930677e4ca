"""Where a sparse rank-one matrix can be found, and where that is hard. It writes phase-diagram.png."""

import hjsym
from hjsym.figures import new_axes, save_figure


def problem(rho):
    return hjsym.Problem.nonsymmetric(f"sparse_rademacher({rho})", f"sparse_rademacher({rho})")


diagram = hjsym.phase_diagram(problem, "0.02:0.12:41", digits=8, name="rho")
(ax,) = new_axes(size=(4.6, 3.3))
diagram.plot(ax, scaled=True)
ax.set_ylabel(r"$t\,\rho^2$")
save_figure(ax, "phase-diagram.png")
(point,) = diagram.tricritical
print(f"tricritical point at rho = {point.parameter}, t = {point.t}; wrote phase-diagram.png")
