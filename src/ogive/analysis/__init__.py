"""Reading a network: its polynomial, its units, its loss and proven bounds on its error."""
