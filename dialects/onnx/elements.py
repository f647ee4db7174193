"""How the elements of a tensor are spelt in text, bit for bit.

A float that decimals cannot give exactly, or that NumPy lacks, is written as its bits in hexadecimal.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from ...values import dtypes
from ...values.dtypes import DType
from ...values.errors import FormatError
from ...values.tensor import Array, Bytes, Tensor, decode, encode
from .strings import quote, unquote

_UNSIGNED = {8: dtypes.U8, 16: dtypes.U16, 32: dtypes.U32, 64: dtypes.U64}
_PARTS = {dtypes.C64: dtypes.F32, dtypes.C128: dtypes.F64}
_HEXADECIMAL = re.compile(r"0x[0-9A-Fa-f]{1,16}")
_INTEGER = re.compile(r"-?(?:0x[0-9A-Fa-f]{1,16}|[0-9]{1,20})")
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?")


def unpacked(tensor: Tensor) -> Bytes:
    """Its little-endian bytes, with a byte for each element that takes less, as MLIR has them."""
    bits = tensor.dtype.bits
    if bits >= 8:
        return tensor.raw
    flags = np.unpackbits(np.frombuffer(tensor.raw, np.uint8), count=tensor.size * bits, bitorder="little")
    return np.packbits(flags.reshape(-1, bits), axis=1, bitorder="little").tobytes()


def from_unpacked(raw: Bytes, dtype: DType, shape: Sequence[int]) -> Tensor:
    """The inverse of `unpacked`."""
    if dtype.bits < 8:
        flags = np.unpackbits(
            np.frombuffer(raw, np.uint8)[:, None], axis=1, count=dtype.bits, bitorder="little"
        )
        raw = np.packbits(flags.reshape(-1), bitorder="little").tobytes()
    elif dtype is dtypes.BOOL:
        raw = (np.frombuffer(raw, np.uint8) != 0).tobytes()
    return Tensor.from_bytes(raw, dtype, shape)


def is_exact_in_bytes(dtype: DType) -> bool:
    """Whether it holds floats that xDSL stores as we do. Another dialect's such literals go through our spelling."""
    return dtype.bits >= 8 and (dtype.is_float or dtype in _PARTS)


def _words(tensor: Tensor) -> Array:
    return decode(unpacked(tensor), _UNSIGNED[max(tensor.dtype.bits, 8)], tensor.size)


def spell_elements(tensor: Tensor) -> list[str]:
    dtype = tensor.dtype
    if dtype is dtypes.STRING:
        return [quote(text) for text in tensor.array.reshape(-1)]
    if dtype in _PARTS:
        parts = spell_elements(Tensor.from_bytes(tensor.raw, _PARTS[dtype], [2 * tensor.size]))
        return [f"({real},{imaginary})" for real, imaginary in zip(parts[::2], parts[1::2])]
    words: list[int] = _words(tensor).tolist()
    if dtype is dtypes.BOOL:
        return ["true" if word else "false" for word in words]
    if dtype.is_integer:
        return [str(word if word <= dtype.limits[1] else word - 2**dtype.bits) for word in words]
    digits = (dtype.bits + 3) // 4
    decimals = map(_decimal, tensor.array.reshape(-1)) if dtype.is_native else [None] * len(words)
    return [decimal or f"0x{word:0{digits}X}" for word, decimal in zip(words, decimals)]


def _decimal(number: np.floating) -> str | None:
    if not math.isfinite(number):
        return None
    # A reader rounds to a double first, so the shortest digits are not always enough.
    shortest = float(np.format_float_scientific(number, unique=True))
    with np.errstate(all="ignore"):
        text = repr(shortest if type(number)(shortest) == number else float(number))
    return text if "." in text else text.replace("e", ".0e")


def read_elements(words: Sequence[str], dtype: DType, shape: Sequence[int]) -> Tensor:
    """A complex number is two words."""
    if dtype is dtypes.STRING:
        for word in words:
            if not word.startswith('"'):
                raise _misfit(word, dtype)
        return Tensor.of(np.array([unquote(word) for word in words], object).reshape(shape))
    if dtype in _PARTS:
        return Tensor.from_bytes(read_elements(words, _PARTS[dtype], [len(words)]).raw, dtype, shape)
    unsigned = _UNSIGNED[max(dtype.bits, 8)].numpy
    if dtype.is_float:
        bits = _float_bits(words, dtype, unsigned)
    else:
        bits = np.array([_integer(word, dtype) for word in words], unsigned)
    return from_unpacked(encode(bits), dtype, shape)


def _float_bits(words: Sequence[str], dtype: DType, unsigned: np.dtype) -> Array:
    bits = np.zeros(len(words), unsigned)
    places: list[int] = []
    for place, word in enumerate(words):
        if _DECIMAL.fullmatch(word):
            places.append(place)
        elif _HEXADECIMAL.fullmatch(word) and int(word, 16) < 2**dtype.bits:
            bits[place] = int(word, 16)
        else:
            raise _misfit(word, dtype)
    if places:
        with np.errstate(all="ignore"):
            bits[places] = (
                np.array([float(words[place]) for place in places]).astype(dtype.numpy).view(unsigned)
            )
    return bits


def _integer(word: str, dtype: DType) -> int:
    if dtype is dtypes.BOOL and word in ("true", "false"):
        return word == "true"
    bits = 1 if dtype is dtypes.BOOL else dtype.bits
    if _INTEGER.fullmatch(word):
        number = int(word, 16 if "x" in word else 10)
        # MLIR's integers have no sign of their own, so 255 is an i8 as well as -1 is.
        if (0 if dtype.kind == "u" else -(2 ** (bits - 1))) <= number < 2**bits:
            return number % 2**bits
    raise _misfit(word, dtype)


def _misfit(word: str, dtype: DType) -> FormatError:
    return FormatError(f"{word[:40]} is not a value of type {dtype}")
