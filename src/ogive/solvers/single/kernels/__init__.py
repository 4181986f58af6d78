"""One curve, with lanes across its points."""
