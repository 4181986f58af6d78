"""Taking a network apart: `explain`."""
