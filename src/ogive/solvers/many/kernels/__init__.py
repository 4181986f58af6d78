"""Many curves, one in each lane."""
