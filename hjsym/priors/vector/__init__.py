"""Priors on vectors, and their ψ at a matrix."""
