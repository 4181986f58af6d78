"""Starts, steps and the choice of size."""
