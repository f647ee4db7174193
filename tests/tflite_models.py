"""Builds .tflite files with flatbuffers, for the tests and the fuzzer. It needs no LiteRT."""

from typing import NamedTuple

import flatbuffers
import numpy as np
import tflite
from flatbuffers import flexbuffers

_VECTORS = {
    "Scale": "<f4",
    "ZeroPoint": "<i8",
    "Data": "u1",
    "CustomOptions": "u1",
    "CompositeAttributes": "u1",
}
_TRAILER_START = 1 << 14


class Typed(NamedTuple):
    """An input's shape or a constant's array, with a type and perhaps (scale, zero point, axis)."""

    contents: object = ()
    dtype: str = "float32"
    quantization: tuple | None = None
    sparsity: tuple | None = None
    is_variable: bool = False


def table(builder, name, **fields):
    """A field is a number, a string, a list of numbers, or a list of tables."""
    offsets = {}
    for field, value in fields.items():
        if isinstance(value, str):
            value = builder.CreateString(value)
        elif isinstance(value, list) and value and isinstance(value[0], _Offset):
            builder.StartVector(4, len(value), 4)
            for entry in reversed(value):
                builder.PrependUOffsetTRelative(int(entry))
            value = builder.EndVector()
        elif isinstance(value, list | tuple | np.ndarray):
            builder.Prep(16, len(value) if field == "Data" else 0)
            value = builder.CreateNumpyVector(np.array(value, _VECTORS.get(field, "<i4")))
        offsets[field] = value
    getattr(tflite, f"{name}Start")(builder)
    for field, value in offsets.items():
        if value is not None:
            getattr(tflite, f"{name}Add{field}")(builder, int(value) if isinstance(value, _Offset) else value)
    return _Offset(getattr(tflite, f"{name}End")(builder))


class _Offset(int):
    pass


class Graph:
    """Tensors are their indices. Results are declared without a shape, so the importer has to infer it."""

    def __init__(self):
        self.tensors, self.operators, self.inputs, self.outputs, self.feeds = [], [], [], [], []

    def _tensor(self, typed, data=None, name=None):
        self.tensors.append((f"t{len(self.tensors)}" if name is None else name, typed, data))
        return len(self.tensors) - 1

    def input(self, shape, dtype="float32", quantization=None, name=None):
        self.inputs.append(self._tensor(Typed(shape, dtype, quantization), name=name))
        return self.inputs[-1]

    def variable(self, *shape):
        return self._tensor(Typed(shape, is_variable=True))

    def operand(self, given):
        """A tensor's index, None, an array, a list of int32, or a `Typed` array."""
        if given is None or type(given) is int:
            return -1 if given is None else given
        typed = given if isinstance(given, Typed) else Typed(given)
        array = np.int32(typed.contents) if isinstance(typed.contents, list) else np.asarray(typed.contents)
        data = array.astype(array.dtype.newbyteorder("<")).tobytes()
        shape = typed.sparsity[0] if typed.sparsity else array.shape
        if typed.dtype == "int4":  # given as its packed bytes
            return self._tensor(typed._replace(contents=(2 * array.size,)), data)
        return self._tensor(typed._replace(contents=shape, dtype=array.dtype.name), data)

    def op(self, name, *operands, out="float32", custom=None, **options):
        """`out` is a type, a `Typed` or a list of them. An option is such as `Add={"PotScaleInt16": 1}`."""
        inputs = [self.operand(given) for given in operands]
        types = out if isinstance(out, list) else [out]
        outputs = [self._tensor(t if isinstance(t, Typed) else Typed((), t)) for t in types]
        self.operators.append((name, inputs, outputs, custom, options))
        return outputs if isinstance(out, list) else outputs[0]

    def returning(self, *outputs):
        self.outputs = list(outputs)
        return self


