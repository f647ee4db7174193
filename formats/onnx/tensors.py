"""TensorProto and SparseTensorProto, to and from constants."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from ...dialects.onnx.limits import check_shape
from ...dialects.onnx.sparse import SparseTensor
from ...values import dtypes
from ...values.dtypes import DType
from ...values.errors import FormatError, UnsupportedError
from ...values.tensor import LentTensor, Tensor, byte_size, encode
from ..io.weights_in import WeightSource
from ..io.weights_out import WeightSink, check_expansion
from .notes import read_notes, text, to_bytes
from .protos import pb
from .types import read_dtype

TENSOR_FIELDS = frozenset(
    {"name", "dims", "data_type", "raw_data", "external_data", "data_location"}
    | {f"{name}_data" for name in ("float", "double", "int32", "int64", "uint64", "string")}
)

_EXTERNAL = 1
_PLAIN_FIELDS = {"dims", "data_type", "raw_data"}
_LEAST_LENT_ELEMENTS = 1 << 14
_RAW_DATA: Any = pb.TensorProto.DESCRIPTOR.fields_by_name["raw_data"]
_TYPED_FIELDS = {
    dtypes.F32: ("float_data", np.float32),
    dtypes.C64: ("float_data", np.float32),
    dtypes.F64: ("double_data", np.float64),
    dtypes.C128: ("double_data", np.float64),
    dtypes.I64: ("int64_data", np.int64),
    dtypes.U32: ("uint64_data", np.uint64),
    dtypes.U64: ("uint64_data", np.uint64),
}


def read_tensor(proto: pb.TensorProto, source: WeightSource) -> Tensor:
    return _read_tensor(proto, proto.raw_data, source)


def read_noted_tensor(proto: pb.TensorProto, source: WeightSource) -> tuple[Tensor, dict[str, Attribute]]:
    """With its annotations. Each look at `raw_data` copies it, so the fields are listed only once."""
    fields = proto.ListFields()
    tensor = _read_tensor(proto, dict(fields).get(_RAW_DATA, b""), source)
    notes = read_notes(proto, TENSOR_FIELDS, fields)
    is_large = source.may_borrow and tensor.size >= _LEAST_LENT_ELEMENTS
    if is_large and not notes and {field.name for field, _ in fields} - {"name"} == _PLAIN_FIELDS:
        return LentTensor(tensor, proto), notes
    return tensor, notes


def _read_tensor(proto: pb.TensorProto, raw: bytes, source: WeightSource) -> Tensor:
    dtype, shape = read_dtype(proto.data_type), tuple(proto.dims[:])
    check_shape(shape)
    if proto.HasField("segment"):
        raise UnsupportedError("a tensor that is split into segments cannot be read")
    if proto.data_location == _EXTERNAL:
        entries = {entry.key: text(entry.value) for entry in proto.external_data}
        offset, length = _count(entries, "offset") or 0, _count(entries, "length")
        return source.external(entries.get("location", ""), offset, length, dtype, shape)
    if raw:
        return Tensor.from_bytes(source.restore(raw), dtype, shape)
    return _read_typed(proto, dtype, shape)


def _count(entries: dict[str, str], key: str) -> int | None:
    if key not in entries:
        return None
    value = entries[key].strip()
    if not (value.isascii() and value.isdecimal() and len(value) < 20):
        raise FormatError(f"the {key} of its external data is {entries[key][:40]!r}, not a count of bytes")
    return int(value)


def _read_typed(proto: pb.TensorProto, dtype: DType, shape: tuple[int, ...]) -> Tensor:
    field, stored = _TYPED_FIELDS.get(
        dtype, ("string_data" if dtype is dtypes.STRING else "int32_data", np.int32)
    )
    entries, count = getattr(proto, field), math.prod(shape)
    needed = byte_size(dtype, count) if dtype.bits in (2, 4) else count * (2 if dtype.kind == "c" else 1)
    if len(entries) != needed:
        raise FormatError(
            f"{dtype}{list(shape)} takes {needed} entries of {field}, but {len(entries)} are stored"
        )
    if dtype is dtypes.STRING:
        strings = [entry.decode("utf-8", "surrogateescape") for entry in entries]
        return Tensor.of(np.array(strings, object).reshape(shape))
    numbers = np.array(entries, stored)
    if dtype.is_native and numbers.dtype == dtype.numpy:
        return Tensor.of(numbers.reshape(shape))
    if dtype is dtypes.BOOL:
        numbers = numbers != 0
    elif dtype.bits == 6:
        return Tensor.of((numbers & 63).astype(np.uint8).view(dtype.numpy).reshape(shape))
    elif dtype.bits < 8 * numbers.itemsize:
        numbers = numbers.astype(f"u{max(dtype.bits // 8, 1)}")
    return Tensor.from_bytes(encode(numbers), dtype, shape)


def write_tensor(proto: pb.TensorProto, tensor: Tensor, sink: WeightSink | None) -> None:
    """Large data goes to `sink`, if there is one."""
    if sink is None and type(tensor) is LentTensor:
        proto.CopyFrom(tensor.lender)
        proto.ClearField("name")
        return
    proto.dims.extend(tensor.shape)
    proto.data_type = tensor.dtype.code
    check_expansion(tensor)
    if tensor.dtype is dtypes.STRING:
        proto.string_data.extend(map(to_bytes, tensor.array.reshape(-1)))
    elif sink is None or not sink.take(proto, tensor):
        proto.raw_data = tensor.to_bytes()


def read_sparse(proto: pb.SparseTensorProto, source: WeightSource) -> SparseTensor:
    values = read_tensor(proto.values, source)
    has_indices = proto.HasField("indices")
    indices = read_tensor(proto.indices, source) if has_indices else Tensor.of([], dtypes.I64)
    return SparseTensor(values, indices, tuple(proto.dims))


def write_sparse(proto: Any, sparse: SparseTensor) -> None:
    write_tensor(proto.values, sparse.values, None)
    write_tensor(proto.indices, sparse.indices, None)
    proto.dims.extend(sparse.shape)
