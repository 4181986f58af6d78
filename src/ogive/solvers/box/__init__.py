"""Approximating a function of several inputs over a box."""
