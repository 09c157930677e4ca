"""Exact numbers, balls and intervals, and the methods that work on any of them."""
