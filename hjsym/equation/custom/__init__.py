"""The user's own ψ: a formula or a Python callable."""
