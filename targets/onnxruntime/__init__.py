"""ONNX for onnxruntime alone."""
