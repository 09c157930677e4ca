"""The searches for the maximum in the Hopf formula."""
