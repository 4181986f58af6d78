"""Figures. Matplotlib is imported only from here."""
