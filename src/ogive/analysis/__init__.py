"""What a network and its samples mean: uncertainty, verdict, polynomials and proofs."""
