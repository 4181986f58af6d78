"""The default solver for one curve."""
