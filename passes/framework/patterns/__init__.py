"""Declarative patterns: a rule written as the expression that it finds and the one that replaces it."""
