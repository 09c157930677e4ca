"""The solver for any H and any ψ."""
