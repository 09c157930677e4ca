"""Scalar priors and their ψ."""

from hjsym.priors.base import Prior, prior

__all__ = ["Prior", "prior"]
