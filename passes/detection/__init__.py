"""Batches per-image loops, raises post-processing to the detection dialect, and expands it again."""
