"""Doc strings, metadata and unmodelled fields of any protobuf message, to and from annotations."""

from __future__ import annotations

import struct
from collections.abc import Container, Sequence
from typing import Any

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import BytesAttr, DictionaryAttr, StringAttr
from xdsl.ir import Attribute

from ...dialects.onnx.annotations import DOC_STRING, METADATA, OPAQUE, Notes, notes_at
from ...dialects.onnx.attributes import decode, unchecked
from ...values.errors import FormatError
from . import wire
from .protos import pb

Fields = Sequence[tuple[Any, Any]]

# Field numbers, so that an older onnx package, which lacks some of these fields, writes them too.
_METADATA_FIELD = {
    "ModelProto": 14,
    "GraphProto": 16,
    "NodeProto": 9,
    "FunctionProto": 14,
    "TensorProto": 16,
    "ValueInfoProto": 4,
}


def text(value: str | bytes) -> str:
    """protobuf hands over a string that is not UTF-8 as bytes."""
    if type(value) is not str:
        raise FormatError(f"the name {value[:60]!r} is not UTF-8")
    return value


def name_attribute(name: str | bytes) -> StringAttr:
    return unchecked(StringAttr, name if type(name) is str else text(name))


def writable(name: str) -> str:
    if not name.isascii() and any("\ud800" <= character <= "\udfff" for character in name):
        raise FormatError(f"the name {to_bytes(name)[:60]!r} is not UTF-8")
    return name


def to_bytes(value: str) -> bytes:
    return value.encode("utf-8", "surrogateescape")


def string_attribute(value: str | bytes) -> Attribute:
    try:
        return StringAttr(value if isinstance(value, str) else value.decode("utf-8"))
    except UnicodeDecodeError:
        return BytesAttr(bytes(value))  # pyright: ignore[reportArgumentType]


def set_string(message: Any, field: str, value: str) -> None:
    """Sets a string field, also to bytes that are no UTF-8."""
    if value.isascii():
        setattr(message, field, value)
    else:
        _merge_field(message, message.DESCRIPTOR.fields_by_name[field].number, to_bytes(value))


def _merge_field(message: Any, number: int, payload: bytes) -> None:
    message.MergeFromString(wire.header(number, len(payload)) + payload)


def read_notes(message: Any, modelled: Container[str], fields: Fields | None = None) -> dict[str, Attribute]:
    """Annotations for every field of `message` but the `modelled` ones. A caller may have listed its `fields`."""
    notes: dict[str, Attribute] = {}
    opaque = b""
    for field, value in message.ListFields() if fields is None else fields:
        name = field.name
        if name in modelled:
            continue
        if name == "doc_string":
            if value:
                notes[DOC_STRING] = string_attribute(value)
        elif name == "metadata_props" and (entries := _metadata(value)):
            notes[METADATA] = DictionaryAttr(entries)
        elif isinstance(value, bytes):
            opaque += wire.header(field.number, len(value)) + value
        else:
            opaque += type(message)(**{name: value}).SerializeToString()
    if len(unknown := UnknownFieldSet(message)):
        opaque += b"".join(map(_serialise_unknown, unknown))  # pyright: ignore[reportArgumentType]
    if opaque:
        notes[OPAQUE] = string_attribute(opaque)
    return notes


def has_unknown_fields(message: Any) -> bool:
    return len(UnknownFieldSet(message)) > 0


def _metadata(entries: Any) -> dict[str, Attribute] | None:
    """None for keys that a dictionary cannot hold."""
    found = {entry.key: string_attribute(entry.value) for entry in entries}
    return found if len(found) == len(entries) and all(type(key) is str for key in found) else None


def _serialise_unknown(field: Any) -> bytes:
    number, kind, data = field.field_number, field.wire_type, field.data
    tag = wire.varint(number << 3 | kind)
    if kind == wire.DELIMITED:
        return wire.header(number, len(data)) + bytes(data)
    if kind == wire.VARINT:
        return tag + wire.varint(data)
    if kind in (wire.FIXED32, wire.FIXED64):
        return tag + struct.pack("<I" if kind == wire.FIXED32 else "<Q", data)
    raise FormatError("the file is corrupt: it has a protobuf group, which ONNX does not use")


def write_notes(message: Any, notes: Notes) -> None:
    if DOC_STRING in notes:
        set_string(message, "doc_string", decode(notes[DOC_STRING]))
    if METADATA in notes and (number := _METADATA_FIELD.get(message.DESCRIPTOR.name)):
        for key, value in notes_at(notes, METADATA).items():
            entry = pb.StringStringEntryProto()
            set_string(entry, "key", key)
            set_string(entry, "value", decode(value))
            _merge_field(message, number, entry.SerializeToString())
    if OPAQUE in notes:
        try:
            message.MergeFromString(to_bytes(decode(notes[OPAQUE])))
        except DecodeError:
            raise FormatError(f"{OPAQUE} does not hold fields of a {message.DESCRIPTOR.name}") from None
