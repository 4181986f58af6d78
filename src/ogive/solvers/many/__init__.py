"""The solver for a block of short curves."""
