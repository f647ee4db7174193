"""Constant tensors. This is the only code that knows bytes: files are little-endian, arrays native."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import dtypes
from .dtypes import STRING, DType
from .errors import FormatError

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
Bytes: TypeAlias = bytes | memoryview

_HASHED_ELEMENTS = 16
_COMPARED_BYTES = 1 << 16
_NOT_ASKED = ...


def native(array: Any) -> Array:
    """`array` in the host's byte order, with strings as `str` objects."""
    array = np.asarray(array)
    if array.dtype.kind in "UST":
        return (np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array).astype(object)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def byte_size(dtype: DType, count: int) -> int:
    """The bytes that `count` elements take in a file."""
    return (count * dtype.bits + 7) // 8


def _is_as_in_files(dtype: DType) -> bool:
    """Whether an array's memory holds the very bytes of a file."""
    return dtype.is_native and dtype.kind in "fiu" and sys.byteorder == "little"


def _swap_if_big_endian(octets: Array, dtype: DType) -> Array:
    word = dtype.bits // (16 if dtype.kind == "c" else 8)
    if sys.byteorder == "little" or word <= 1:
        return octets
    return octets.view(f"u{word}").byteswap().view(np.uint8)


def decode(raw: Bytes, dtype: DType, count: int) -> Array:
    """The first `count` elements of little-endian, densely packed bytes, as a flat array."""
    if _is_as_in_files(dtype):
        array = np.frombuffer(raw, dtype.numpy, count)
    else:
        octets = np.frombuffer(raw, np.uint8, byte_size(dtype, count))
        if dtype.kind == "b":
            return octets != 0
        if dtype.bits < 8:
            bits = np.unpackbits(octets, count=count * dtype.bits, bitorder="little")
            octets = np.packbits(bits.reshape(count, dtype.bits), axis=1, bitorder="little").reshape(count)
        array = _swap_if_big_endian(octets, dtype).view(dtype.numpy)
    return array if array.flags.aligned else array.copy()


def encode(array: Array) -> memoryview:
    """The inverse of `decode`. It shares the array's memory where it can."""
    dtype = dtypes.from_numpy(array.dtype)
    octets = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if dtype.bits < 8:
        bits = np.unpackbits(octets[:, None], axis=1, count=dtype.bits, bitorder="little")
        octets = np.packbits(bits.reshape(-1), bitorder="little")
    return _swap_if_big_endian(octets, dtype).data


