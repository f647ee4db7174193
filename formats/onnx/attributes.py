"""AttributeProto, to and from an attribute and the notes that go with it. Graphs are regions instead."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute

from ...dialects.onnx.annotations import ATTRIBUTE_TYPE, CONTENTS, Notes, notes_for_each, pack_notes, text_at
from ...dialects.onnx.attributes import (
    ReferenceAttr,
    SparseAttr,
    TensorAttr,
    decode,
    encode,
    tensor_of,
    type_name_of,
    unchecked,
)
from ...dialects.onnx.functions import NAME, dim_names
from ...values.errors import FormatError, UnsupportedError
from ..io.weights_in import WeightSource
from ..io.weights_out import WeightSink
from .notes import name_attribute, read_notes, string_attribute, text, to_bytes, writable, write_notes
from .protos import pb
from .tensors import TENSOR_FIELDS, read_noted_tensor, read_sparse, write_sparse, write_tensor
from .types import TypeReader, interface_notes, write_type

# By the schemas' name for a type: its code, and the field that holds the value.
_TYPES = {
    "float": (1, "f"),
    "int": (2, "i"),
    "string": (3, "s"),
    "tensor": (4, "t"),
    "graph": (5, "g"),
    "floats": (6, "floats"),
    "ints": (7, "ints"),
    "strings": (8, "strings"),
    "tensors": (9, "tensors"),
    "graphs": (10, "graphs"),
    "sparse_tensor": (11, "sparse_tensor"),
    "sparse_tensors": (12, "sparse_tensors"),
    "type_proto": (13, "tp"),
    "type_protos": (14, "type_protos"),
}
_BY_CODE = {code: name for name, (code, _) in _TYPES.items()}
_BY_FIELD = {field: name for name, (_, field) in _TYPES.items()}
_FIELDS = frozenset(("name", "type", "ref_attr_name", *_BY_FIELD))
_MEMOISED_BYTES = 256
_MEMOISED_ELEMENTS = 32
_TENSOR = _TYPES["tensor"][0]
GRAPH, GRAPHS = _TYPES["graph"][0], _TYPES["graphs"][0]


class Entry(NamedTuple):
    name: str
    value: Attribute
    notes: Notes


def graphs_of(proto: pb.AttributeProto) -> list[pb.GraphProto]:
    code = proto.type
    if code in (GRAPH, 0) and proto.HasField("g"):
        return [proto.g]
    return list(proto.graphs) if code in (GRAPHS, 0) else []


def read_attribute_notes(proto: pb.AttributeProto) -> dict[str, Attribute]:
    return read_notes(proto, _FIELDS)


class AttributeReader:
    """Most attributes of a model are alike, so each distinct one is read once."""

    def __init__(self, source: WeightSource, types: TypeReader) -> None:
        self._source, self._types = source, types
        self._known: dict[bytes, Entry] = {}

    def read(self, proto: pb.AttributeProto) -> Entry:
        if proto.type == _TENSOR and math.prod(proto.t.dims[:]) > _MEMOISED_ELEMENTS:
            return self._read(proto)
        key = proto.SerializeToString()
        entry = self._known.get(key)
        if entry is None:
            entry = self._read(proto)
            if len(key) < _MEMOISED_BYTES:
                self._known[key] = entry
        return entry

    def _read(self, proto: pb.AttributeProto) -> Entry:
        fields = proto.ListFields()
        name, notes = text(proto.name), read_notes(proto, _FIELDS, fields)
        # The first IR version had no `type`.
        type_name = _BY_CODE.get(proto.type) or next(
            (_BY_FIELD[field.name] for field, _ in fields if field.name in _BY_FIELD), ""
        )
        if proto.ref_attr_name:
            return Entry(
                name, ReferenceAttr(StringAttr(text(proto.ref_attr_name)), StringAttr(type_name)), notes
            )
        if not type_name or type_name == "graph":
            raise FormatError(f"the attribute {name!r} has no value of a known type")
        stored, is_list = getattr(proto, _TYPES[type_name][1]), type_name.endswith("s")
        if is_list and not stored:
            return Entry(name, ArrayAttr(()), {**notes, ATTRIBUTE_TYPE: StringAttr(type_name)})
        if type_name in ("int", "float", "ints", "floats"):
            return Entry(name, encode(stored[:] if is_list else stored, type_name), notes)
        if is_list:
            values, contents = zip(*(self._item(item, type_name.removesuffix("s")) for item in stored))
            value = ArrayAttr(values)
        else:
            value, *contents = self._item(stored, type_name)
        if any(contents):
            notes[CONTENTS] = pack_notes(contents)
        return Entry(name, value, notes)

    def _item(self, stored: Any, type_name: str) -> tuple[Attribute, Notes]:
        if type_name == "string":
            return string_attribute(stored), {}
        if type_name == "type_proto":
            declared = self._types.type(stored)
            notes = interface_notes("", declared)
            del notes[NAME]
            return declared.type, notes
        if type_name == "tensor":
            tensor, notes = read_noted_tensor(stored, self._source)
            value, named = unchecked(TensorAttr, tensor), stored
        else:
            value, named = SparseAttr(read_sparse(stored, self._source)), stored.values
            notes = read_notes(named, TENSOR_FIELDS)
        if name := named.name:
            notes[NAME] = name_attribute(name)
        return value, notes


def write_attribute(
    proto: pb.AttributeProto, name: str, value: Attribute, wanted: str, notes: Notes, sink: WeightSink | None
) -> None:
    """`wanted` is the type in the operator's schema, or ""."""
    proto.name = writable(name)
    write_notes(proto, notes)
    if isinstance(value, ReferenceAttr):
        proto.ref_attr_name = value.parameter.data
        if value.type.data in _TYPES:
            proto.type = _TYPES[value.type.data][0]  # pyright: ignore[reportAttributeAccessIssue]
        return
    type_name = type_name_of(value)
    if type_name == "":
        stated = wanted or text_at(notes, ATTRIBUTE_TYPE)
        type_name = stated if stated in _TYPES and stated.endswith("s") else "ints"
    if type_name is None:
        raise UnsupportedError(f"the attribute {name} is {str(value)[:60]}, which ONNX cannot hold")
    proto.type, field = _TYPES[type_name]  # pyright: ignore[reportAttributeAccessIssue]
    if type_name in ("int", "float", "string"):
        setattr(proto, field, to_bytes(decode(value)) if type_name == "string" else decode(value))
    elif type_name in ("ints", "floats", "strings"):
        getattr(proto, field).extend(
            map(to_bytes, decode(value)) if type_name == "strings" else decode(value)
        )
    else:
        holder, items = getattr(proto, field), value.data if isinstance(value, ArrayAttr) else (value,)
        for item, contents in zip(items, notes_for_each(notes, CONTENTS, len(items))):
            _write_item(holder.add() if isinstance(value, ArrayAttr) else holder, item, contents, sink)


def _write_item(
    proto: Any, value: Attribute, notes: Mapping[str, Attribute], sink: WeightSink | None
) -> None:
    if type_name_of(value) == "type_proto":
        proto.SetInParent()
        write_type(proto, value, dim_names(notes), notes)
        return
    named = write_constant(proto, value, sink)
    if NAME in notes:
        named.name = writable(text_at(notes, NAME))
    write_notes(named, notes)


def write_constant(proto: Any, value: Attribute, sink: WeightSink | None) -> pb.TensorProto:
    """Fills a TensorProto or a SparseTensorProto, and returns the message that holds its name."""
    if type(value) is SparseAttr:
        write_sparse(proto, value.data)
        return proto.values
    tensor = tensor_of(value)
    if tensor is None:
        raise FormatError(f"the data of {str(value)[:60]} is not in the file")
    write_tensor(proto, tensor, sink)
    return proto
