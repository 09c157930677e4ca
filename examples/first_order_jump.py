"""Certified values on each side of a first-order transition, 10⁻¹⁵ away from it, where float64 sees one point."""

from fractions import Fraction

import hjsym

problem = hjsym.Problem.nonsymmetric("sparse_rademacher(1/20)", "sparse_rademacher(1/20)")
jump = Fraction("149.461860181901574148239")

for side, t in (("below", jump - Fraction("1e-15")), ("above", jump + Fraction("1e-15"))):
    solution = problem.solve(t, digits=20)
    print(f"Just {side} the transition:\n{solution}\n")
