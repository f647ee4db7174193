"""The meaning of ONNX for the driver, and the way from its facts back into the IR."""
