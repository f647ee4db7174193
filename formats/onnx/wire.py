"""Swaps the data of large tensors in a serialised model, so that protobuf never copies weights.

Reading cuts each one out and leaves a stub. Writing serialises stubs and puts the weights back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sized
from typing import TypeAlias, TypeVar

from ...dialects.onnx.limits import MAX_SUBGRAPH_DEPTH
from ...values.errors import FormatError

MAX_MESSAGE_BYTES = 2**31 - 1
LARGE = 1024  # bytes; also where ONNX starts to keep a tensor in an external file

Piece = TypeVar("Piece", bound=Sized)
Swap: TypeAlias = Callable[[memoryview], "Piece | None"]

VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5

# The fields that lead to tensors, by message and field number.
_PATHS = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph"},
}
_DATA_TYPE, _RAW_DATA = 2, 9
# float_data and double_data, when packed, are the same bytes as raw_data for these element types.
_LIKE_RAW_DATA = {4: (1, 14), 10: (11, 15)}


def varint(number: int) -> bytes:
    octets = bytearray()
    while number > 0x7F:
        octets.append(number & 0x7F | 0x80)
        number >>= 7
    octets.append(number)
    return bytes(octets)


def header(number: int, length: int) -> bytes:
    """What comes before the `length` bytes of a string or a message."""
    return varint(number << 3 | DELIMITED) + varint(length)


def _read_varint(data: memoryview, position: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 70, 7):
        if position >= len(data):
            raise FormatError("the file is truncated: it ends within a number")
        octet = data[position]
        position += 1
        number |= (octet & 0x7F) << shift
        if octet < 0x80:
            return number, position
    raise FormatError(f"the file is corrupt: the number before byte {position} has no end")


def _fields(data: memoryview, position: int, end: int, least: int) -> Iterator[tuple[int, int, int, int]]:
    """The tag, start, start of the payload and end of each field whose payload has `least` bytes or more."""
    while position < end:
        start, tag = position, data[position]
        position += 1
        if tag > 0x7F:
            tag, position = _read_varint(data, start)
        payload, kind = position, tag & 7
        if kind == DELIMITED:
            if position < end and (length := data[position]) < 0x80:
                payload += 1
            else:
                length, payload = _read_varint(data, position)
            position = payload + length
        elif kind == VARINT:
            position = _read_varint(data, position)[1]
        elif kind in (FIXED32, FIXED64):
            position += 4 if kind == FIXED32 else 8
        else:
            raise FormatError(f"the file is corrupt or no ONNX model: byte {start} starts no protobuf field")
        if position > end:
            if end == len(data):
                raise FormatError(f"the file is truncated: it has {end} bytes, and needs at least {position}")
            raise FormatError(f"the file is corrupt: the field at byte {start} runs past its message")
        if position - payload >= least:
            yield tag, start, payload, position


def swap_tensor_data(model: memoryview, swap: Swap[Piece]) -> list[Piece | bytes | memoryview]:
    """The model in pieces, with the data of each large tensor replaced by what `swap` gives, if anything."""

    def rewrite(message: str, start: int, end: int, depth: int) -> list[Piece | bytes | memoryview] | None:
        if depth > 3 * MAX_SUBGRAPH_DEPTH + 6:
            raise FormatError(f"subgraphs are nested deeper than the limit of {MAX_SUBGRAPH_DEPTH}")
        if message == "tensor":
            return rewrite_tensor(start, end)
        pieces: list[Piece | bytes | memoryview] = []
        for tag, field, payload, stop in _fields(model, start, end, LARGE):
            inner = _PATHS[message].get(tag >> 3)
            if inner and (changed := rewrite(inner, payload, stop, depth + 1)):
                pieces += [model[start:field], header(tag >> 3, sum(map(len, changed))), *changed]
                start = stop
        return [*pieces, model[start:end]] if pieces else None

    def rewrite_tensor(start: int, end: int) -> list[Piece | bytes | memoryview] | None:
        data_type, found = 0, None
        for tag, field, payload, stop in _fields(model, start, end, 0):
            if tag == _DATA_TYPE << 3:
                data_type = model[payload]
            elif tag >> 3 == _RAW_DATA or tag >> 3 in _LIKE_RAW_DATA:
                if found or stop - payload < LARGE:
                    return None
                found = tag >> 3, field, payload, stop
        if not found:
            return None
        number, field, payload, stop = found
        if number != _RAW_DATA and data_type not in _LIKE_RAW_DATA[number]:
            return None
        data = swap(model[payload:stop])
        if data is None:
            return None
        return [model[start:field], header(_RAW_DATA, len(data)), data, model[stop:end]]

    return rewrite("model", 0, len(model), 0) or [model]
