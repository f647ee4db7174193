"""Reads and writes .onnx and .onnxtxt files."""
