"""Conversions between element types."""

from __future__ import annotations

import re

import numpy as np

from ..values import dim, dtypes
from ..values.dim import Dim
from ..values.dtypes import BOOL, F8E8M0, STRING, DType
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array, decode, encode
from .catalog import add_trait, kernel, shape_rule
from .checks import check_choice
from .contents import Interval, elementwise, is_countable
from .integer_arithmetic import absolute, absolute_bounds, sign_bounds
from .precision import as_real, widened
from .traits import Trait

__all__ = ["convert"]

_LARGEST = {
    dtypes.F8E4M3FN: 448.0,
    dtypes.F8E4M3FNUZ: 240.0,
    dtypes.F8E5M2: 57344.0,
    dtypes.F8E5M2FNUZ: 57344.0,
}
_E8M0_BIAS, _E8M0_NAN = 127, 255
_SPECIAL_SPELLINGS = {"nan": "NaN", "inf": "INF", "-inf": "-INF"}

add_trait(Trait.ELEMENTWISE, "Cast")


def convert(x: Array, to: DType, saturate: bool = True, round_mode: str = "up") -> Array:
    """What Cast does."""
    source = dtypes.from_numpy(x.dtype)
    if source is to:
        return x
    if to is STRING:
        return _spelled(widened(x))
    if source is STRING:
        x = _parsed(x, to)
    elif not source.is_native:
        x = widened(x)
    if to is F8E8M0:
        return _powers_of_two(as_real(x), saturate, round_mode).view(to.numpy)
    if to in _LARGEST:
        x = as_real(x)
        x = np.asarray(np.clip(x, -_LARGEST[to], _LARGEST[to])) if saturate else x
    elif to.is_integer and to.bits < 8:
        if x.dtype.kind == "f":  # onnxruntime rounds here, halves away from zero
            x = np.asarray(np.trunc(x + np.copysign(np.float64(0.5), x, dtype=np.float64)))
        else:
            x = x.astype(np.int8)
    return x.astype(to.numpy)


def _spelled(x: Array) -> Array:
    if x.dtype.kind == "f":
        texts = [_SPECIAL_SPELLINGS.get(text, text) for text in map("{:.8g}".format, x.ravel().tolist())]
    else:
        texts = [str(int(number)) for number in x.ravel().tolist()]
    return np.array(texts, object).reshape(x.shape)


def _parsed(x: Array, to: DType) -> Array:
    try:
        if to.is_float:
            return np.array([float(text) for text in x.flat], np.float64).reshape(x.shape)
        # As in C, an integer ends at the first character that is not a digit.
        numbers = [int(re.sub(r"(?<=\d)\D.*", "", text)) for text in x.flat]
        return np.array(numbers, np.uint64 if to is dtypes.U64 else np.int64).reshape(x.shape)
    except (ValueError, OverflowError) as error:
        raise InvalidModelError(f"a string is not a number of type {to}: {error}") from None


def _powers_of_two(x: Array, saturate: bool, round_mode: str) -> Array:
    """The bytes of float8e8m0, which is an exponent alone."""
    fraction, exponent = np.frexp(np.abs(x))
    rounds_up = {"up": fraction > 0.5, "down": False, "nearest": fraction >= 0.75}[round_mode]
    code = exponent + (_E8M0_BIAS - 1) + rounds_up
    code = np.where(x == 0, -1, np.where(np.isinf(x), _E8M0_NAN, code))
    if saturate:
        code = np.clip(code, 0, _E8M0_NAN - 1)
    return np.where(np.isnan(x) | (code < 0) | (code > _E8M0_NAN), _E8M0_NAN, code).astype(np.uint8)


def _is_nonzero(item: Dim) -> Dim:
    verdict = dim.equal(item, 0)
    return dim.minimum(absolute(item), 1) if verdict is None else int(not verdict)


def _nonzero_bounds(bounds: Interval) -> Interval:
    return sign_bounds(absolute_bounds(bounds))


def _converted(x: Fact, to: DType | None, round_mode: str) -> Fact:
    check_choice("round_mode", round_mode, ("up", "down", "nearest"))
    if not is_countable(x.dtype):
        return tensor(to, x.shape)
    if to is BOOL:
        return elementwise(to, (x,), _is_nonzero, _nonzero_bounds)
    return elementwise(to, (x,), lambda item: item, lambda bounds: bounds)


@shape_rule("Cast", since=6)
def cast_shape(x: Fact, *, to: int, round_mode: str = "up") -> Fact:
    return _converted(x, dtypes.from_code(to), round_mode)


@kernel("Cast", since=6)
def cast(x: Array, *, to: int, saturate: int = 1, round_mode: str = "up") -> Array:
    return convert(x, dtypes.from_code(to), bool(saturate), round_mode)


@shape_rule("CastLike")
def cast_like_shape(x: Fact, target: Fact, *, round_mode: str = "up") -> Fact:
    return _converted(x, target.dtype, round_mode)


@kernel("CastLike")
def cast_like(x: Array, target: Array, *, saturate: int = 1, round_mode: str = "up") -> Array:
    return convert(x, dtypes.from_numpy(target.dtype), bool(saturate), round_mode)


def _same_width(source: DType | None, to: int) -> DType:
    target = dtypes.from_code(to)
    if STRING in (source, target) or (source is not None and source.bits != target.bits):
        raise InvalidModelError(f"the bits of {source} cannot be read as {target}")
    return target


@shape_rule("BitCast")
def bit_cast_shape(x: Fact, *, to: int) -> Fact:
    return tensor(_same_width(x.dtype, to), x.shape)


@kernel("BitCast")
def bit_cast(x: Array, *, to: int) -> Array:
    return decode(encode(x), _same_width(dtypes.from_numpy(x.dtype), to), x.size).reshape(x.shape)
