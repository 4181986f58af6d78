"""Compiled loops. They check nothing and allocate nothing: callers do both."""
