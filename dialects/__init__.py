"""The onnx and detection dialects of xDSL."""
