"""The formulas that a paper prints, in sympy: the potential, state evolution, and series at the instability."""
