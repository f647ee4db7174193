"""Operators that read a tensor's sizes, and Identity."""

from __future__ import annotations

import numpy as np

from ..values import dim, dtypes
from ..values.dim import MAX_SIZE
from ..values.dtypes import I64
from ..values.fact import Fact, fits, from_items, tensor
from ..values.tensor import Array
from .catalog import add_trait, declare, kernel, shape_rule
from .checks import normalize_axis
from .schemas import AttributeSpec, Port, Schema
from .traits import Trait

declare(
    Schema(
        "",
        "Dim",
        1,
        (Port("data", "T"),),
        (Port("dim", "tensor(int64)"),),
        {"axis": AttributeSpec("int", default=0)},
        {"T": frozenset(f"tensor({dtype.onnx_name})" for dtype in dtypes.ALL)},
    )
)

add_trait(Trait.MOVES_DATA, "Identity")


@shape_rule("Identity")
def identity_shape(x: Fact) -> Fact:
    return x


@kernel("Identity")
def identity(x: Array) -> Array:
    return x


@shape_rule("Shape")
def shape_shape(x: Fact, *, start: int = 0, end: int | None = None) -> Fact:
    if x.shape is None:
        return tensor(I64, (dim.fresh(),), (0, MAX_SIZE))
    sizes = x.shape[start:end]
    return from_items(I64, (len(sizes),), sizes)


@kernel("Shape")
def shape_of(x: Array, *, start: int = 0, end: int | None = None) -> Array:
    return np.array(x.shape[start:end], np.int64)


@shape_rule("Size")
def size_shape(x: Fact) -> Fact:
    is_known = x.shape is not None and fits(x.size, I64)
    return from_items(I64, (), (x.size if is_known else dim.fresh(0, I64.limits[1]),))


@kernel("Size")
def size_of(x: Array) -> Array:
    return np.array(x.size, np.int64)


@shape_rule("Dim")
def dim_shape(x: Fact, *, axis: int = 0) -> Fact:
    return from_items(I64, (1,), (dim.fresh() if x.shape is None else x.shape[normalize_axis(axis, x.rank)],))


@kernel("Dim")
def dim_of(x: Array, *, axis: int = 0) -> Array:
    return np.array([x.shape[axis]], np.int64)
