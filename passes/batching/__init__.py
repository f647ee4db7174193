"""Turns a loop with independent trips into operations on the whole batch."""
