"""With k equal communities a hard phase opens at k = 5: detection is possible before state evolution finds it.

It writes communities.png.
"""

import numpy as np
from matplotlib.figure import Figure

import hjsym

figure = Figure(figsize=(9, 3.2), layout="constrained")
for k, panel in zip((4, 5, 10), figure.subplots(1, 3), strict=True):
    problem = hjsym.Problem.of([f"communities({k})"], model="symmetric")
    onset = k**2 / 4  # where the overlap 0 becomes unstable
    reach = 0.3 if k > 5 else 0.04
    sweep = problem.sweep(onset * np.linspace(1 - reach, 1 + reach, 60), branches=True)
    sweep.plot(panel, quantity="mmse").set_title(f"{k} communities")
    hard = sweep.t[sweep.state_evolution.mmse > sweep.mmse + 1e-6]
    print(f"k = {k}:", f"hard from t ≈ {hard.min():.2f} to {onset}" if hard.size else "no hard phase")
figure.savefig("communities.png", dpi=200)
