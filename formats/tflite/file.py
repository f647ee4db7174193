"""Reads a .tflite flatbuffer into plain records, checking every offset, index and size.

A field that is newer than this reader may change what the model computes, so it is an error.
"""

from __future__ import annotations

import io
import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

from ...dialects.onnx.limits import check_rank, check_shape
from ...values import dtypes
from ...values.dtypes import DType
from ...values.errors import FormatError, UnsupportedError
from ...values.tensor import Array, Bytes, Tensor, byte_size, native
from ..io.weights_in import WeightSource
from .schema import DTYPES, binding, defaults, enum_names, field_count, field_names, options_table
from .sparse import Level, Sparsity

__all__ = ["Model", "Operator", "Quantization", "Signature", "Slot", "Subgraph", "read_model"]

_DTYPES = DTYPES | {"RESOURCE": dtypes.I64}  # a handle is read as a number
_BLOCKWISE = 2  # in the union QuantizationDetails
_INT32, _UINT32, _UINT64 = number_types.Int32Flags, number_types.Uint32Flags, number_types.Uint64Flags

# Many offsets may lead to one table, so a small file can describe a huge model.
_READS_PER_BYTE = 4
_TABLE_COST = 16
_DATA_FIELD, _BUILTIN_CODE_FIELD = 4, 10  # places in the tables Buffer and OperatorCode
# The places of fields that the bindings lack, in the tables Model and Tensor.
_GROUPS_FIELD, _EXTERNAL_BUFFERS_FIELD, _EXTERNAL_BUFFER_FIELD = 20, 22, 24
_ARCHIVE_END, _MAX_ARCHIVE_BYTES = b"PK\x05\x06", 1 << 28


class Quantization(NamedTuple):
    """With `block`, each run of that many elements has a scale."""

    scale: Array
    zero_point: Array
    axis: int
    block: int = 0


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
    has_rank: bool
    is_variable: bool


@dataclass(frozen=True)
class Operator:
    """`name` is such as "ADD", or "custom NAME". An omitted input is -1.

    `stated` are the options that differ from their defaults.
    """

    name: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    options: Mapping[str, Any]
    custom_options: bytes
    version: int
    stated: frozenset[str]


@dataclass(frozen=True)
class Subgraph:
    index: int
    name: str
    slots: Sequence[Slot]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    operators: Sequence[Operator]


class Signature(NamedTuple):
    """`inputs` and `outputs` have the names of each tensor."""

    key: str
    subgraph: int
    inputs: dict[int, list[str]]
    outputs: dict[int, list[str]]


class Model(NamedTuple):
    """The first subgraph is the main one. `size` counts the bytes of the file and of its external weights."""

    subgraphs: Sequence[Subgraph]
    signatures: Sequence[Signature]
    metadata: Mapping[str, Bytes]
    files: Mapping[str, Bytes]
    size: int


def read_model(data: memoryview, source: WeightSource) -> Model:
    if bytes(data[4:8]) != b"TFL3":
        raise FormatError("the file is no TFLite model: it lacks the mark TFL3")
    try:
        model = _Reader(data, binding("Model").GetRootAs(data), source).read()
    except FormatError:
        raise
    except (struct.error, TypeError, ValueError, OverflowError):
        # What flatbuffers and NumPy raise for an offset outside the buffer.
        raise _corrupt("an offset leads outside it") from None
    if not model.subgraphs:
        raise _corrupt("it has no graph")
    return model


