"""Checks that a rewrite kept the meaning: of the IR, of each rewrite alone, and of the whole result."""
