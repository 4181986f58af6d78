"""What the verbs have found, as numbers."""
