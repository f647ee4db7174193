"""Running sums and products along an axis."""

from __future__ import annotations

import numpy as np

from ..values import dim
from ..values.fact import Fact, from_items, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import check_single, normalize_axis
from .contents import is_countable, item_array
from .integer_arithmetic import product_bounds
from .precision import like, widened


def _running(combine: np.ufunc, x: Array, axis: int, exclusive: int, reverse: int) -> Array:
    rows = np.moveaxis(x, normalize_axis(axis, x.ndim), 0)[:: -1 if reverse else 1]
    if exclusive:
        rows = np.concatenate([np.full_like(rows[:1], combine.identity), rows[:-1]])
    return np.moveaxis(combine.accumulate(rows, 0, x.dtype)[:: -1 if reverse else 1], 0, axis)


def _define(kind: str, combine: np.ufunc) -> None:
    @shape_rule(kind)
    def running_shape(x: Fact, axis: Fact, *, exclusive: int = 0, reverse: int = 0) -> Fact:
        check_single("axis", axis)
        if not isinstance(axis.item, int):
            return x.bare()
        size = x.dims[normalize_axis(axis.item, x.rank)]
        if x.items and x.dtype is not None:
            items = _running(combine, item_array(x), axis.item, exclusive, reverse)
            return from_items(x.dtype, x.dims, items.ravel().tolist())
        if combine is np.add and is_countable(x.dtype):
            terms = (0 if exclusive else 1, max(dim.bounds(size)[1], 1))
            return tensor(x.dtype, x.shape, product_bounds(x.value_range, terms))
        return x.bare()

    @kernel(kind)
    def running(x: Array, axis: Array, *, exclusive: int = 0, reverse: int = 0) -> Array:
        return like(_running(combine, widened(x), int(axis.item()), exclusive, reverse), x)


_define("CumSum", np.add)
_define("CumProd", np.multiply)


@shape_rule("LogCumSumExp")
def log_cum_sum_exp_shape(x: Fact, *, axis: int = 0) -> Fact:
    normalize_axis(axis, x.rank)
    return x.bare()


@kernel("LogCumSumExp")
def log_cum_sum_exp(x: Array, *, axis: int = 0) -> Array:
    return like(np.logaddexp.accumulate(widened(x).astype(np.float64), axis), x)
