"""Related curves, fitted together with some parameters in common."""
