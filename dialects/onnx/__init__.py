"""The onnx dialect: its operations, types, attributes, syntax and verifier."""
