"""Standard ONNX, which every later tool can take."""
