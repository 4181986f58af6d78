"""What every kernel is built from: compiler options, vectors of eight floats, and σ."""
