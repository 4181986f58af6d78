"""Mathematics as text: expressions in, formulas out."""
