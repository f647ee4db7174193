"""ONNX's element types, and their NumPy counterparts."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from .errors import InvalidModelError, UnsupportedError

_BY_CODE: dict[int, DType] = {}
_BY_NUMPY_NAME: dict[str, DType] = {}
_BY_NUMPY: dict[np.dtype[Any], DType] = {}


class DType:
    """An element type. There is one instance of each, so `is` compares them.

    `kind` is NumPy's letter: f(loat), i(nt), u(nsigned), b(ool), c(omplex), or O for strings.
    """

    def __init__(self, code: int, name: str, onnx_name: str, numpy_name: str, kind: str, bits: int) -> None:
        self.code, self.name, self.onnx_name, self.numpy_name = code, name, onnx_name, numpy_name
        self.kind, self.bits = kind, bits
        self.is_float = kind == "f"
        self.is_integer = kind in "iu"
        self.is_native = code <= 15  # NumPy has it; the others come from ml_dtypes
        magnitude = bits - 1 if kind == "i" else 1 if kind == "b" else bits
        # The smallest and largest value; meaningful for integers and bool alone.
        self.limits = (-(2**magnitude) if kind == "i" else 0, 2**magnitude - 1)
        _BY_CODE[code] = _BY_NUMPY_NAME[numpy_name] = self

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        if self.is_native:
            return np.dtype(self.numpy_name)
        try:
            import ml_dtypes
        except ImportError:
            raise UnsupportedError(f"computing with {self} needs the ml_dtypes package") from None
        return np.dtype(getattr(ml_dtypes, self.numpy_name))

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return from_code, (self.code,)


F32 = DType(1, "f32", "float", "float32", "f", 32)
U8 = DType(2, "ui8", "uint8", "uint8", "u", 8)
I8 = DType(3, "i8", "int8", "int8", "i", 8)
U16 = DType(4, "ui16", "uint16", "uint16", "u", 16)
I16 = DType(5, "i16", "int16", "int16", "i", 16)
I32 = DType(6, "i32", "int32", "int32", "i", 32)
I64 = DType(7, "i64", "int64", "int64", "i", 64)
STRING = DType(8, "string", "string", "object", "O", 64)
BOOL = DType(9, "i1", "bool", "bool", "b", 8)
F16 = DType(10, "f16", "float16", "float16", "f", 16)
F64 = DType(11, "f64", "double", "float64", "f", 64)
U32 = DType(12, "ui32", "uint32", "uint32", "u", 32)
U64 = DType(13, "ui64", "uint64", "uint64", "u", 64)
C64 = DType(14, "complex<f32>", "complex64", "complex64", "c", 64)
C128 = DType(15, "complex<f64>", "complex128", "complex128", "c", 128)
BF16 = DType(16, "bf16", "bfloat16", "bfloat16", "f", 16)
F8E4M3FN = DType(17, "f8E4M3FN", "float8e4m3fn", "float8_e4m3fn", "f", 8)
F8E4M3FNUZ = DType(18, "f8E4M3FNUZ", "float8e4m3fnuz", "float8_e4m3fnuz", "f", 8)
F8E5M2 = DType(19, "f8E5M2", "float8e5m2", "float8_e5m2", "f", 8)
F8E5M2FNUZ = DType(20, "f8E5M2FNUZ", "float8e5m2fnuz", "float8_e5m2fnuz", "f", 8)
U4 = DType(21, "ui4", "uint4", "uint4", "u", 4)
I4 = DType(22, "i4", "int4", "int4", "i", 4)
F4E2M1 = DType(23, "f4E2M1FN", "float4e2m1", "float4_e2m1fn", "f", 4)
F8E8M0 = DType(24, "f8E8M0FNU", "float8e8m0", "float8_e8m0fnu", "f", 8)
U2 = DType(25, "ui2", "uint2", "uint2", "u", 2)
I2 = DType(26, "i2", "int2", "int2", "i", 2)
F6E2M3 = DType(27, "f6E2M3FN", "float6e2m3", "float6_e2m3fn", "f", 6)
F6E3M2 = DType(28, "f6E3M2FN", "float6e3m2", "float6_e3m2fn", "f", 6)

ALL = tuple(_BY_CODE.values())
FLOATS = frozenset(dtype for dtype in ALL if dtype.is_float)


def from_code(code: int) -> DType:
    """The type with this `TensorProto.DataType` number."""
    if code not in _BY_CODE:
        raise InvalidModelError(f"{code} is not an ONNX element type")
    return _BY_CODE[code]


def from_numpy(dtype: np.dtype[Any]) -> DType:
    """The type of an array of either byte order."""
    found = _BY_NUMPY.get(dtype)
    if found is None:
        if dtype.kind in "UST":
            return STRING
        if dtype.name not in _BY_NUMPY_NAME:
            raise UnsupportedError(f"ONNX has no element type for NumPy's {dtype}")
        found = _BY_NUMPY[dtype] = _BY_NUMPY_NAME[dtype.name]
    return found
