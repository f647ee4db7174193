"""Matrix products."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import broadcast_onto, broadcast_shapes, check_rank, same_size, sizes_of
from .precision import like, widened
from .traits import Trait

__all__ = ["matrix_product", "product_sizes"]

_ANY_RANK_SINCE = 29  # the version of Gemm from which A need not be a matrix

add_trait(Trait.WEIGHTED_SUM, "Gemm", "MatMul")


def product_sizes(a: Sequence[Dim], b: Sequence[Dim]) -> tuple[Dim, ...]:
    """The shape of MatMul's result."""
    if not a or not b:
        raise InvalidModelError("a matrix product needs operands of rank 1 or more")
    same_size(a[-1], b[-2] if len(b) > 1 else b[0], "the inner sizes")
    return (*broadcast_shapes(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def matrix_product(a: Array, b: Array) -> Array:
    if a.ndim > 2 and b.ndim == 2:  # one call to BLAS, not one for each matrix
        rows = a.reshape(math.prod(a.shape[:-1]), a.shape[-1])
        return (rows @ b).reshape(*a.shape[:-1], b.shape[1])
    return np.asarray(a @ b)


@shape_rule("MatMul")
def matmul_shape(a: Fact, b: Fact) -> Fact:
    return tensor(a.dtype or b.dtype, product_sizes(a.dims, b.dims))


@kernel("MatMul")
def matmul(a: Array, b: Array) -> Array:
    return like(matrix_product(widened(a), widened(b)), a)


@shape_rule("Gemm", since=7)
def gemm_shape(
    a: Fact, b: Fact, c: Fact | None = None, *, transA: int = 0, transB: int = 0, version: int = 13
) -> Fact:
    inner, width = sizes_of("B", b, 2)[:: -1 if transB else 1]
    if version >= _ANY_RANK_SINCE:
        left = a.dims
    else:  # onnxruntime takes a vector for a row
        check_rank("A", a, 1, 2)
        left = (dim.fresh(), dim.fresh()) if a.shape is None else (1, *a.shape)[-2:]
    if transA:
        left = (*left[:-2], *reversed(left[-2:]))
    sizes = list(product_sizes(left, (inner, width)))
    broadcast_onto(sizes, "C", c)
    biases = () if c is None else c.shape or ()
    for axis, size in enumerate(biases, len(sizes) - len(biases)):
        if dim.equal(size, 1) is False:
            sizes[axis] = same_size(sizes[axis], size, "the sizes of C and the product")
    return tensor(a.dtype or b.dtype, sizes)


@kernel("Gemm", since=7)
def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    version: int = 13,
) -> Array:
    left, right = widened(a if version >= _ANY_RANK_SINCE else np.atleast_2d(a)), widened(b)
    result = matrix_product(
        left.swapaxes(-1, -2) if transA and left.ndim > 1 else left, right.T if transB else right
    )
    if alpha != 1:
        result = result * alpha
    if c is not None and beta != 0:
        result = result + np.broadcast_to(widened(c) if beta == 1 else widened(c) * beta, result.shape)
    return like(result, a)
