"""Rewrite rules by topic, and the passes that select them."""
