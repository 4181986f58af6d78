"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

CURVE, DATA, ACCENT = "#0072B2", "#444444", "#D55E00"
UNIT_COLOURS = ("#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C6D31")
GROUP_COLOURS = (CURVE, ACCENT, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
MARKERS = "os^Dv"  # With these, groups differ in print without colour too.
