"""How sure a fit is: standard errors, bands and the checks behind warnings."""
