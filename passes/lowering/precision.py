"""Moves 16-bit floats to float32 for the length of a decomposition, and back."""

from __future__ import annotations

from ...values.dtypes import BF16, F16, F32, DType
from ...values.errors import InvalidModelError
from ..framework.graph import Graph, Value


def widened(x: Value, graph: Graph) -> Value:
    """In 16 bits, a square or a sum overflows long before its root or its logarithm does."""
    return cast(x, F32, graph) if graph.fact(x).dtype in (F16, BF16) else x


def like(result: Value, x: Value, graph: Graph) -> Value:
    """`result` in the element type of `x`."""
    return cast(result, graph.fact(x).dtype, graph)


def cast(x: Value, dtype: DType | None, graph: Graph) -> Value:
    if dtype is None:
        raise InvalidModelError("the element type is unknown")
    return x if graph.fact(x).dtype is dtype else graph.emit("Cast", x, to=dtype)
