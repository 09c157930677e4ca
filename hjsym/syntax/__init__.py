"""Plain text and LaTeX to one tree with source positions, and back."""
