"""The two inner loops of NMS as LLVM vector code, which LLVM splits to fit any processor."""

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

__all__ = ["FIELDS", "LANES", "SPAN", "block_suppresses", "not_below"]

SPAN = 64  # scores tested at once
LANES = 16  # boxes in a block
FIELDS = 6  # a block holds a run of lanes for each of top, left, bottom, right, area and group

_vector_code: Any = intrinsic


def _load(builder: Any, data: Any, offset: Any, width: int) -> Any:
    pointer = builder.bitcast(builder.gep(data, [offset]), ir.VectorType(ir.FloatType(), width).as_pointer())
    return builder.load(pointer, align=1)


def _repeat(builder: Any, scalar: Any, width: int) -> Any:
    index = ir.IntType(32)
    vector = builder.insert_element(ir.VectorType(scalar.type, width)(None), scalar, index(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(index, width)(None))


@_vector_code
def not_below(_typing: Any, scores: Any, offset: Any, floor: Any) -> Any:
    """A mask whose bit `i` is set unless `scores[offset + i] < floor`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        passed = builder.fcmp_unordered(
            ">=", _load(builder, data, arguments[1], SPAN), _repeat(builder, arguments[2], SPAN)
        )
        mask = builder.bitcast(passed, ir.IntType(SPAN))
        return mask if sys.byteorder == "little" else builder.bitreverse(mask)

    return types.uint64(scores, types.int64, types.float32), emit


@_vector_code
def block_suppresses(_typing: Any, blocks: Any, block: Any, box: Any, threshold: Any) -> Any:
    """Whether the block holds a box of the same group whose IoU with `box` is above the threshold."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        index = arguments[1].type
        start = builder.mul(arguments[1], index(FIELDS * LANES))
        kept = [_load(builder, data, builder.add(start, index(i * LANES)), LANES) for i in range(FIELDS)]
        new = [_repeat(builder, builder.extract_value(arguments[2], i), LANES) for i in range(FIELDS)]

        def pick(relation: str, a: Any, b: Any) -> Any:
            return builder.select(builder.fcmp_ordered(relation, a, b), a, b)

        def shared(axis: int) -> Any:
            low, high = pick(">", kept[axis], new[axis]), pick("<", kept[axis + 2], new[axis + 2])
            return pick(">", builder.fsub(high, low), low.type(None))

        intersection = builder.fmul(shared(0), shared(1))
        iou = builder.fdiv(intersection, builder.fsub(builder.fadd(kept[4], new[4]), intersection))
        hits = builder.and_(
            builder.fcmp_ordered(">", iou, _repeat(builder, arguments[3], LANES)),
            builder.fcmp_ordered("==", kept[5], new[5]),
        )
        mask = ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(hits, mask), mask(0))

    return types.boolean(blocks, types.int64, types.UniTuple(types.float32, FIELDS), types.float32), emit
