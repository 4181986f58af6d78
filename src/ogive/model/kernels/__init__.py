"""The compiled loops that evaluate a network."""
