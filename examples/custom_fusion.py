"""Adds the operator com.example.SquaredRelu, and a rule that fuses it.

xonnx-opt model.onnx --load examples/custom_fusion.py -O -o fused.onnx
"""

import numpy as np

import xonnx

extension = xonnx.Extension()


@extension.shape_rule("com.example.SquaredRelu")
def squared_relu_shape(x):
    return x.bare()


@extension.kernel("com.example.SquaredRelu")
def squared_relu(x):
    return np.square(np.maximum(x, 0))


@extension.rewrite("Mul")
def fuse_squared_relu(op, graph):
    """relu(x) * relu(x) -> squared_relu(x)"""
    left, right = op.operands
    relu = graph.producer(left, "Relu")
    if relu is None or right is not left:
        return None
    if not graph.single_use(left):
        return graph.decline("the Relu has another reader")
    return graph.emit("com.example.SquaredRelu", relu.operands[0])
