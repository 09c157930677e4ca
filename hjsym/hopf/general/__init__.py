"""Problems beyond independent priors with one term in H: any polynomial H, dependent entries, a formula for ψ."""
