"""Runs .tflite files in LiteRT, and looks into them with LiteRT's own bindings."""

from collections import Counter

import flatbuffers
import numpy as np
import pytest

litert = pytest.importorskip("ai_edge_litert.interpreter")
schema = pytest.importorskip("ai_edge_litert.schema_py_generated")

SIZES = [(3, 4, 5, 6), (6, 9, 8, 3)]  # by axis, for the unknown sizes
PLAIN = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"

_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if type(code) is int}


def array_for(given, sizes, random):
    if isinstance(given.values, np.ndarray):
        return given.values
    shape = [sizes[axis] if size is None else size for axis, size in enumerate(given.shape)]
    if given.values == "boxes":
        low = random.random((shape[0], 2), np.float32)
        return np.hstack([low, low + 1])
    if given.quantization or given.dtype == "uint8":
        return random.integers(0, 256, shape).astype(given.dtype)
    numbers = np.asarray(random.standard_normal(shape) * 2)
    numbers = np.abs(numbers) + 0.1 if given.values == "positive" else numbers
    return np.asarray(numbers > 0 if given.dtype == "bool" else numbers, given.dtype)


def loaded(data, resolver=PLAIN):
    return litert.Interpreter(
        model_content=data, experimental_op_resolver_type=litert.OpResolverType[resolver]
    )


def invoked(interpreter, arrays):
    """Variables keep their values from call to call."""
    inputs = list(zip(interpreter.get_input_details(), arrays, strict=True))
    for entry, array in inputs:
        if tuple(entry["shape"]) != array.shape:
            interpreter.resize_tensor_input(entry["index"], array.shape)
    interpreter.allocate_tensors()
    for entry, array in inputs:
        interpreter.set_tensor(entry["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(entry["index"]) for entry in interpreter.get_output_details()]


def in_litert(data, arrays, resolver=PLAIN):
    return invoked(loaded(data, resolver), arrays)


def edited(data, change):
    """A file after `change` has had its tables, in a schema newer than that of the tests' own builder."""
    model, builder = schema.ModelT.InitFromPackedBuf(data, 0), flatbuffers.Builder()
    change(model)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def signed(model, *keys):
    """Gives the first subgraphs these signatures, with inputs and outputs named in0, out0 and so on."""

    def entries(stem, tensors):
        return [
            schema.TensorMapT(name=f"{stem}{n}", tensorIndex=int(index)) for n, index in enumerate(tensors)
        ]

    model.signatureDefs = [
        schema.SignatureDefT(entries("in", graph.inputs), entries("out", graph.outputs), key, number)
        for number, (key, graph) in enumerate(zip(keys, model.subgraphs))
    ]


class Written:
    """A file's tables, and how many operators of each kind it has."""

    def __init__(self, path):
        self.model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
        self.main = self.model.subgraphs[0]
        self.kinds = Counter(self.kind(op) for graph in self.model.subgraphs for op in graph.operators or [])

    def kind(self, op):
        code = self.model.operatorCodes[op.opcodeIndex]
        name = _NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
        return code.customCode.decode() if name == "CUSTOM" else name

    def versions(self):
        return {_NAMES[code.builtinCode]: code.version for code in self.model.operatorCodes}

    def types_read_by(self, kind):
        names = {code: name for name, code in vars(schema.TensorType).items() if type(code) is int}
        found = (op for op in self.main.operators if self.kind(op) == kind)
        return [[names[self.main.tensors[index].type] for index in op.inputs if index >= 0] for op in found]
