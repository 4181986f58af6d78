"""The ball arithmetic behind `certify`. Everything here needs python-flint."""
