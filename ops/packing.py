"""Operators that pack small codes into words, and decode blocks of quantised weights."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..values import dim, dtypes
from ..values.dim import Dim
from ..values.dtypes import F16, U8, U32
from ..values.errors import InvalidModelError, UnsupportedError
from ..values.fact import Fact, tensor
from ..values.tensor import Array, decode, encode
from .catalog import kernel, shape_rule
from .checks import as_size, check_choice, check_rank, normalize_axis, replaced, same_size, scalar_item


class _Code(NamedTuple):
    """Each `group` digits in base `radix` make one number of `width` bits."""

    radix: int
    group: int
    width: int

    def words(self, count: Dim, word_bits: int) -> Dim:
        return dim.ceil_div(dim.ceil_div(count, self.group) * self.width, word_bits)

    @property
    def place_values(self) -> Array:
        return self.radix ** np.arange(self.group, dtype=np.int64)


def _code(bits: int | None, radix: int | None, group_size: int | None) -> _Code:
    if bits is not None and radix is None and group_size is None:
        check_choice("bits", bits, range(1, 9))
        return _Code(2**bits, 1, bits)
    if bits is not None or radix is None or group_size is None:
        raise InvalidModelError("give either bits, or both radix and group_size")
    if not (2 <= radix <= 256 and 0 < group_size < 63 and radix**group_size < 2**63):
        raise InvalidModelError(f"groups of {group_size} digits in base {radix} cannot be packed")
    return _Code(radix, group_size, (radix**group_size - 1).bit_length())


def _in_groups(rows: Array, group: int) -> Array:
    """Cuts the last axis in two, filling the last group with zeros."""
    rows = np.pad(rows, [*[(0, 0)] * (rows.ndim - 1), (0, -rows.shape[-1] % group)])
    return rows.reshape(*rows.shape[:-1], rows.shape[-1] // group, group)


def _regrouped(numbers: Array, width: int, new_width: int) -> Array:
    """Reads each row's stream of bits, least significant first, as numbers of another width."""
    bits = (numbers[..., None].astype(np.int64) >> np.arange(width) & 1).astype(np.uint8)
    stream = bits.reshape(*numbers.shape[:-1], numbers.shape[-1] * width)
    return _in_groups(stream, new_width) @ (1 << np.arange(new_width, dtype=np.int64))


@shape_rule("Pack")
def pack_shape(
    x: Fact,
    *,
    axis: int = -1,
    bits: int | None = None,
    radix: int | None = None,
    group_size: int | None = None,
    output_type: int = 2,
) -> Fact:
    check_choice("output_type", output_type, (U8.code, U32.code))
    code, word = _code(bits, radix, group_size), dtypes.from_code(output_type)
    if x.shape is None:
        return tensor(word)
    axis = normalize_axis(axis, x.rank)
    return tensor(word, replaced(x.shape, axis, code.words(x.shape[axis], word.bits)))


@kernel("Pack")
def pack(
    x: Array,
    *,
    axis: int = -1,
    bits: int | None = None,
    radix: int | None = None,
    group_size: int | None = None,
    output_type: int = 2,
) -> Array:
    code, word = _code(bits, radix, group_size), dtypes.from_code(output_type)
    numbers = _in_groups(np.moveaxis(x, axis, -1), code.group) @ code.place_values
    return np.moveaxis(_regrouped(numbers, code.width, word.bits), -1, axis).astype(word.numpy)


@shape_rule("Unpack")
def unpack_shape(
    x: Fact,
    count: Fact,
    *,
    axis: int = -1,
    bits: int | None = None,
    radix: int | None = None,
    group_size: int | None = None,
) -> Fact:
    code, axis = _code(bits, radix, group_size), normalize_axis(axis, x.rank)
    size = as_size(scalar_item(count, "count"), "count")
    if x.dtype is not None and isinstance(size, int):
        same_size(x.dims[axis], code.words(size, x.dtype.bits), "the words given and needed")
    return tensor(U8, replaced(x.dims, axis, size), (0, code.radix - 1))


@kernel("Unpack")
def unpack(
    x: Array,
    count: Array,
    *,
    axis: int = -1,
    bits: int | None = None,
    radix: int | None = None,
    group_size: int | None = None,
) -> Array:
    code, size = _code(bits, radix, group_size), count.item()
    same_size(x.shape[axis], code.words(as_size(size, "count"), x.itemsize * 8), "the words given and needed")
    numbers = _regrouped(np.moveaxis(x, axis, -1), x.itemsize * 8, code.width)
    digits = numbers[..., None] // code.place_values % code.radix
    rows = digits.reshape(*numbers.shape[:-1], numbers.shape[-1] * code.group)[..., :size]
    return np.moveaxis(rows, -1, axis).astype(np.uint8)


