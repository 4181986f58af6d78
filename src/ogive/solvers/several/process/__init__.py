"""Gaussian processes, which say what the network should do between few samples."""
