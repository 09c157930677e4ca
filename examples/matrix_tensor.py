"""A spherical signal seen through a matrix and a tensor at once, H = p² + g p³. It writes matrix-tensor.png."""

from matplotlib.figure import Figure

import hjsym


def problem(g):
    return hjsym.Problem.of(["spherical"], hamiltonian=f"p1^2 + ({g})*p1^3")


diagram = hjsym.phase_diagram(problem, "0:3:31", name="g")
figure = Figure(figsize=(4.6, 3.3), layout="constrained")
diagram.plot(figure.subplots())
figure.savefig("matrix-tensor.png", dpi=200)
(point,) = diagram.tricritical
print(f"the transition turns first order at g = {point.parameter}, t = {point.t}; wrote matrix-tensor.png")
print(problem(2).thresholds(digits=10))
