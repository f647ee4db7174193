"""A Python program on NumPy and Numba: what `xonnx.compile` runs."""
