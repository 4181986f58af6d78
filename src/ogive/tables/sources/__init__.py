"""A table's columns as arrays, converted when they are asked for."""
