"""Keeps large tensors out of a model while it is built, and streams them to a file afterwards."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO

from ...dialects.onnx.limits import MAX_EXPANDED_BYTES
from ...values.dtypes import STRING
from ...values.errors import FormatError
from ...values.tensor import Tensor
from ..onnx import wire
from .mapped import release, write_bytes

if TYPE_CHECKING:
    from ..onnx.protos import pb

_SPLAT_ELEMENTS = 1 << 20  # written at a time; a multiple of 8, so that packed elements end on a byte
_STRING_OVERHEAD = 64  # bytes of memory that protobuf takes for each
_RELEASED_EVERY = 1 << 25  # bytes


def check_expansion(tensor: Tensor) -> None:
    if tensor.size < 2 or not tensor.is_splat:
        return
    needed = tensor.nbytes + (_STRING_OVERHEAD * tensor.size if tensor.dtype is STRING else 0)
    if needed > MAX_EXPANDED_BYTES:
        raise FormatError(
            f"the splat {tensor.dtype}{list(tensor.shape)} would take {needed} bytes, "
            f"and the limit is {MAX_EXPANDED_BYTES}",
            "note: make it with ConstantOfShape",
        )


class Payload:
    """The bytes of a tensor, which are made only as they are written."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __len__(self) -> int:
        return self.tensor.nbytes


def write_pieces(file: BinaryIO, pieces: Iterable[Payload | bytes | memoryview]) -> None:
    unreleased = 0
    for piece in pieces:
        if not isinstance(piece, Payload):
            file.write(piece)
        elif (tensor := piece.tensor).is_splat and tensor.size > _SPLAT_ELEMENTS:
            for start in range(0, tensor.size, _SPLAT_ELEMENTS):
                file.write(
                    Tensor.splat(tensor.array.flat[:1], [min(tensor.size - start, _SPLAT_ELEMENTS)]).raw
                )
        else:
            raw = tensor.raw
            write_bytes(file, raw)
            unreleased += len(raw)
            if unreleased > _RELEASED_EVERY and isinstance(raw, memoryview):
                release(raw)
                unreleased = 0


class WeightSink:
    """Collects the large tensors of a model, and leaves a stub in each TensorProto."""

    def __init__(self) -> None:
        self.protos: list[pb.TensorProto] = []
        self.tensors: list[Tensor] = []
        self._token = os.urandom(16)

    def take(self, proto: pb.TensorProto, tensor: Tensor) -> bool:
        if tensor.nbytes < wire.LARGE:
            return False
        proto.raw_data = (b"%s%d" % (self._token, len(self.tensors))).ljust(wire.LARGE)
        self.protos.append(proto)
        self.tensors.append(tensor)
        return True

    def payload(self, stub: memoryview) -> Payload | None:
        start = len(self._token)
        return Payload(self.tensors[int(bytes(stub[start:]))]) if stub[:start] == self._token else None


class WeightsFile:
    """The layout of an external data file: plain little-endian bytes, the large tensors on page borders."""

    def __init__(self) -> None:
        self.pieces: list[Payload | bytes] = []
        self._offsets: dict[int, int] = {}
        self._size = 0

    def place(self, tensor: Tensor) -> int:
        """Its offset. A tensor that is placed twice is stored once."""
        if id(tensor) not in self._offsets:
            padding = -self._size % (1 << 16 if tensor.nbytes >= 1 << 22 else 64)
            self.pieces += [bytes(padding), Payload(tensor)]
            self._offsets[id(tensor)] = self._size + padding
            self._size += padding + tensor.nbytes
        return self._offsets[id(tensor)]

    def write(self, file: BinaryIO) -> None:
        write_pieces(file, self.pieces)
