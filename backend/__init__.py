"""The ONNX backend interface, through which onnx's own test runner drives the runtime."""

from .interface import XonnxBackend

prepare = XonnxBackend.prepare
run_model = XonnxBackend.run_model
run_node = XonnxBackend.run_node
supports_device = XonnxBackend.supports_device
is_compatible = XonnxBackend.is_compatible

__all__ = ["XonnxBackend", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]
