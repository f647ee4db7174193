"""Non-max suppression and the operators of the detection dialect: shape rules and NumPy kernels."""
