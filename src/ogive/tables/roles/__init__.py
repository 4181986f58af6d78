"""Which columns are x, which name the curves, and which are measurements."""
