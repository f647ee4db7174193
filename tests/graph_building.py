"""Builds ONNX graphs node by node, for the tests that make random ones."""

import itertools

import numpy as np
from onnx import TensorProto, helper, numpy_helper

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL


def typed(name, dtype=FLOAT, shape=None):
    return helper.make_tensor_value_info(name, dtype, shape)


class Builder:
    def __init__(self, names=None):
        self.nodes, self.names = [], names or (f"v{n}" for n in itertools.count())

    def inner(self):
        return Builder(self.names)

    def name(self):
        return next(self.names)

    def ops(self, kind, inputs, count, **attributes):
        """An input that is no name becomes a constant: int64 unless it is an array or holds floats."""
        inputs = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [self.name() for _ in range(count)]
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def op(self, kind, *inputs, **attributes):
        return self.ops(kind, inputs, 1, **attributes)[0]

    def constant(self, value):
        array = np.asarray(value)
        if not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32 if array.size and array.dtype.kind == "f" else np.int64)
        return self.op("Constant", value=numpy_helper.from_array(array))

    def graph(self, inputs, outputs):
        return helper.make_graph(self.nodes, self.name(), inputs, outputs)

    def model(self, inputs, outputs, opset=18):
        imports = [helper.make_opsetid("", opset)]
        return helper.make_model(self.graph(inputs, outputs), opset_imports=imports, ir_version=9)