def _packed_files(data: memoryview) -> dict[str, Bytes]:
    """Metadata names files, such as labels, which lie in a zip archive after the flatbuffer."""
    if bytes(data[-22:-18]) != _ARCHIVE_END:
        return {}
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(io.BytesIO(data[-_MAX_ARCHIVE_BYTES:])) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_ARCHIVE_BYTES:
                raise FormatError("the files packed with the model are past the limit of 256 MB")
            return {entry.filename: archive.read(entry) for entry in archive.infolist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise _corrupt("the archive at its end cannot be read") from None


def _refuse_newer_fields(table: Table, known: int, what: str) -> None:
    fields = table.Get(number_types.VOffsetTFlags, table.Pos - table.Get(_INT32, table.Pos)) // 2 - 2
    for number in range(known, min(fields, known + 64)):
        if table.Offset(4 + 2 * number):
            raise UnsupportedError(f"{what} has a field that is not understood, number {number}")


def _corrupt(cause: str) -> FormatError:
    return FormatError(f"the TFLite file is truncated or corrupt: {cause}")


def _at(entries: Sequence[Any], index: int, what: str) -> Any:
    if not 0 <= index < len(entries):
        raise _corrupt(f"it refers to {what} {index}, and has {len(entries)}")
    return entries[index]


class _Reader:
    def __init__(self, data: memoryview, model: Any, source: WeightSource) -> None:
        self.data, self.model, self.source, self.size = data, model, source, len(data)
        self.allowance = _READS_PER_BYTE * len(data) + (1 << 16)
        self.buffers = [self._buffer(table) for table in self._tables(model, "Buffers")]
        self.codes = [(self._operator_name(t), t.Version()) for t in self._tables(model, "OperatorCodes")]
        self.groups = [self._string(table, 4) for table in self._untyped_tables(_GROUPS_FIELD)]
        self.external = {t.GetSlot(4, 0, _UINT32): t for t in self._untyped_tables(_EXTERNAL_BUFFERS_FIELD)}

    def read(self) -> Model:
        _refuse_newer_fields(self.model._tab, _EXTERNAL_BUFFERS_FIELD // 2 - 1, "the model")
        subgraphs = [self._subgraph(*entry) for entry in enumerate(self._tables(self.model, "Subgraphs"))]
        signatures = [
            self._signature(table, subgraphs) for table in self._tables(self.model, "SignatureDefs")
        ]
        metadata = {
            self._text(table.Name()): _at(self.buffers, table.Buffer(), "buffer")
            for table in self._tables(self.model, "Metadata")
        }
        return Model(subgraphs, signatures, metadata, _packed_files(self.data), self.size)

    def _signature(self, table: Any, subgraphs: Sequence[Subgraph]) -> Signature:
        sides: list[dict[int, list[str]]] = [{}, {}]
        for side, field in zip(sides, ("Inputs", "Outputs")):
            for entry in self._tables(table, field):
                side.setdefault(entry.TensorIndex(), []).append(self._text(entry.Name()))
        graph = _at(subgraphs, table.SubgraphIndex(), "subgraph")
        return Signature(self._text(table.SignatureKey()), graph.index, *sides)

    def _untyped_tables(self, field: int) -> list[Table]:
        owner = self.model._tab
        count = (place := owner.Offset(field)) and owner.VectorLen(place)
        self._spend(count * _TABLE_COST)
        return [Table(owner.Bytes, owner.Indirect(owner.Vector(place) + 4 * index)) for index in range(count)]

    def _string(self, table: Any, field: int) -> str:
        return self._text(table.String(table.Pos + place) if (place := table.Offset(field)) else None)

    def _external_buffer(self, number: int, name: str) -> Bytes:
        if (table := self.external.get(number)) is None:
            raise _corrupt(f"tensor {name!r} refers to external buffer {number}, which it lacks")
        _refuse_newer_fields(table, 5, f"the external buffer of {name!r}")
        if packing := self._string(table, 12):
            raise UnsupportedError(
                f"the weights of {name!r} are packed as {packing!r}, which is not understood"
            )
        location = _at(self.groups, table.GetSlot(6, 0, _UINT32), "external file")
        offset, length = table.GetSlot(8, 0, _UINT64), table.GetSlot(10, 0, _UINT64)
        try:
            raw = self.source.external(location, offset, length, dtypes.U8, [length]).raw
        except FormatError as error:
            error.message = f"tensor {name!r}: {error.message}"
            raise
        self.size += length
        self.allowance += length
        return raw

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
        _refuse_newer_fields(table._tab, field_count("Buffer"), "a buffer")
        if table.Offset() > 1:  # stored after the flatbuffer, as in a model past 2 GB
            return self._span(table.Offset(), table.Size())
        size = table.DataLength()
        return self._span(size and table._tab.Vector(table._tab.Offset(_DATA_FIELD)), size)

    def _operator_name(self, table: Any) -> str:
        # A writer may fill either field, and the binding's BuiltinCode ignores the newer one below 127.
        code = max(table._tab.GetSlot(_BUILTIN_CODE_FIELD, 0, _INT32), table.DeprecatedBuiltinCode())
        name = enum_names("BuiltinOperator").get(code, f"builtin operator {code}")
        return f"custom {ascii(self._text(table.CustomCode()))[1:-1]}" if name == "CUSTOM" else name

    def _subgraph(self, number: int, table: Any) -> Subgraph:
        _refuse_newer_fields(table._tab, field_count("SubGraph"), f"subgraph {number}")
        tensors = list(self._tables(table, "Tensors"))
        slots = list(map(self._slot, tensors))
        slots = [self._with_details(slot, t.Quantization(), slots) for slot, t in zip(slots, tensors)]
        operators = [self._operator(entry) for entry in self._tables(table, "Operators")]
        inputs, outputs = self._numbers(table, "Inputs"), self._numbers(table, "Outputs")
        used = [index for op in operators for index in (*op.outputs, *(i for i in op.inputs if i != -1))]
        for index in (*inputs, *outputs, *used):
            _at(slots, index, "tensor")
        return Subgraph(number, self._text(table.Name()), slots, inputs, outputs, operators)

    def _operator(self, table: Any) -> Operator:
        name, version = _at(self.codes, table.OpcodeIndex(), "operator code")
        _refuse_newer_fields(table._tab, field_count("Operator"), f"an operator {name}")
        options, stated = {}, set()
        for union in ("BuiltinOptions", "BuiltinOptions2"):
            code, untyped = getattr(table, f"{union}Type")(), getattr(table, union)()
            kind = enum_names(union).get(code) if code and untyped else None
            found = self._options(kind, _member(kind, untyped)) if kind else {}
            changed = {field for field, value in found.items() if kind and value != defaults(kind)[field]}
            if kind == options_table(name) and kind:
                options, stated = found, changed
            elif changed:
                raise UnsupportedError(f"an operator {name} has the options of another, {kind}")
            if code and untyped and (kind or options_table(name)):
                _refuse_newer_fields(
                    untyped, field_count(kind) if kind else 0, f"the table of options of {name}"
                )
        custom = self._array(table, "CustomOptions").tobytes()
        if table.LargeCustomOptionsOffset() > 1:
            self._spend(table.LargeCustomOptionsSize())
            custom = bytes(self._span(table.LargeCustomOptionsOffset(), table.LargeCustomOptionsSize()))
        inputs, outputs = self._numbers(table, "Inputs"), self._numbers(table, "Outputs")
        return Operator(name, inputs, outputs, options, custom, version, frozenset(stated))

    def _options(self, name: str, table: Any) -> dict[str, Any]:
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
        _refuse_newer_fields(table._tab, _EXTERNAL_BUFFER_FIELD // 2 - 1, f"tensor {name!r}")
        if number := table._tab.GetSlot(_EXTERNAL_BUFFER_FIELD, 0, _UINT32):
            raw = self._external_buffer(number, name)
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
        has_rank, is_variable = bool(table.HasRank()), bool(table.IsVariable())
        return Slot(name, type_name, dtype, shape, quantization, contents, sparsity, has_rank, is_variable)

    def _with_details(self, slot: Slot, table: Any, slots: Sequence[Slot]) -> Slot:
        """Blockwise quantisation keeps its scales in another tensor."""
        what = f"the quantisation of {slot.name!r}"
        if table is not None:
            _refuse_newer_fields(table._tab, field_count("QuantizationParameters"), what)
        if table is None or not table.DetailsType():
            return slot
        if table.DetailsType() != _BLOCKWISE or (details := table.Details()) is None:
            raise UnsupportedError(
                f"{what} is of a kind that is not understood, number {table.DetailsType()}"
            )
        _refuse_newer_fields(details, 3, what)
        scales, zeros, block = (details.GetSlot(field, 0, _INT32) for field in (4, 6, 8))
        weights, scale = slot.contents, _at(slots, scales, "tensor").contents
        if zeros > 0 and ((offsets := _at(slots, zeros, "tensor").contents) is None or offsets.array.any()):
            raise UnsupportedError(f"{what} has blocks with zero points")
        if not (weights and weights.dtype is dtypes.I8 and weights.shape and scale and scale.dtype.is_float):
            raise UnsupportedError(f"{what} has blocks, which need constant weights and scales")
        if block < 1 or weights.shape[-1] % block or scale.size * block != weights.size:
            raise _corrupt(f"{what} has {scale.size} scales for {weights.size} elements in blocks of {block}")
        self._spend(scale.size)
        flat = scale.array.astype(np.float32).ravel()
        return replace(slot, quantization=Quantization(flat, np.zeros(flat.size, np.int64), 0, block))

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
