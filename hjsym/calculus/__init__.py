"""The replica calculus: normal forms, derivatives, and the search for steps that the checker will accept."""
