"""Scalar priors and their ψ."""

from hjsym.priors.scalar import Prior, prior

__all__ = ["Prior", "prior"]
