"""Gradient descent and Adam."""
