"""Where a sparse rank-one matrix can be found, and where that is hard. It writes phase-diagram.png."""

from matplotlib.figure import Figure

import hjsym


def problem(rho):
    return hjsym.Problem.nonsymmetric(f"sparse_rademacher({rho})", f"sparse_rademacher({rho})")


diagram = hjsym.phase_diagram(problem, "0.02:0.12:41", digits=8, name="rho")
figure = Figure(figsize=(4.6, 3.3), layout="constrained")
ax = diagram.plot(figure.subplots(), scaled=True)
ax.set_ylabel(r"$t\,\rho^2$")
figure.savefig("phase-diagram.png", dpi=200)
(point,) = diagram.tricritical
print(f"tricritical point at rho = {point.parameter}, t = {point.t}; wrote phase-diagram.png")
