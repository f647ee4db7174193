"""Lowering to Python, and tuned kernels."""
