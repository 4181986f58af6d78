"""How far to trust a fit: standard errors, bands and the verdict."""
