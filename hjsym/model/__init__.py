"""Gaussian-channel models: signals, channels, and what each name in an expression means."""

from hjsym.model.model import Channel, Model

__all__ = ["Channel", "Model"]
