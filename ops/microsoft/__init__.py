"""onnxruntime's operators, of the domain com.microsoft."""