class Tensor:
    """An immutable tensor held as an array, a splat, or bytes of a file. Equality is by bits."""

    __slots__ = ("_array", "_common", "_hash", "_ints", "_raw", "dtype", "shape", "size")

    def __init__(self, dtype: DType, shape: tuple[int, ...], array: Array | None, raw: Bytes | None) -> None:
        self.dtype, self.shape, self.size = dtype, shape, math.prod(shape)
        self._array, self._raw = array, raw
        self._hash: int | None = None
        self._ints: tuple[int, ...] | None = None
        self._common: Any = _NOT_ASKED

    @staticmethod
    def of(values: Any, dtype: DType | None = None) -> Tensor:
        """Wraps an array without copying, so the caller must not change it later."""
        array = native(values if dtype is None else np.asarray(values, dtype.numpy)).view()
        array.setflags(write=False)
        return Tensor(dtype or dtypes.from_numpy(array.dtype), array.shape, array, None)

    @staticmethod
    def splat(element: Any, shape: Sequence[int]) -> Tensor:
        """One element, given as an array of size 1, repeated without taking memory."""
        return Tensor.of(np.broadcast_to(native(element).reshape(()), tuple(shape)))

    @staticmethod
    def from_bytes(raw: Bytes, dtype: DType, shape: Sequence[int]) -> Tensor:
        """Wraps little-endian bytes, such as a slice of a mapped file, without reading them."""
        if dtype is STRING:
            raise FormatError("a tensor of strings cannot be stored as raw bytes")
        if shape and min(shape) < 0:
            raise FormatError(f"a tensor's shape {list(shape)} has a negative size")
        needed = byte_size(dtype, math.prod(shape))
        if len(raw) != needed:
            raise FormatError(f"{dtype}{list(shape)} takes {needed} bytes, but {len(raw)} are stored")
        return Tensor(dtype, tuple(shape), None, raw)

    @property
    def array(self) -> Array:
        """The elements, read-only."""
        if self._array is None:
            assert self._raw is not None
            array = decode(self._raw, self.dtype, self.size).reshape(self.shape)
            array.setflags(write=False)
            if array.base is None or self.size > _COMPARED_BYTES:
                return array  # a large one may be a copy, which must not stay in memory
            self._array = array
        return self._array

    @property
    def raw(self) -> Bytes:
        """The little-endian bytes. A splat is expanded; strings have none."""
        return self._raw if self._raw is not None else encode(self.array)

    def to_bytes(self) -> bytes:
        """`raw`, as protobuf takes it."""
        if self._raw is None and _is_as_in_files(self.dtype):
            return self.array.tobytes()
        return bytes(self.raw)

    @property
    def ints(self) -> tuple[int, ...]:
        """The flat elements of a small integer or bool tensor. Each visit of a constant asks, so they are kept."""
        if self._ints is None:
            array = self.array.astype(np.int64) if self.dtype.kind == "b" else self.array
            self._ints = tuple(array.ravel().tolist())
        return self._ints

    @property
    def nbytes(self) -> int:
        """The bytes that it takes in an .onnx file."""
        if self.dtype is STRING:
            if self.is_splat:
                return self.size * (len(self.array.flat[0]) + 2)
            return sum(len(text) + 2 for text in self.array.flat)
        return byte_size(self.dtype, self.size)

    @property
    def is_splat(self) -> bool:
        """Whether it is stored as one element. `uniform` also finds those that could be."""
        array = self._array
        if array is None or self.size <= 1:
            return self.size == 1
        strides = array.strides
        return 0 in strides and not any(step and size > 1 for step, size in zip(strides, array.shape))

    def uniform(self) -> Tensor | None:
        """The scalar that every element equals bit for bit, if there is one."""
        if self.size == 0:
            return None
        if self.dtype.kind in "fiu" and (width := self.dtype.bits // 8):
            sample = self._sample()
            if sample[width:] != sample[:-width]:
                return None
        head = self._head(_HASHED_ELEMENTS)
        first = head[:1].reshape(())
        if self.is_splat or (_all_are(head, first) and _all_are(self.array, first)):
            return Tensor.of(first)
        return None

    @property
    def common_number(self) -> Any:
        """`uniform` as a Python value. Many rules ask, so it is kept."""
        if self._common is _NOT_ASKED:
            element = self if self.size == 1 else self.uniform()
            self._common = None if element is None else element.array.item()
        return self._common

    def reshaped(self, shape: Sequence[int]) -> Tensor:
        """The same elements in another shape, still unread if they were."""
        if self._raw is not None:
            return Tensor.from_bytes(self._raw, self.dtype, shape)
        return Tensor.of(self.array.reshape(tuple(shape)))

    def digest(self) -> str:
        """A hash of the type, the shape and every bit, equal on all hosts."""
        import hashlib

        hasher = hashlib.sha256(f"{self.dtype}{list(self.shape)}".encode())
        hasher.update(ascii(self.array.tolist()).encode() if self.dtype is STRING else self.raw)
        return hasher.hexdigest()

    def _head(self, count: int) -> Array:
        if self._raw is not None:
            return decode(self._raw, self.dtype, min(count, self.size))
        array = self.array
        return array.ravel()[:count] if array.flags.c_contiguous else array.flat[:count]

    def _sample(self) -> bytes:
        """The start of `raw`. A few elements tell weights apart without reading them."""
        if self._raw is not None:
            return bytes(self._raw[: _HASHED_ELEMENTS * self.dtype.bits // 8])
        head = self._head(_HASHED_ELEMENTS)
        return head.tobytes() if _is_as_in_files(self.dtype) else bytes(encode(head))

    def __hash__(self) -> int:
        if self._hash is None:
            sample = tuple(self._head(_HASHED_ELEMENTS)) if self.dtype is STRING else self._sample()
            self._hash = hash((self.dtype.code, self.shape, sample))
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Tensor) or self.dtype is not other.dtype or self.shape != other.shape:
            return False
        if hash(self) != hash(other):
            return False
        if self.dtype is STRING:
            return bool(np.array_equal(self.array, other.array))
        if self.size <= _HASHED_ELEMENTS:
            return self._sample() == other._sample()
        if self.is_splat or other.is_splat:
            return self.uniform() == other.uniform()
        ours, theirs = self.raw, other.raw
        if len(ours) <= _COMPARED_BYTES:
            return bytes(ours) == bytes(theirs)
        chunks = (slice(start, start + _COMPARED_BYTES) for start in range(0, len(ours), _COMPARED_BYTES))
        return all(bytes(ours[chunk]) == bytes(theirs[chunk]) for chunk in chunks)

    def __deepcopy__(self, memo: object) -> Tensor:
        return self

    def __repr__(self) -> str:
        return f"Tensor({self.dtype}{list(self.shape)})"


class LentTensor(Tensor):
    """A tensor whose bytes stay in `lender.raw_data`, of which each look is a copy, until they are needed."""

    __slots__ = ("_fetched", "_start", "lender")

    def __init__(self, seen: Tensor, lender: Any) -> None:
        super().__init__(seen.dtype, seen.shape, None, None)
        self.lender, self._start = lender, seen._sample()

    @property
    def _raw(self) -> Bytes:
        if self._fetched is None:
            self._fetched = self.lender.raw_data
        return self._fetched

    @_raw.setter
    def _raw(self, raw: Any) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        self._fetched = raw

    def _sample(self) -> bytes:
        return self._start


def _all_are(array: Array, element: Array) -> bool:
    if array.dtype.hasobject:
        return bool((array == element).all())
    bits = f"u{array.itemsize}" if array.itemsize <= 8 else f"V{array.itemsize}"
    return bool((array.view(bits) == element.view(bits)).all())