def _sparsity(builder, _, order, blocked, levels):
    def level(given):
        if isinstance(given, int):
            return table(builder, "DimensionMetadata", DenseSize=given)
        segments, indices = (table(builder, "Int32Vector", Values=values) for values in given)
        fields = {
            "ArraySegmentsType": 1,
            "ArraySegments": segments,
            "ArrayIndicesType": 1,
            "ArrayIndices": indices,
        }
        return table(builder, "DimensionMetadata", Format=1, **fields)

    return table(
        builder,
        "SparsityParameters",
        TraversalOrder=order,
        BlockMap=blocked,
        DimMetadata=[*map(level, levels)],
    )


def _tensor(builder, name, typed, buffer):
    shape, how = typed.contents, typed.quantization
    if how:
        scale, zero_point, axis = (*how, 0)[:3]
        zero_point = np.broadcast_to(zero_point, np.shape(scale))
        fields = {"Scale": np.ravel(scale), "ZeroPoint": np.ravel(zero_point), "QuantizedDimension": axis}
        how = table(builder, "QuantizationParameters", **fields)
    return table(
        builder,
        "Tensor",
        Name=name,
        Shape=[1 if size is None else size for size in shape],
        ShapeSignature=[-1 if size is None else size for size in shape] if None in shape else None,
        Type=getattr(tflite.TensorType, typed.dtype.upper()),
        Buffer=buffer,
        IsVariable=typed.is_variable,
        Quantization=how,
        Sparsity=typed.sparsity and _sparsity(builder, *typed.sparsity),
    )


def _operator(builder, code, inputs, outputs, custom, options):
    fields = {"OpcodeIndex": code, "Inputs": inputs, "Outputs": outputs}
    for name, values in options.items():
        union = "BuiltinOptions2" if name.startswith("StableHLO") else "BuiltinOptions"
        fields[union] = table(builder, f"{name}Options", **values)
        fields[f"{union}Type"] = getattr(getattr(tflite, union), f"{name}Options")
    if custom is not None:
        fields["CustomOptions"] = list(flexbuffers.Dumps(custom) if isinstance(custom, dict) else custom)
    return table(builder, "Operator", **fields)


def _code(builder, name, omitted):
    code = getattr(tflite.BuiltinOperator, name, None)
    fields = {"CustomCode": name} if code is None else {"Version": 2 if name == "BROADCAST_TO" else 1}
    code = tflite.BuiltinOperator.CUSTOM if code is None else code
    fields |= {"BuiltinCode": code, "DeprecatedBuiltinCode": min(code, 127)}
    fields.pop(omitted, None)
    return table(builder, "OperatorCode", **fields)


def serialized(*graphs, trailing=False, omitted_code=None):
    """With `trailing`, the buffers follow the flatbuffer, as in a model past 2 GB."""
    builder, trailer = flatbuffers.Builder(), bytearray()
    buffers = [table(builder, "Buffer")]
    names = sorted({operator[0] for graph in graphs for operator in graph.operators})

    def buffer(data):
        if data is None:
            return 0
        place = {"Offset": _TRAILER_START + len(trailer), "Size": len(data)}
        buffers.append(
            table(builder, "Buffer", **(place if trailing else {"Data": np.frombuffer(data, "u1")}))
        )
        trailer.extend(data + bytes(-len(data) % 16))
        return len(buffers) - 1

    subgraphs = [
        table(
            builder,
            "SubGraph",
            Tensors=[_tensor(builder, name, typed, buffer(data)) for name, typed, data in graph.tensors],
            Operators=[_operator(builder, names.index(name), *rest) for name, *rest in graph.operators],
            Inputs=graph.inputs,
            Outputs=graph.outputs,
        )
        for graph in graphs
    ]
    codes = [_code(builder, name, omitted_code) for name in names]
    model = table(builder, "Model", Version=3, OperatorCodes=codes, Subgraphs=subgraphs, Buffers=buffers)
    builder.Finish(int(model), b"TFL3")
    head = bytes(builder.Output())
    return head.ljust(_TRAILER_START, b"\0") + trailer if trailing else head


def weights(*shape, dtype="float32"):
    random = np.random.default_rng([*shape, 1])
    if np.dtype(dtype).kind == "f":
        return (random.standard_normal(shape) / 2).astype(dtype)
    return random.integers(0 if dtype == "uint8" else -100, 100, shape).astype(dtype)
