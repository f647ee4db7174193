"""The detection dialect: its syntax and verifier, and the mark on post-process functions."""
