"""The ONNX backend interface."""
