"""What each operator means: shape rules beside their NumPy kernels."""
