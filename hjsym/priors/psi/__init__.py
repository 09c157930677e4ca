"""ψ of a scalar prior, one file a method."""
