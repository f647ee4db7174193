"""Frees the batch of a model that was exported at a fixed one."""
