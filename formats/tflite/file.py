"""Reads a .tflite flatbuffer into plain records, checking every offset, index and size."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...dialects.onnx.limits import check_rank, check_shape
from ...values import dtypes
from ...values.dtypes import DType
from ...values.errors import FormatError
from ...values.tensor import Array, Tensor, byte_size, native
from .schema import binding, enum_names, field_names
from .sparse import Level, Sparsity

__all__ = ["Operator", "Quantization", "Slot", "Subgraph", "read_subgraphs"]

_DTYPES = {dtype.numpy_name.upper(): dtype for dtype in dtypes.ALL}

# Many offsets may lead to one table, so a small file can describe a huge model.
_READS_PER_BYTE = 4
_TABLE_COST = 16
_DATA_FIELD, _BUILTIN_CODE_FIELD = 4, 10  # places in the tables Buffer and OperatorCode


class Quantization(NamedTuple):
    scale: Array
    zero_point: Array
    axis: int


@dataclass(frozen=True)
class Slot:
    """One of a subgraph's tensors. `dtype` is None for a type that cannot be translated."""

    name: str
    type_name: str
    dtype: DType | None
    shape: tuple[int | None, ...]
    quantization: Quantization | None
    contents: Tensor | None
    sparsity: Sparsity | None


@dataclass(frozen=True)
class Operator:
    """`name` is such as "ADD", or "custom NAME". An omitted input is -1."""

    name: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    options: Mapping[str, Any]
    custom_options: bytes


@dataclass(frozen=True)
class Subgraph:
    name: str
    slots: Sequence[Slot]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    operators: Sequence[Operator]


def read_subgraphs(data: memoryview) -> list[Subgraph]:
    """The first is the main graph."""
    if bytes(data[4:8]) != b"TFL3":
        raise FormatError("the file is no TFLite model: it lacks the mark TFL3")
    model = binding("Model")
    try:
        subgraphs = _Reader(data, model.GetRootAs(data)).subgraphs()
    except FormatError:
        raise
    except (struct.error, TypeError, ValueError, OverflowError):
        # What flatbuffers and NumPy raise for an offset outside the buffer.
        raise _corrupt("an offset leads outside it") from None
    if not subgraphs:
        raise _corrupt("it has no graph")
    return subgraphs


def _corrupt(cause: str) -> FormatError:
    return FormatError(f"the TFLite file is truncated or corrupt: {cause}")


def _at(entries: Sequence[Any], index: int, what: str) -> Any:
    if not 0 <= index < len(entries):
        raise _corrupt(f"it refers to {what} {index}, and has {len(entries)}")
    return entries[index]


