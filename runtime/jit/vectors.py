"""The inner loops of NMS as LLVM vector code, which LLVM splits to fit any processor."""

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

__all__ = ["FIELDS", "LANES", "SPAN", "block_suppresses", "not_below", "prefetch", "store_lane"]

SPAN = 64  # scores tested at once
LANES = 16  # boxes in a block
FIELDS = 6  # a block holds a run of lanes for each of top, left, bottom, right, area and group

_vector_code: Any = intrinsic


def _vector_at(builder: Any, data: Any, offset: Any, width: int) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(ir.FloatType(), width).as_pointer())


def _fields(builder: Any, data: Any, block: Any) -> list[Any]:
    start = builder.mul(block, block.type(FIELDS * LANES))
    return [
        _vector_at(builder, data, builder.add(start, block.type(i * LANES)), LANES) for i in range(FIELDS)
    ]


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
            ">=",
            builder.load(_vector_at(builder, data, arguments[1], SPAN), align=1),
            _repeat(builder, arguments[2], SPAN),
        )
        mask = builder.bitcast(passed, ir.IntType(SPAN))
        return mask if sys.byteorder == "little" else builder.bitreverse(mask)

    return types.uint64(scores, types.int64, types.float32), emit


@_vector_code
def prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line of an element of the flattened array. It is harmless beyond the end."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        word, address = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [address, word, word, word])
        hint = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        line = builder.bitcast(builder.gep(data, [arguments[1]]), address)
        builder.call(hint, [line, word(0), word(3), word(1)])  # for reading, to keep, as data
        return context.get_dummy_value()

    return types.none(array, types.int64), emit


@_vector_code
def block_suppresses(_typing: Any, blocks: Any, block: Any, box: Any, threshold: Any) -> Any:
    """Whether the block holds a box of the same group whose IoU with `box` is above the threshold."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        kept = [builder.load(field, align=1) for field in _fields(builder, data, arguments[1])]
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


@_vector_code
def store_lane(_typing: Any, blocks: Any, block: Any, lane: Any, box: Any) -> Any:
    """Put a box in a lane, and in each later lane an empty box, which suppresses nothing.

    Whole vectors are stored, because the next load would have to wait for narrower stores.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        lanes, target = (
            ir.VectorType(ir.IntType(32), LANES)(list(range(LANES))),
            _repeat(builder, arguments[2], LANES),
        )
        earlier, own = (builder.icmp_signed(relation, lanes, target) for relation in ("<", "=="))
        for i, field in enumerate(_fields(builder, data, arguments[1])):
            new = _repeat(builder, builder.extract_value(arguments[3], i), LANES)
            rest = builder.select(own, new, new.type(None))
            builder.store(builder.select(earlier, builder.load(field, align=1), rest), field, align=1)
        return context.get_dummy_value()

    return types.none(blocks, types.int64, types.int32, types.UniTuple(types.float32, FIELDS)), emit
