"""A product of 8-bit matrices in integers, which reads a quarter of BLAS's bytes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import int8, int32, int64, types, uint8
from numba.core import cgutils
from numba.extending import intrinsic

from ...values.tensor import Array
from ..quantized_kernels import PANEL_COLUMNS, TILE_ROWS
from .compiler import entry_point, given, result

__all__ = ["integer_product"]

_LANES = 8  # sums in one vector, each of which takes two terms at a step
_WORD = ir.IntType(32)
_SUMS = ir.VectorType(_WORD, _LANES)
_TERMS = ir.VectorType(_WORD, 2 * _LANES)

_vector_code: Any = intrinsic


def _at(builder: Any, data: Any, offset: Any, type_: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), type_.as_pointer())


def _picked(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_WORD, len(places))(places))


def _sums_of_pairs(builder: Any, left: Any, right: Any) -> Any:
    """LLVM makes this one instruction where the processor has it."""
    products = builder.mul(builder.sext(left, _TERMS), builder.sext(right, _TERMS))
    even, odd = (_picked(builder, products, list(range(first, 2 * _LANES, 2))) for first in (0, 1))
    return builder.add(even, odd)


@_vector_code
def _fill_tile(_typing: Any, rows: Any, panel: Any, out: Any, column: Any) -> Any:
    """Sets a tile of `out`, in its first rows and from `column` on, to `rows @ panel`, with all sums in registers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, panel, out = (
            context.make_array(type_)(context, builder, value)
            for type_, value in zip(signature.args[:3], arguments)
        )
        depth, width = (builder.extract_value(array.shape, 1) for array in (rows, out))
        number, parts = depth.type, range(0, PANEL_COLUMNS, _LANES)
        sums = {
            (r, c): cgutils.alloca_once_value(builder, _SUMS(None)) for r in range(TILE_ROWS) for c in parts
        }

        def offset(index: Any, stride: int, start: Any) -> Any:
            return builder.add(builder.mul(index, number(stride)), start)

        with cgutils.for_range_slice(builder, number(0), depth, number(2)) as (step, _):
            octets = ir.VectorType(ir.IntType(8), 2 * _LANES)
            weights = {
                c: builder.load(
                    _at(builder, panel.data, offset(step, PANEL_COLUMNS, number(2 * c)), octets), align=1
                )
                for c in parts
            }
            for r in range(TILE_ROWS):
                pair = builder.load(_at(builder, rows.data, offset(depth, r, step), _WORD), align=1)
                pairs = _picked(builder, builder.insert_element(_SUMS(None), pair, _WORD(0)), [0] * _LANES)
                left = builder.bitcast(pairs, ir.VectorType(ir.IntType(16), 2 * _LANES))
                for c in parts:
                    terms = _sums_of_pairs(builder, left, weights[c])
                    builder.store(builder.add(builder.load(sums[r, c]), terms), sums[r, c])
        for (r, c), total in sums.items():
            start = offset(width, r, builder.add(arguments[3], number(c)))
            builder.store(builder.load(total), _at(builder, out.data, start, _SUMS), align=1)
        return context.get_dummy_value()

    return types.none(rows, panel, out, types.int64), emit


@entry_point(given(uint8, 2), int64, given(int8, 2), result(int32, 2))
def integer_product(rows: Array, zero: int, panels: Array, out: Array) -> None:
    """`(rows - zero) @ matrix`. `out` is padded to whole tiles and panels; for those, see `QuantizedWeights`."""
    centred = np.zeros((len(out), panels.shape[1] // PANEL_COLUMNS), np.int16)
    for row in range(len(rows)):
        for step in range(rows.shape[1]):
            centred[row, step] = rows[row, step] - zero
    for panel in range(len(panels)):
        for row in range(0, len(out), TILE_ROWS):
            _fill_tile(centred[row:], panels[panel], out[row:], panel * PANEL_COLUMNS)
