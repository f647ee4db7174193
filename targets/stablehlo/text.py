"""StableHLO operations as plain records, and their text in MLIR's generic form."""

from __future__ import annotations

import math
from binascii import hexlify
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ...formats.io.mapped import release
from ...values.dim import Dim
from ...values.dtypes import BOOL, DType
from ...values.tensor import Tensor

Attribute: TypeAlias = "bool | int | str | Sequence[int] | Tensor"
"""A str is MLIR text already."""

NAME = "onnx.name"
"""The attribute that names an input or an output."""

_CHUNK_BYTES = 1 << 20
_MAX_LISTED = 8  # a constant with more elements is written as bytes


class Register(NamedTuple):
    """An SSA value."""

    number: int
    type: str


class Region(NamedTuple):
    arguments: list[Register]
    operations: list[Operation]


class Operation(NamedTuple):
    name: str
    operands: Sequence[Register]
    results: Sequence[Register]
    attributes: Mapping[str, Attribute]
    regions: Sequence[Region]


class Function(NamedTuple):
    """`body` ends with its return."""

    body: Region
    inputs: Sequence[str]
    outputs: Sequence[str]


def tensor_type(dtype: DType, shape: Sequence[Dim]) -> str:
    return f"tensor<{''.join(f'{size}x' if isinstance(size, int) else '?x' for size in shape)}{dtype.name}>"


def quoted(text: str) -> str:
    """A string literal. All but plain ASCII is escaped, so that a name from a model stays text."""
    octets = text.encode("utf-8", "surrogateescape")
    return '"' + "".join(chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:02X}" for c in octets) + '"'


def module_text(function: Function) -> Iterator[bytes]:
    """In pieces, so that no weight is ever held as text."""
    arguments, results = function.body.arguments, function.body.operations[-1].operands
    inputs = (f"%{r.number}: {r.type} {{{NAME} = {quoted(n)}}}" for r, n in zip(arguments, function.inputs))
    outputs = (f"{r.type} {{{NAME} = {quoted(n)}}}" for r, n in zip(results, function.outputs))
    # TensorFlow specialises a module to the sizes of its inputs only if it has this attribute.
    is_dynamic = any("?" in argument.type for argument in arguments)
    yield b"module attributes {jax.uses_shape_polymorphism = true} {\n" if is_dynamic else b"module {\n"
    yield f"  func.func public @main({', '.join(inputs)}) -> ({', '.join(outputs)}) {{\n".encode()
    yield from _lines(_needed(function.body.operations, set()), "    ")
    yield b"  }\n}\n"


def _needed(operations: Sequence[Operation], live: set[Register]) -> list[Operation]:
    """Without dead code, such as the constants that only gave sizes."""
    kept = []
    for op in reversed(operations):
        if not op.results or not live.isdisjoint(op.results):
            live.update(op.operands)
            regions = [Region(region.arguments, _needed(region.operations, live)) for region in op.regions]
            kept.append(op._replace(regions=regions) if regions else op)
    return kept[::-1]


def _lines(operations: Sequence[Operation], indent: str) -> Iterator[bytes]:
    for op in operations:
        results = f"{_names(op.results)} = " if op.results else ""
        yield f'{indent}{results}"{op.name}"({_names(op.operands)})'.encode()
        for index, region in enumerate(op.regions):
            arguments = ", ".join(f"%{argument.number}: {argument.type}" for argument in region.arguments)
            yield f"{', {' if index else ' ({'}\n{indent}^bb0({arguments}):\n".encode()
            yield from _lines(region.operations, indent + "  ")
            yield f"{indent}}}{')' * (index == len(op.regions) - 1)}".encode()
        for index, (name, value) in enumerate(op.attributes.items()):
            yield f"{', ' if index else ' {'}{name} = ".encode()
            yield from _dense(value) if isinstance(value, Tensor) else (_attribute(value).encode(),)
        yield f"{'}' * bool(op.attributes)} : ({_types(op.operands)}) -> ({_types(op.results)})\n".encode()


def _names(registers: Sequence[Register]) -> str:
    return ", ".join(f"%{register.number}" for register in registers)


def _types(registers: Sequence[Register]) -> str:
    return ", ".join(register.type for register in registers)


def _attribute(value: bool | int | str | Sequence[int]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value} : i64"
    if isinstance(value, str):
        return value
    return f"array<i64: {', '.join(map(str, value))}>" if len(value) else "array<i64>"


def _dense(value: Tensor) -> Iterator[bytes]:
    yield b"dense<"
    if value.is_splat:
        yield _element(Tensor.of(value.array.flat[:1])).encode()
    elif value.dtype is BOOL:  # versions of MLIR disagree on the bytes of booleans
        yield str(value.array.tolist()).lower().encode() if value.size else b""
    elif 0 < value.size <= _MAX_LISTED and value.dtype.is_integer and value.dtype.is_native:
        yield str(value.array.tolist()).encode()
    elif value.size:
        # MLIR gives a whole byte to each element of fewer bits.
        raw = value.raw if value.dtype.bits >= 8 else np.ascontiguousarray(value.array).tobytes()
        yield b'"0x'
        for start in range(0, len(raw), _CHUNK_BYTES):
            yield hexlify(raw[start : start + _CHUNK_BYTES])
        release(memoryview(raw))
        yield b'"'
    yield f"> : {tensor_type(value.dtype, value.shape)}".encode()


def _element(value: Tensor) -> str:
    number = value.array.item()
    if not value.dtype.is_float:
        return str(number).lower()
    if math.isfinite(number):
        return np.format_float_scientific(float(number), trim="0")
    return f"0x{int.from_bytes(value.raw, 'little'):X}"
