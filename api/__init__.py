"""The public functions, re-exported at the package's root."""
