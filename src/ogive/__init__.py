"""Fit a small sigmoid network to samples or a function."""
