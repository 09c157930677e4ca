"""The solver for independent priors and an H of one term, whose stationary points lie on one path."""