class _Reader:
    def __init__(self, data: memoryview, model: Any) -> None:
        self.data, self.model = data, model
        self.allowance = _READS_PER_BYTE * len(data) + (1 << 16)
        self.buffers = [self._buffer(table) for table in self._tables(model, "Buffers")]
        self.operator_names = [self._operator_name(table) for table in self._tables(model, "OperatorCodes")]

    def subgraphs(self) -> list[Subgraph]:
        return [self._subgraph(table) for table in self._tables(self.model, "Subgraphs")]

    def _spend(self, amount: int) -> None:
        self.allowance -= amount
        if self.allowance < 0:
            raise _corrupt("its tables describe more than it can hold")

    def _tables(self, owner: Any, field: str) -> Iterator[Any]:
        count = getattr(owner, f"{field}Length")()
        self._spend(count * _TABLE_COST)
        return map(getattr(owner, field), range(count))

    def _array(self, owner: Any, field: str) -> Array:
        count = getattr(owner, f"{field}Length")()
        self._spend(count)
        return native(getattr(owner, f"{field}AsNumpy")() if count else np.zeros(0, np.int64))

    def _numbers(self, owner: Any, field: str) -> tuple[Any, ...]:
        return tuple(self._array(owner, field).tolist())

    def _text(self, octets: bytes | None) -> str:
        self._spend(len(octets or b""))
        return (octets or b"").decode("utf-8", "replace")

    def _span(self, start: int, size: int) -> memoryview:
        if start + size > len(self.data):
            raise _corrupt(f"it has {len(self.data)} bytes, and a buffer ends at {start + size}")
        return self.data[start : start + size]

    def _buffer(self, table: Any) -> memoryview:
        if table.Offset() > 1:  # stored after the flatbuffer, as in a model past 2 GB
            return self._span(table.Offset(), table.Size())
        size = table.DataLength()
        return self._span(size and table._tab.Vector(table._tab.Offset(_DATA_FIELD)), size)

    def _operator_name(self, table: Any) -> str:
        from flatbuffers.number_types import Int32Flags

        # A writer may fill either field, and the binding's BuiltinCode ignores the newer one below 127.
        code = max(table._tab.GetSlot(_BUILTIN_CODE_FIELD, 0, Int32Flags), table.DeprecatedBuiltinCode())
        name = enum_names("BuiltinOperator").get(code, f"builtin operator {code}")
        return f"custom {ascii(self._text(table.CustomCode()))[1:-1]}" if name == "CUSTOM" else name

    def _subgraph(self, table: Any) -> Subgraph:
        slots = [self._slot(entry) for entry in self._tables(table, "Tensors")]
        operators = [self._operator(entry) for entry in self._tables(table, "Operators")]
        inputs, outputs = self._numbers(table, "Inputs"), self._numbers(table, "Outputs")
        used = [index for op in operators for index in (*op.outputs, *(i for i in op.inputs if i != -1))]
        for index in (*inputs, *outputs, *used):
            _at(slots, index, "tensor")
        return Subgraph(self._text(table.Name()), slots, inputs, outputs, operators)

    def _operator(self, table: Any) -> Operator:
        options = self._options("BuiltinOptions", table) | self._options("BuiltinOptions2", table)
        custom = self._array(table, "CustomOptions").tobytes()
        name = _at(self.operator_names, table.OpcodeIndex(), "operator code")
        return Operator(
            name, self._numbers(table, "Inputs"), self._numbers(table, "Outputs"), options, custom
        )

    def _options(self, union: str, operator: Any) -> dict[str, Any]:
        code = getattr(operator, f"{union}Type")()
        name = enum_names(union).get(code) if code else None
        table = name and _member(name, getattr(operator, union)())
        if not name or not table:
            return {}
        singles, vectors = field_names(name)
        options = {field: getattr(table, field)() for field in singles}
        texts = {field: self._text(value) for field, value in options.items() if isinstance(value, bytes)}
        return options | texts | {field: self._numbers(table, field) for field in vectors}

    def _slot(self, table: Any) -> Slot:
        name, stored = self._text(table.Name()), self._numbers(table, "Shape")
        type_name = enum_names("TensorType").get(table.Type(), f"type {table.Type()}")
        dtype, sparsity = _DTYPES.get(type_name), self._sparsity(table.Sparsity())
        signature = self._numbers(table, "ShapeSignature")
        raw = _at(self.buffers, table.Buffer(), "buffer") if table.Buffer() else b""
        contents = None
        try:
            check_rank(max(len(stored), len(signature)))
            if dtype is not None and (len(raw) or 0 in stored):
                check_shape(stored)
                shape = (len(raw) * 8 // dtype.bits,) if sparsity else stored
                # Converters may pad a buffer.
                raw = raw[: byte_size(dtype, math.prod(shape))]
                contents = Tensor.from_bytes(raw, dtype, shape)
        except FormatError as error:
            raise _corrupt(f"tensor {name!r}: {error.message}") from None
        if contents is not None and len(raw):
            signature = stored
        if dtype is dtypes.I4:  # which the opset lacks
            self._spend(len(raw))
            contents = contents and Tensor.of(contents.array.astype(np.int8))
            dtype = contents and contents.dtype
        shape = tuple(None if size < 0 else size for size in signature or stored)
        quantization = self._quantization(table.Quantization(), dtype)
        return Slot(name, type_name, dtype, shape, quantization, contents, sparsity)

    def _quantization(self, table: Any, dtype: DType | None) -> Quantization | None:
        if table is None or dtype is None or not dtype.is_integer:
            return None
        scale, zero_point = self._array(table, "Scale"), self._array(table, "ZeroPoint")
        if not scale.any():
            return None
        if zero_point.size not in (0, 1, scale.size):
            raise _corrupt(f"a tensor has {scale.size} scales and {zero_point.size} zero points")
        return Quantization(scale, np.resize(zero_point, scale.size), table.QuantizedDimension())

    def _sparsity(self, table: Any) -> Sparsity | None:
        if table is None:
            return None
        levels = [
            Level(
                entry.DenseSize(), self._indices(entry, "ArraySegments"), self._indices(entry, "ArrayIndices")
            )
            for entry in self._tables(table, "DimMetadata")
        ]
        return Sparsity(self._numbers(table, "TraversalOrder"), self._numbers(table, "BlockMap"), levels)

    def _indices(self, level: Any, field: str) -> Array | None:
        code = getattr(level, f"{field}Type")()
        name = enum_names("SparseIndexVector").get(code) if code and level.Format() else None
        vector = name and _member(name, getattr(level, field)())
        return self._array(vector, "Values").astype(np.int64) if vector else None


def _member(name: str, untyped: Any) -> Any:
    """The value of a union, as the table that it is."""
    if untyped is None:
        return None
    table = binding(name)()
    table.Init(untyped.Bytes, untyped.Pos)
    return table
