"""Applies a detector's score threshold first, so that the other work is done only for what passes it."""
