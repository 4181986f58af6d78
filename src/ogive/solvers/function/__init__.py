"""The search for the network that approximates a function."""
