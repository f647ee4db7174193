"""Reads the inputs and outputs of the StableHLO text that xonnx writes, without a parser of MLIR."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...values import dtypes
from ...values.dtypes import DType
from ...values.errors import FormatError, InputError
from .text import NAME

_HEAD = re.compile(r"^\s*func\.func public @main\((.*)\{\s*$", re.MULTILINE)
_PORT = re.compile(rf'(%\d+: )?tensor<((?:[\d?]+x)*)(\w+)> \{{{re.escape(NAME)} = "([^"]*)"\}}')
_DTYPES = {dtype.name: dtype for dtype in dtypes.ALL}


class Port(NamedTuple):
    name: str
    dtype: DType
    shape: tuple[int | None, ...]

    def check(self, shape: Sequence[int | None], dtype: Any) -> None:
        """An argument may have another width, as float64 for float32, but must be the same kind of number."""
        if not np.can_cast(dtype, self.dtype.numpy, "same_kind"):
            raise InputError(f"input {self.name!r} is {np.dtype(dtype)}, but must be {self.dtype.numpy}")
        pairs = zip(self.shape, shape)
        if len(shape) != len(self.shape) or any(None not in pair and pair[0] != pair[1] for pair in pairs):
            raise InputError(
                f"input {self.name!r} has the shape {list(shape)}, but must have {list(self.shape)}"
            )


class Signature(NamedTuple):
    inputs: list[Port]
    outputs: list[Port]

    def arranged(self, positional: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        """The arguments of a call, in the order of the inputs."""
        rest = [port.name for port in self.inputs[len(positional) :]]
        if len(positional) > len(self.inputs) or set(rest) != set(named):
            names = ", ".join(repr(port.name) for port in self.inputs)
            given = f"{len(positional)} by position" + "".join(f", {name!r}" for name in named)
            raise InputError(f"the model's inputs are {names or 'none'}, but it was given {given}")
        return [*positional, *(named[name] for name in rest)]


def signature_of(text: str) -> Signature:
    head = _HEAD.search(text)
    ports = _PORT.findall(head[1]) if head else []
    if not ports:
        raise FormatError("the file is not xonnx's StableHLO", "note: xonnx-opt --target stablehlo writes it")
    found = Signature([], [])
    for argument, sizes, element, name in ports:
        shape = tuple(None if size == "?" else int(size) for size in sizes.split("x")[:-1])
        octets = re.sub(rb"\\([0-9A-F]{2})", lambda escape: bytes([int(escape[1], 16)]), name.encode())
        port = Port(octets.decode("utf-8", "surrogateescape"), _DTYPES[element], shape)
        (found.inputs if argument else found.outputs).append(port)
    return found
