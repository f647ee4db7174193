"""Checks the IR after each rewrite by a user's rule, pattern or kernel. A run without any imports none of this."""
