"""The verbs, and the classes that they return."""
