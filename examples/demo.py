"""Optimises demo.onnxtxt, shows it before and after, and runs both versions."""

from pathlib import Path

import numpy as np

import xonnx
from xonnx.tools.census import Census, comparison

module = xonnx.load(Path(__file__).with_name("demo.onnxtxt"))
before, original = Census.of(module), xonnx.compile(module, optimize=False)
xonnx.optimize(module)
optimized = xonnx.compile(module)

print(f"Before, as Python:\n\n{original.source}\nAfter:\n\n{optimized.source}")
print(comparison(before, Census.of(module)))

x = np.random.default_rng(0).normal(size=(2, 5, 4)).astype(np.float32)
(want,), (got,) = original(x, 3), optimized(x, 3)
np.testing.assert_allclose(got, want, atol=1e-6)
print(f"\nBoth ran three steps on {list(x.shape)}. The largest difference is {np.abs(got - want).max():.1e}.")
