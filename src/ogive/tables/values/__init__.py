"""What cells hold, and how the values of a column run."""
