"""Products of matrices."""

from __future__ import annotations

from functools import reduce

from ....values.dtypes import F32
from ..emitter import Array, broadcast_shape
from ..kernels import Illegal
from ..node import Laid, Node, lowers
from ..shaping import flattened, product, sliced, squeezed, unsqueezed, weights_of

_EXACT = 2**24  # float32 holds every integer up to this
_MAX_PARTS = 64


def dense(x: Array, weights: Array, bias: Array | None = None) -> Array:
    """`weights` have a row for each result."""
    shape = (*x.shape[:-1], weights.shape[0])
    return x.emitter.emit("FULLY_CONNECTED", [x, weights, bias], x.dtype, shape, KeepNumDims=x.rank != 2)


def _product(a: Laid, b: Laid) -> Array:
    if b.array.rank == 2 and weights_of(b.array):
        return dense(a.in_order(), b.in_order((1, 0)))
    factors, options = [], {}
    for x, option in ((a, "AdjX"), (b, "AdjY")):
        rank = x.array.rank
        options[option] = x.order[-1] == rank - 2
        factors.append(x.in_order([*range(rank - 2), rank - 1, rank - 2] if options[option] else None))
    rows, columns = a.array.shape[a.place(-2)], b.array.shape[b.place(-1)]
    shape = (*broadcast_shape(*(x.shape[:-2] for x in factors)), rows, columns)
    return a.array.emitter.emit("BATCH_MATMUL", factors, a.array.dtype, shape, **options)


def _integer_product(node: Node, a: Array, b: Array) -> Array:
    """In float32, in parts so short that every sum is exact."""
    largest = [max(map(abs, node.fact(index).value_range)) for index in (0, 1)]
    length, part = b.shape[-2], int(_EXACT // max(largest[0] * largest[1], 1))
    if not length or length > part * _MAX_PARTS:
        raise Illegal(
            "LiteRT multiplies matrices of integers only with scales, and these may be too large for floats"
        )
    windows = [slice(start, start + part) for start in range(0, length, part)]
    pairs = ((sliced(a, {a.rank - 1: window}), sliced(b, {b.rank - 2: window})) for window in windows)
    return reduce(
        lambda x, y: x + y, (_product(*(Laid.plain(x.to(F32)) for x in pair)).to(a.dtype) for pair in pairs)
    )


@lowers("MatMul")
def matmul(node: Node) -> Array:
    a, b, dropped = node.laid(0), node.laid(1), []
    if a.array.rank == 1:
        a, dropped = Laid.plain(unsqueezed(a.array, 0)), [-2]
    if b.array.rank == 1:
        b, dropped = Laid.plain(unsqueezed(b.array, 1)), [*dropped, -1]
    y = _integer_product(node, a.in_order(), b.in_order()) if a.array.dtype.is_integer else _product(a, b)
    return squeezed(y, *dropped)


@lowers("Gemm")
def gemm(node: Node) -> Array:
    bias = node.optional(2)
    if node.attr("alpha") != 1 or (bias and node.attr("beta") != 1):
        raise Illegal("LiteRT's FULLY_CONNECTED has no alpha or beta")
    x = node.input(0, (1, 0) if node.attr("transA") else None)
    weights = node.input(1, None if node.attr("transB") else (1, 0))
    if weights_of(weights) is None:
        y = _product(Laid.plain(x), Laid(weights, (1, 0)))
    elif (
        bias and bias.rank and weights_of(bias) and product(bias.shape) == bias.shape[-1] == weights.shape[0]
    ):
        return dense(x, weights, flattened(bias))
    else:
        y = dense(x, weights)
    return y + bias if bias else y
