"""Where the tables of a file lie, what heads them, and which way they run."""
