"""Plain text to a tree with source positions, and back."""
