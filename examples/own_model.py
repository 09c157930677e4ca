"""A spiked matrix–tensor model: declare it, derive its equation, and differentiate its free energy."""

import sympy

import hjsym

model = hjsym.Model.declare(
    scale="N",
    signals={"x": "N"},
    channels=[
        {"observes": "x*x", "snr": "2*t/N", "noise": "W"},
        {"observes": "x*x*x", "snr": "t/N^2", "noise": "T"},
        {"observes": "x", "snr": "2*h", "noise": "U"},
    ],
)

(equation,) = hjsym.derive_equations(model)
print("H(p) =", equation.hamiltonian)
print("remainder:", equation.remainder)

slope = hjsym.derive("diff(Fbar, t)", model)
print("in t:", slope)
print("in t and h:", sympy.expand(slope.diff(sympy.Symbol("h"))))
print("twice in h, centred:", hjsym.derive("diff(Fbar, h, h)", model, form="centred"))
print("terms at order 8:", len(hjsym.derive("diff(Fbar, h, 8)", model).args))
