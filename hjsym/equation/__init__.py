"""The data of a Hamilton–Jacobi problem: H, ψ, and what follows from them at a maximiser."""
