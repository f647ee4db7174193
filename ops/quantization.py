"""Linear quantisation, and matrix products of quantised operands."""

from __future__ import annotations

import numpy as np

from ..values import dim, dtypes
from ..values.dtypes import F32, I32, U8, DType
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .casts import convert
from .catalog import kernel, shape_rule
from .checks import check_rank, check_single, normalize_axis, replaced, same_shape, same_size
from .matmul import matrix_product, product_sizes
from .precision import widened

__all__ = ["EXACT_IN_FLOAT32", "saturated"]

EXACT_IN_FLOAT32 = 2**24 // 255**2  # terms in a sum of products of 8-bit differences


def saturated(x: Array, zero_point: Array | None, to: DType) -> Array:
    """`x` rounded to even, moved by the zero point and clamped to an integer type. NaN gives the least."""
    x = np.rint(x) if zero_point is None else np.rint(x) + widened(zero_point).astype(x.dtype)
    return convert(np.asarray(np.fmin(np.fmax(x, to.limits[0]), to.limits[1])), to)


def _may_be_single(x: Fact) -> bool:
    return x.shape is None or (x.rank <= 1 and dim.equal(x.size, 1) is not False)


def _check_granularity(x: Fact, scale: Fact, zero_point: Fact | None, axis: int, block_size: int) -> None:
    if block_size < 0:
        raise InvalidModelError(f"block_size must not be negative, but is {block_size}")
    known = [part for part in (scale, zero_point) if part is not None and part.shape is not None]
    if all(map(_may_be_single, known)):
        return
    sizes = same_shape(known[0].dims, known[-1].dims, "the scale and the zero point")
    if not block_size:
        check_rank("the scale", known[0], 1)
    if x.shape is None:
        return
    axis = normalize_axis(axis, x.rank)
    if block_size:
        same_shape(
            replaced(x.shape, axis, dim.ceil_div(x.shape[axis], block_size)),
            sizes,
            "the blocks and the scale",
        )
    else:
        same_size(x.shape[axis], sizes[0], "the sizes of the axis and the scale")


