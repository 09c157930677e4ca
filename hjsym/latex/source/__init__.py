"""From an author's files to formulas: tokens, macros, includes and displays."""
