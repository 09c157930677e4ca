"""Finite sizes."""
