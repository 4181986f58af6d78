"""Saved models, and writing any file safely."""