def _aligned(parameter: Array, x: Array, axis: int, block_size: int) -> Array:
    """A scale or a zero point, ready to broadcast to `x`."""
    if parameter.size == 1:
        return parameter.reshape(())
    if block_size:
        return parameter.take(np.arange(x.shape[axis]) // block_size, axis)
    return parameter.reshape(parameter.size, *[1] * (x.ndim - 1 - normalize_axis(axis, x.ndim)))


@shape_rule("QuantizeLinear")
def quantize_shape(
    x: Fact,
    scale: Fact,
    zero_point: Fact | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Fact:
    _check_granularity(x, scale, zero_point, axis, block_size)
    if not output_dtype:
        return tensor(U8 if zero_point is None else zero_point.dtype, x.shape)
    to = dtypes.from_code(output_dtype)
    if zero_point is not None and zero_point.dtype not in (None, to):
        raise InvalidModelError(f"output_dtype is {to}, but the zero point is {zero_point.dtype}")
    return tensor(to, x.shape)


@kernel("QuantizeLinear")
def quantize(
    x: Array,
    scale: Array,
    zero_point: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Array:
    to = (
        dtypes.from_code(output_dtype or U8.code)
        if zero_point is None
        else dtypes.from_numpy(zero_point.dtype)
    )
    working = dtypes.from_code(precision) if precision else F32
    ratio = widened(np.asarray(convert(x, working) / convert(_aligned(scale, x, axis, block_size), working)))
    offset = None if zero_point is None else _aligned(zero_point, x, axis, block_size)
    if to.is_integer:
        return saturated(ratio, offset, to)
    return convert(np.asarray(ratio if offset is None else ratio + widened(offset)), to, bool(saturate))


@shape_rule("DequantizeLinear")
def dequantize_shape(
    x: Fact,
    scale: Fact,
    zero_point: Fact | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Fact:
    _check_granularity(x, scale, zero_point, axis, block_size)
    if x.dtype is I32 and zero_point is not None and any(zero_point.ints or ()):
        raise InvalidModelError("the zero point of an i32 tensor must be 0")
    return tensor(dtypes.from_code(output_dtype) if output_dtype else scale.dtype, x.shape)


@kernel("DequantizeLinear")
def dequantize(
    x: Array,
    scale: Array,
    zero_point: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Array:
    values = convert(x, F32)
    if zero_point is not None:
        values = values - convert(_aligned(zero_point, x, axis, block_size), F32)
    result = np.asarray(values * convert(_aligned(scale, x, axis, block_size), F32))
    return result.astype(dtypes.from_code(output_dtype).numpy if output_dtype else scale.dtype, copy=False)


@shape_rule("DynamicQuantizeLinear")
def dynamic_quantize_shape(x: Fact) -> tuple[Fact, Fact, Fact]:
    return tensor(U8, x.shape), tensor(F32, ()), tensor(U8, ())


@kernel("DynamicQuantizeLinear")
def dynamic_quantize(x: Array) -> tuple[Array, Array, Array]:
    lo, hi = x.min(initial=0), x.max(initial=0)
    scale = np.asarray((hi - lo) / np.float32(255) if hi != lo else 1, np.float32)
    zero_point = saturated(np.asarray(-lo / scale), None, U8)
    return saturated(np.asarray(x / scale), zero_point, U8), scale, zero_point


def _check_per_line(name: str, parameter: Fact | None, matrix: Fact, summed_axis: int) -> None:
    """A parameter is one for all, or one for each row of A or column of B."""
    if parameter is None or _may_be_single(parameter) or matrix.shape is None:
        return
    if matrix.rank < 2:
        return check_single(name, parameter)
    if parameter.rank == 1:
        wanted = (matrix.shape[-3 - summed_axis],)
    else:
        wanted = replaced(matrix.shape, matrix.rank + summed_axis, 1)
    same_shape(parameter.dims, wanted, f"{name} and the lines of its matrix")


def _per_row(parameter: Array) -> Array:
    return (
        parameter.reshape(())
        if parameter.size == 1
        else parameter[:, None]
        if parameter.ndim == 1
        else parameter
    )


def _centered_product(a: Array, b: Array, a_zero: Array | None, b_zero: Array | None) -> Array:
    """Exact, in floats, because BLAS has no integer product."""
    exact = np.float32 if a.shape[-1] <= EXACT_IN_FLOAT32 else np.float64
    left, right = a.astype(exact), b.astype(exact)
    if a_zero is not None:
        left -= _per_row(a_zero).astype(exact)
    if b_zero is not None:
        right -= b_zero.astype(exact)
    return matrix_product(left, right)


@shape_rule("MatMulInteger")
def matmul_integer_shape(a: Fact, b: Fact, a_zero: Fact | None = None, b_zero: Fact | None = None) -> Fact:
    _check_per_line("a_zero_point", a_zero, a, -1)
    _check_per_line("b_zero_point", b_zero, b, -2)
    return tensor(I32, product_sizes(a.dims, b.dims))


@kernel("MatMulInteger")
def matmul_integer(a: Array, b: Array, a_zero: Array | None = None, b_zero: Array | None = None) -> Array:
    return _centered_product(a, b, a_zero, b_zero).astype(np.int64).astype(np.int32)


@shape_rule("QLinearMatMul")
def qlinear_matmul_shape(
    a: Fact, a_scale: Fact, a_zero: Fact, b: Fact, b_scale: Fact, b_zero: Fact, y_scale: Fact, y_zero: Fact
) -> Fact:
    return tensor(y_zero.dtype, matmul_integer_shape(a, b, a_zero, b_zero).shape)


@kernel("QLinearMatMul")
def qlinear_matmul(
    a: Array,
    a_scale: Array,
    a_zero: Array,
    b: Array,
    b_scale: Array,
    b_zero: Array,
    y_scale: Array,
    y_zero: Array,
) -> Array:
    columns = b_scale.reshape(()) if b_scale.size == 1 else b_scale
    factor = widened(_per_row(a_scale)) * widened(columns) / widened(_per_row(y_scale))
    scaled = np.asarray(_centered_product(a, b, a_zero, b_zero).astype(np.float32) * factor)
    to = dtypes.from_numpy(y_zero.dtype)
    if to.is_integer:
        return saturated(scaled, _per_row(y_zero), to)
    return convert(np.asarray(scaled + widened(_per_row(y_zero))), to)
