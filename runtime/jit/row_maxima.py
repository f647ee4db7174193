"""The compiled kernel that finds each box's best class score in one pass."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .compiler import entry_point, result

__all__ = ["row_maxima"]

_LANES = 16


@intrinsic
def _extremes(context: Any, address: Any, count: Any) -> Any:
    """The least and greatest of `count` >= 16 floats. If there is a NaN, one of the two is NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, length = arguments
        word = ir.IntType(32)
        vector = ir.VectorType(word, _LANES)

        def flipped(bits: Any) -> Any:
            """Floats as integers in the same order, and back."""
            return builder.xor(
                bits, builder.lshr(builder.ashr(bits, vector([31] * _LANES)), vector([1] * _LANES))
            )

        def keys_at(place: Any) -> Any:
            pointer = builder.inttoptr(
                builder.add(start, builder.mul(place, place.type(4))), vector.as_pointer()
            )
            return flipped(builder.load(pointer, align=1))

        def better(test: str, a: Any, b: Any) -> Any:
            return builder.select(builder.icmp_signed(test, a, b), a, b)

        # The last 16 come first. They may overlap the others, which does an extreme no harm.
        last = keys_at(builder.sub(length, length.type(_LANES)))
        slots = {test: cgutils.alloca_once_value(builder, last) for test in "<>"}
        with cgutils.for_range(builder, builder.udiv(length, length.type(_LANES))) as loop:
            keys = keys_at(builder.mul(loop.index, length.type(_LANES)))
            for test, slot in slots.items():
                builder.store(better(test, builder.load(slot), keys), slot)
        found = []
        for test, slot in slots.items():
            keys = builder.load(slot)
            for half in (8, 4, 2, 1):
                order = vector([lane ^ half for lane in range(_LANES)])
                keys = better(test, keys, builder.shuffle_vector(keys, keys, order))
            found.append(builder.bitcast(builder.extract_element(flipped(keys), word(0)), ir.FloatType()))
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(types.float32, 2)(types.int64, types.int64), generate


@entry_point(
    *(types.Array(types.float32, rank, "A", readonly=True, aligned=False) for rank in (3, 2)),
    result(types.float32, 2),
)
def row_maxima(rows: Any, factors: Any, best: Any) -> bool:
    """Fills `best` with the greatest of each contiguous row times its factor.

    A product is greatest at an end of its row's range. Where that is zero, or something is not finite, the entry
    is 0 or not finite and may be wrong, and the result is False.
    """
    is_plain, start = True, np.int64(rows.ctypes.data)
    for image in range(rows.shape[0]):
        for box in range(rows.shape[1]):
            low, high = _extremes(start + image * rows.strides[0] + box * rows.strides[1], rows.shape[2])  # type: ignore
            a, b = low * factors[image, box], high * factors[image, box]
            found = np.float32(np.nan) if a != a or b != b else max(a, b)
            best[image, box] = found
            is_plain &= found != 0 and abs(found) < np.inf
    return is_plain
