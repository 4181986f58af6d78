"""Making a given network smaller: to a size, or as far as a tolerance allows."""