# By GGUF format, the elements and bytes of a block.
_BLOCKS = {
    "q4_0": (32, 18), "q4_1": (32, 20), "q5_0": (32, 22), "q5_1": (32, 24), "q8_0": (32, 34),
    "q8_1": (32, 36), "q2_k": (256, 84), "q3_k": (256, 110), "q4_k": (256, 144), "q5_k": (256, 176),
    "q6_k": (256, 210), "q8_k": (256, 292), "iq2_xxs": (256, 66), "iq2_xs": (256, 74),
    "iq3_xxs": (256, 98), "iq1_s": (256, 50), "iq4_nl": (32, 18), "iq3_s": (256, 110),
    "iq2_s": (256, 82), "iq4_xs": (256, 136), "iq1_m": (256, 56), "tq1_0": (256, 54),
    "tq2_0": (256, 66), "mxfp4": (32, 17), "nvfp4": (64, 36), "q1_0": (128, 18), "q2_0": (64, 18),
}  # fmt: skip
_IQ4_LEVELS = (-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)
_DOUBLED_FP4_LEVELS = (0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12)


def _half(blocks: Array, at: int) -> Array:
    return decode(encode(blocks[:, at : at + 2]), F16, len(blocks)).astype(np.float32)[:, None]


def _nibbles(blocks: Array) -> Array:
    """From the last 16 bytes: the low halves, then the high ones."""
    return np.hstack([blocks[:, -16:] & 15, blocks[:, -16:] >> 4]).astype(np.int8)


def _five_bits(blocks: Array) -> Array:
    return _nibbles(blocks) | np.unpackbits(blocks[:, -20:-16], 1, bitorder="little").view(np.int8) << 4


def _levels(table: Sequence[int], blocks: Array) -> Array:
    return np.array(table, np.float32)[_nibbles(blocks)]


_DECODERS: dict[str, Callable[[Array], Array]] = {
    "q4_0": lambda b: _half(b, 0) * (_nibbles(b) - 8),
    "q4_1": lambda b: _half(b, 0) * _nibbles(b) + _half(b, 2),
    "q5_0": lambda b: _half(b, 0) * (_five_bits(b) - 16),
    "q5_1": lambda b: _half(b, 0) * _five_bits(b) + _half(b, 2),
    "q8_0": lambda b: _half(b, 0) * b[:, 2:].astype(np.int8),
    "q8_1": lambda b: _half(b, 0) * b[:, 4:].astype(np.int8),
    "iq4_nl": lambda b: _half(b, 0) * _levels(_IQ4_LEVELS, b),
    "mxfp4": lambda b: np.ldexp(_levels(_DOUBLED_FP4_LEVELS, b), b[:, :1].astype(np.int32) - 128),
}


def _block_layout(format: str, shape: Sequence[int], length: Dim | None) -> tuple[str, int]:
    """The format's short name and the bytes of a block, once the sizes are found to agree."""
    family, _, name = format.partition(":")
    if family != "gguf" or name not in _BLOCKS:
        raise InvalidModelError(f"{format!r} is not a packed format")
    elements, octets = _BLOCKS[name]
    if not shape or min(shape) < 0 or shape[-1] % elements:
        raise InvalidModelError(f"the shape {list(shape)} does not end in whole blocks of {elements}")
    if length is not None:
        same_size(length, math.prod(shape) // elements * octets, "the bytes given and needed")
    return name, octets


@shape_rule("DequantizePacked")
def dequantize_packed_shape(x: Fact, *, format: str, shape: Sequence[int], output_dtype: int = 1) -> Fact:
    check_rank("the input", x, 1)
    _block_layout(format, shape, None if x.shape is None else x.size)
    return tensor(dtypes.from_code(output_dtype), shape)


@kernel("DequantizePacked")
def dequantize_packed(x: Array, *, format: str, shape: Sequence[int], output_dtype: int = 1) -> Array:
    name, octets = _block_layout(format, shape, x.size)
    to = dtypes.from_code(output_dtype).numpy
    if x.size == 0:
        return np.empty(shape, to)
    if name not in _DECODERS:
        raise UnsupportedError(f"decoding the format {format} is not supported")
    return _DECODERS[name](x.reshape(-1, octets)).reshape(shape).astype(to)
