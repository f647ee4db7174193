"""`--check`: runs the saved result and the original on the same inputs, and compares their outputs."""
