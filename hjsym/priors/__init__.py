"""Scalar priors and their ψ."""
