"""The target `tflite`: builtin operators for LiteRT, written without TensorFlow."""
