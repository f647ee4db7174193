"""Finds the sizes that depend on data, and says what would make them static."""
