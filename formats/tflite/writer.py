"""Writes a plan as a .tflite file. The weights are streamed after the tables, and never held twice."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, BinaryIO

import flatbuffers
import numpy as np

from ...values.dtypes import F16, I32, U8
from ...values.errors import FormatError
from ...values.tensor import Bytes, Tensor
from ..io.mapped import write_bytes
from .plan import Entry, Operand, Plan, PlannedGraph, PlannedOperator
from .schema import binding, options_table
from .versions import lowest_version

__all__ = ["write_plan"]

_SCHEMA_VERSION = 3
_ALIGNMENT = 16
_MAX_FLATBUFFER = 2**31 - 1
_ROOM_FOR_TABLES = 1 << 26
_LAST_SHORT_CODE = 127
_BLOCKWISE = 2
_OUTSIDE = "buffer_location"
# These refer to tensors, operators and buffers by their places in the file that they came from.
_STALE_METADATA = frozenset(
    {"OfflineMemoryAllocation", "model_control_dependencies", "debug_metadata", _OUTSIDE}
)


def write_plan(plan: Plan, file: BinaryIO, outside: bool | None = None) -> None:
    """`outside`: whether buffers are found by 64-bit offsets, as they must be past 2 GB."""
    tables = _Tables(plan)
    is_large = (
        sum(data.nbytes + 2 * _ALIGNMENT for data in tables.buffers) > _MAX_FLATBUFFER - _ROOM_FOR_TABLES
    )
    if is_large and outside is False:
        raise FormatError("the weights pass 2 GB, so they cannot lie inside the flatbuffer")
    outside = outside or is_large
    head, fields = tables.finished(outside)
    starts, end = [], len(head)
    for field, data in zip(fields, tables.buffers):
        starts.append(start := -(-(end + 4) // _ALIGNMENT) * _ALIGNMENT)  # after the vector's length
        struct.pack_into("<Q" if outside else "<I", head, field, start if outside else start - 4 - field)
        end = start + data.nbytes
    file.write(head)
    end = len(head)
    for start, data in zip(starts, tables.buffers):
        file.write(bytes(start - 4 - end) + struct.pack("<I", 0 if outside else data.nbytes))
        write_bytes(file, data.raw)
        end = start + data.nbytes
    file.write(bytes(_ALIGNMENT))  # vector kernels read a little past their weights
    if plan.files:
        import zipfile

        with zipfile.ZipFile(file, "w") as archive:
            for name, contents in plan.files.items():
                archive.writestr(zipfile.ZipInfo(name), bytes(contents))


def _octets(data: Bytes) -> Tensor:
    return Tensor.from_bytes(data, U8, [len(data)])


def _packed_in_fours(data: Tensor) -> Tensor:
    nibbles = np.append(data.array.ravel().view(np.uint8) & 15, np.zeros(data.size % 2, np.uint8))
    return Tensor.of(nibbles[::2] | nibbles[1::2] << 4)


class _Tables:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.builder = plan, flatbuffers.Builder()
        self.buffers: dict[Tensor, int] = {}
        self.codes: dict[tuple[str, int], int] = {}
        self.graphs = [entry.graph for entry in plan.entries]
        self.numbers = {graph: number for number, graph in enumerate(self.graphs)}
        self.indices: dict[PlannedGraph, dict[Operand, int]] = {}
        self.subgraphs = [self._subgraph(graph) for graph in self.graphs]  # the list grows meanwhile
        self.metadata = {
            name: self._buffer(_octets(data))
            for name, data in plan.metadata.items()
            if name not in _STALE_METADATA
        }

    def finished(self, outside: bool) -> tuple[bytearray, list[int]]:
        """The flatbuffer, and for each buffer the place of the field that has yet to say where it is."""
        builder, buffers, fields = self.builder, [self._table("Buffer")], []
        metadata = self.metadata | (
            {_OUTSIDE: self._buffer(_octets(b"outside flatbuffers"))} if outside else {}
        )
        for data in self.buffers:
            binding("BufferStart")(builder)
            if outside:
                binding("BufferAddSize")(builder, data.nbytes)
                binding("BufferAddOffset")(builder, 1)
            else:
                builder.PrependUint32Slot(0, 1, 0)
            fields.append(builder.Offset())
            buffers.append(binding("BufferEnd")(builder))
        model = self._table(
            "Model",
            Version=_SCHEMA_VERSION,
            OperatorCodes=self._list([self._code(*key) for key in self.codes]),
            Subgraphs=self._list(self.subgraphs),
            Description="xonnx",
            Buffers=self._list(buffers),
            Metadata=self._list([self._table("Metadata", Name=k, Buffer=v) for k, v in metadata.items()]),
            SignatureDefs=self._list(list(map(self._signature, self.plan.entries))),
        )
        builder.Finish(model, b"TFL3")
        head = bytearray(builder.Output())
        return head, [len(head) - field for field in fields]

    def _table(self, name: str, **fields: Any) -> int:
        """A field is a number, a string, a tensor, a sequence of int32, or None to omit it."""
        values = {field: self._field(value) for field, value in fields.items() if value is not None}
        binding(f"{name}Start")(self.builder)
        for field, value in values.items():
            binding(f"{name}Add{field}")(self.builder, value)
        return binding(f"{name}End")(self.builder)

    def _field(self, value: Any) -> Any:
        builder = self.builder
        if isinstance(value, str):
            return builder.CreateSharedString(value.encode("utf-8", "surrogateescape"))
        if isinstance(value, PlannedGraph):
            if value not in self.numbers:
                self.numbers[value] = len(self.graphs)
                self.graphs.append(value)
            return self.numbers[value]
        if isinstance(value, list | tuple):
            value = Tensor.of(value, I32)
        if not isinstance(value, Tensor):
            return value
        width = value.dtype.bits // 8
        builder.StartVector(width, value.size, width)
        builder.head -= value.nbytes  # pyright: ignore[reportOperatorIssue]
        builder.Bytes[builder.head : builder.head + value.nbytes] = value.raw
        return builder.EndVector()

    def _list(self, tables: Sequence[int]) -> int:
        self.builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            self.builder.PrependUOffsetTRelative(table)
        return self.builder.EndVector()

    def _buffer(self, data: Tensor | None) -> int:
        return self.buffers.setdefault(data, len(self.buffers) + 1) if data is not None and data.size else 0

    def _code(self, name: str, version: int) -> int:
        code = getattr(binding("BuiltinOperator"), name, None)
        custom, code = (name, binding("BuiltinOperator").CUSTOM) if code is None else (None, code)
        fields = {"DeprecatedBuiltinCode": min(code, _LAST_SHORT_CODE), "BuiltinCode": code}
        return self._table("OperatorCode", CustomCode=custom, Version=version, **fields)

    def _subgraph(self, graph: PlannedGraph) -> int:
        used = (x for op in graph.operators for x in (*op.inputs, *op.outputs) if x is not None)
        operands = list(dict.fromkeys((*graph.inputs, *used, *graph.outputs)))
        indices = self.indices[graph] = {x: index for index, x in enumerate(operands)}
        tensors = [self._tensor(x, operands) for x in operands]  # scales of blocks join the list
        return self._table(
            "SubGraph",
            Tensors=self._list(tensors),
            Inputs=[indices[x] for x in graph.inputs],
            Outputs=[indices[x] for x in graph.outputs],
            Operators=self._list([self._operator(op, indices) for op in graph.operators]),
            Name=graph.name,
        )

    def _tensor(self, x: Operand, operands: list[Operand]) -> int:
        if any(size is not None and size > _MAX_FLATBUFFER for size in x.shape):
            raise FormatError(f"a tensor has the shape {list(x.shape)}, and LiteRT's sizes end at 2^31")
        return self._table(
            "Tensor",
            Name=x.name,
            Shape=[1 if size is None else size for size in x.shape],
            ShapeSignature=[-1 if size is None else size for size in x.shape] if None in x.shape else None,
            HasRank=True,
            Type=getattr(binding("TensorType"), x.type_name or x.dtype.numpy_name.upper()),
            Buffer=self._buffer(_packed_in_fours(x.data) if x.data and x.type_name == "INT4" else x.data),
            Quantization=self._quantization(x, operands),
            IsVariable=x.is_variable,
        )

    def _quantization(self, x: Operand, operands: list[Operand]) -> int | None:
        if x.quantization is None:
            return None
        scale, zero_point, axis, block = x.quantization
        if not block:
            fields = {
                "Scale": Tensor.of(scale),
                "ZeroPoint": Tensor.of(zero_point),
                "QuantizedDimension": axis,
            }
            return self._table("QuantizationParameters", **fields)
        assert x.data is not None
        scales = Tensor.of(scale.reshape(*x.data.shape[:-1], -1), F16)
        operands.append(Operand(F16, scales.shape, scales))
        self.builder.StartObject(3)  # BlockwiseQuantization, which the bindings lack
        for slot, number in enumerate((len(operands) - 1, -1, block)):
            self.builder.PrependInt32Slot(slot, number, 0)
        return self._table("QuantizationParameters", DetailsType=_BLOCKWISE, Details=self.builder.EndObject())

    def _operator(self, op: PlannedOperator, indices: dict[Operand, int]) -> int:
        fields: dict[str, Any] = {}
        if table := options_table(op.name):
            fields["BuiltinOptionsType"] = getattr(binding("BuiltinOptions"), table)
            fields["BuiltinOptions"] = self._table(table, **op.options)
        return self._table(
            "Operator",
            OpcodeIndex=self.codes.setdefault((op.name, op.version or lowest_version(op)), len(self.codes)),
            Inputs=[-1 if x is None else indices[x] for x in op.inputs],
            Outputs=[indices[x] for x in op.outputs],
            CustomOptions=op.custom_options and _octets(op.custom_options),
            **fields,
        )

    def _signature(self, entry: Entry) -> int:
        indices, graph = self.indices[entry.graph], entry.graph
        inputs, outputs = (
            self._list(
                [self._table("TensorMap", Name=name, TensorIndex=indices[x]) for name, x in zip(*side)]
            )
            for side in ((entry.inputs, graph.inputs), (entry.outputs, graph.outputs))
        )
        fields = {"SignatureKey": entry.key, "SubgraphIndex": graph}
        return self._table("SignatureDef", Inputs=inputs, Outputs=outputs, **fields)
