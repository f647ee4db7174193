"""Rules for branches, loops, calls and sequences."""
