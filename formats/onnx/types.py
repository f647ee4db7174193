"""TypeProto and ValueInfoProto, to and from a type and the notes that go with it."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute

from ...dialects.onnx import types
from ...dialects.onnx.annotations import DENOTATIONS, DIM_DENOTATIONS, Notes
from ...dialects.onnx.attributes import decode
from ...dialects.onnx.functions import NAME, dim_names, set_dim_names
from ...dialects.onnx.limits import check_rank
from ...values import dtypes
from ...values.dtypes import DType
from ...values.errors import FormatError, InvalidModelError, UnsupportedError
from .notes import has_unknown_fields, read_notes, set_string, string_attribute, text, write_notes
from .protos import pb

_INFO_FIELDS = frozenset(("name", "type"))


class Declared(NamedTuple):
    type: Attribute
    dims: ArrayAttr[StringAttr] | None  # the names of the innermost tensor's sizes, if any has one
    notes: Notes


UNDECLARED = Declared(types.UNKNOWN_TYPE, None, {})


def read_dtype(code: int) -> DType:
    try:
        return dtypes.from_code(code)
    except InvalidModelError:
        newer = ["note: the model may come from a newer version of ONNX"] if 0 < code < 64 else []
        raise FormatError(f"{code} is not a known element type", *newer) from None


class TypeReader:
    """A model declares few distinct types, so each is read once."""

    def __init__(self) -> None:
        self._known: dict[bytes, Declared] = {}

    def type(self, proto: pb.TypeProto) -> Declared:
        key = proto.SerializeToString()
        if key not in self._known:
            self._known[key] = _read_declared(proto)
        return self._known[key]

    def value(self, info: pb.ValueInfoProto) -> Declared:
        declared = self.type(info.type)
        if not (info.doc_string or getattr(info, "metadata_props", None) or has_unknown_fields(info)):
            return declared
        notes = read_notes(info, _INFO_FIELDS)
        return declared._replace(notes={**declared.notes, **notes}) if notes else declared


def interface_notes(name: str, declared: Declared) -> dict[str, Attribute]:
    """What is recorded of an input, or of an output of a function."""
    notes = {NAME: StringAttr(text(name)), **declared.notes}
    if declared.dims:
        set_dim_names(notes, {axis: dim.data for axis, dim in enumerate(declared.dims) if dim.data})
    return notes


def _read_declared(proto: pb.TypeProto) -> Declared:
    denotations: list[str] = []
    dims: list[Any] = []
    type_ = _read_type(proto, denotations, dims)
    notes: dict[str, Attribute] = {}
    for key, entries in ((DENOTATIONS, denotations), (DIM_DENOTATIONS, [dim.denotation for dim in dims])):
        if any(entries):
            notes[key] = ArrayAttr(map(string_attribute, entries))
    names = ["" if dim.dim_param == "?" else text(dim.dim_param) for dim in dims]
    return Declared(type_, ArrayAttr(map(StringAttr, names)) if any(names) else None, notes)


def _read_type(proto: pb.TypeProto, denotations: list[str], dims: list[Any]) -> Attribute:
    denotations.append(proto.denotation)
    kind = proto.WhichOneof("value")
    if kind is None:
        return types.UNKNOWN_TYPE
    inner = getattr(proto, kind)
    if kind == "sequence_type":
        return types.SequenceType(_read_type(inner.elem_type, denotations, dims))
    if kind == "optional_type":
        return types.OptionalType(_read_type(inner.elem_type, denotations, dims))
    if kind == "map_type":
        key = types.element_type(read_dtype(inner.key_type))
        return types.MapType(key, _read_type(inner.value_type, denotations, dims))
    if kind == "opaque_type":
        return types.OpaqueType(StringAttr(text(inner.domain)), StringAttr(text(inner.name)))
    shape = None
    if inner.HasField("shape"):
        check_rank(len(inner.shape.dim))
        dims += inner.shape.dim
        shape = tuple(d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else None for d in dims)
    tensor = types.tensor_type(read_dtype(inner.elem_type) if inner.elem_type else None, shape)
    return tensor if kind == "tensor_type" else types.SparseType(tensor)


def is_complete(type_: Attribute) -> bool:
    """Whether it states an element type. Runtimes refuse a declaration that does not."""
    if parts := types.tensor_parts(type_):
        return parts[0] is not None
    if isinstance(type_, types.SequenceType | types.OptionalType | types.MapType | types.SparseType):
        return is_complete(type_.element)
    return isinstance(type_, types.OpaqueType)


def write_interface(info: pb.ValueInfoProto, type_: Attribute, notes: Notes) -> None:
    """The inverse of `interface_notes`, but for the name."""
    write_type(info.type, type_, dim_names(notes), notes)
    write_notes(info, notes)


def write_type(proto: pb.TypeProto, type_: Attribute, names: Mapping[int, str], notes: Notes) -> None:
    denotations, dim_denotations = (
        decode(notes[k]) if k in notes else () for k in (DENOTATIONS, DIM_DENOTATIONS)
    )
    for level in itertools.count():
        if level < len(denotations) and denotations[level]:
            set_string(proto, "denotation", denotations[level])
        if isinstance(type_, types.SequenceType | types.OptionalType):
            holder = proto.sequence_type if isinstance(type_, types.SequenceType) else proto.optional_type
            holder.SetInParent()
            proto, type_ = holder.elem_type, type_.element
        elif isinstance(type_, types.MapType) and (key := types.dtype_of(type_.key)):
            proto.map_type.key_type = key.code
            proto, type_ = proto.map_type.value_type, type_.element
        else:
            break
    if isinstance(type_, types.OpaqueType):
        proto.opaque_type.domain, proto.opaque_type.name = type_.domain.data, type_.type_name.data
    elif isinstance(type_, types.SparseType):
        _write_tensor(proto.sparse_tensor_type, type_.element, names, dim_denotations)
    elif not isinstance(type_, types.UnknownType):
        _write_tensor(proto.tensor_type, type_, names, dim_denotations)


def _write_tensor(proto: Any, type_: Attribute, names: Mapping[int, str], denotations: Sequence[str]) -> None:
    parts = types.tensor_parts(type_)
    if parts is None or (parts[0] is None and getattr(type_, "element_type", None) != types.UNKNOWN_TYPE):
        raise UnsupportedError(f"{type_} is not an ONNX type")
    dtype, shape = parts
    proto.elem_type = dtype.code if dtype else 0
    if shape is None:
        return
    proto.shape.SetInParent()
    for axis, size in enumerate(shape):
        dim = proto.shape.dim.add()
        if size is not None:
            dim.dim_value = size
        elif axis in names:
            set_string(dim, "dim_param", names[axis])
        if len(denotations) == len(shape) and denotations[axis]:
            set_string(dim, "denotation", denotations[axis])
