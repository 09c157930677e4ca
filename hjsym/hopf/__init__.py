"""The Hopf formula: problems and their certified values."""
