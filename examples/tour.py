"""The three jobs: check a manuscript and a derivation, certify a value, and test the weak solution."""

from pathlib import Path

import hjsym
from hjsym import weak

for finding in hjsym.check_file(Path(__file__).with_name("spin_glass.tex")):
    print(f"spin_glass.tex:{finding.line}  {finding.verdict}")

print("\n∂²F̄/∂h₁∂h₂ =", hjsym.derive("diff(Fbar, h1, h2)"))
print(hjsym.check("diff(Fbar, h1, h2) >= 0"))
print(hjsym.check("E<(x.X)^2> = E<|x|^2*(x.x')>"))

problem = hjsym.Problem.nonsymmetric("rademacher", "sparse_rademacher(1/20)", alpha=2)
print(f"\n{problem.solve(t=30, digits=50)}")

print(f"\n{weak.check(problem, only=weak.DEFINITION, box=40)}")
