"""Rewrites a node whose arguments or types an earlier opset lacks, with nodes that it has."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import OnnxOp
from ...driver.rules import ANY_KIND, RuleSet
from ...ops import schemas
from ...ops.traits import Trait
from ...values.dim import less
from ...values.dtypes import BF16, BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, DType
from ...values.fact import all_ints
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION
from ..framework.shaping import constant_target
from ..framework.size_reads import joined, sizes_of
from .earlier_forms import lacking_types, starts_in_padding
from .export_forms import put_time_axis_first
from .precision import cast, like

RULES = RuleSet()
legalization = partial(RULES.rewrite, family=LEGALIZATION)

_END = 2**63 - 1
_SMALL_INTEGERS = (I8, U8, I16, U16)
_SAME_IN_MORE_BITS = frozenset("Add Sub Mul Div Relu ArgMax ArgMin ReduceMax ReduceMin MaxPool".split())
_REDUCTIONS = [name for name in schemas.standard_names() if name.startswith("Reduce")]
_OF_ONE_ELEMENT = {"ReduceL1": "Abs", "ReduceL2": "Abs", "ReduceLogSum": "Log"}


@legalization("Shape")
def slice_whole_shape(op: Op, graph: Graph) -> Value | None:
    """shape(x, start, end) -> shape(x)[start:end]"""
    end = graph.attr(op, "end")
    if end is None and not graph.attr(op, "start"):
        return None
    whole = graph.emit("Shape", op.operands[0])
    return graph.emit("Slice", whole, [graph.attr(op, "start") or 0], [_END if end is None else end])


@legalization("Reshape")
def reshape_without_allowzero(op: Op, graph: Graph) -> Value | None:
    """reshape(x, s, allowzero) -> a plain Reshape, of an x that first gets a 0 wherever s may have one"""
    if not graph.attr(op, "allowzero"):
        return None
    x, target = op.operands
    result = graph.fact(op.results[0])
    if result.shape is not None and (entries := constant_target(graph.fact(x), result)) is not None:
        return graph.emit("Reshape", x, entries)
    may_be_zero = [not less(0, size) for size in graph.fact(target).items or ()]
    if sum(may_be_zero) == 1:  # the others are positive, so a -1 finds it
        return graph.emit("Reshape", x, graph.emit("Where", np.array(may_be_zero), -1, target))
    ones_and_zeros = cast(cast(target, BOOL, graph), I64, graph)
    return graph.emit("Reshape", graph.emit("Expand", graph.emit("Reshape", x, [-1]), ones_and_zeros), target)


@legalization("Softmax", "LogSoftmax", "Hardmax")
def normalize_last_axis(op: Op, graph: Graph) -> Value | None:
    """softmax(x, axis) -> transpose(softmax(transpose(x), -1)), and likewise LogSoftmax and Hardmax"""
    order, axis = list(range(graph.fact(op.operands[0]).rank)), graph.attr(op, "axis")
    if order[axis] == order[-1]:
        return None
    order[axis], order[-1] = order[-1], order[axis]
    last = graph.emit(op.kind, graph.emit("Transpose", op.operands[0], perm=order), axis=-1)
    return graph.emit("Transpose", last, perm=order)


@legalization("Split")
def state_split_sizes(op: Op, graph: Graph) -> Sequence[Value] | None:
    """split(x, num_outputs) -> a Split with its sizes, or Slices where those are computed"""
    x, axis, parts, emit = op.operands[0], graph.attr(op, "axis"), len(op.results), graph.emit
    if (given := graph.operand(op, 1)) is not None:
        ends = emit("CumSum", given, 0)
        bounds = [[0], *(emit("Slice", ends, [index], [index + 1]) for index in range(parts))]
    elif not graph.attr(op, "num_outputs"):
        return None
    elif sizes := all_ints(graph.fact(part).dims[axis] for part in op.results):
        return graph.rebuild(op, x, list(sizes), num_outputs=None)
    else:
        width = emit("Div", emit("Add", sizes_of(x, graph, axis, axis + 1 or None), parts - 1), parts)
        bounds = [[0], *(emit("Mul", width, index + 1) for index in range(parts))]
    return [emit("Slice", x, start, end, [axis]) for start, end in pairwise(bounds)]


@legalization(*_REDUCTIONS, "Unsqueeze", exact=False, guarded=False)
def work_on_no_axis(op: Op, graph: Graph) -> Value | None:
    """A reduction or Unsqueeze with no axes to work on -> what it does to each element"""
    x = op.operands[0]
    if graph.ints(op, "axes", ()) != () or not (
        op.kind == "Unsqueeze" or graph.attr(op, "noop_with_empty_axes")
    ):
        return None
    if op.kind == "ReduceSumSquare":
        return graph.emit("Mul", x, x)
    return graph.emit(_OF_ONE_ELEMENT[op.kind], x) if op.kind in _OF_ONE_ELEMENT else x


@legalization("ArgMax", "ArgMin")
def search_from_the_end(op: Op, graph: Graph) -> Value | None:
    """argmax(x, select_last_index) -> n - 1 - argmax(reverse(x)), and likewise ArgMin"""
    if not graph.attr(op, "select_last_index"):
        return None
    x, axis, emit = op.operands[0], graph.attr(op, "axis"), graph.emit
    (first,) = graph.rebuild(op, emit("Slice", x, [-1], [-_END], [axis], [-1]), select_last_index=None)
    return emit("Sub", emit("Sub", emit("Gather", emit("Shape", x), axis), 1), first)


def _on_every_axis(values: Value, axes: Sequence[int], others: Value, graph: Graph) -> Value:
    """The vector `others`, with `values` at the places `axes`."""
    count = graph.fact(others).dims[0]
    assert isinstance(count, int)
    given, rest = graph.array(values), graph.array(others)
    order = [count + axes.index(axis) if axis in axes else axis for axis in range(count)]
    if given is not None and rest is not None:
        return graph.constant(np.concatenate([rest, given])[order])
    return graph.emit("Gather", graph.emit("Concat", others, values, axis=0), order)


@legalization("Pad")
def pad_every_axis(op: Op, graph: Graph) -> Sequence[Value] | None:
    """pad(x, pads, axes) -> a Pad with zeros for the other axes"""
    (x, pads), axes = op.operands[:2], graph.ints(op, "axes")
    if graph.operand(op, 3) is None or axes is None:
        return None
    rank = graph.fact(x).rank
    places = [side + axis % rank for side in (0, rank) for axis in axes]
    every = _on_every_axis(pads, places, graph.constant([0] * 2 * rank), graph)
    return graph.rebuild(op, x, every, graph.operand(op, 2))


@legalization("Pad")
def wrap_by_gathering(op: Op, graph: Graph) -> Value | None:
    """pad(x, wrap) -> x[range(-before, n + after) mod n], on each axis"""
    x, pads, emit = op.operands[0], graph.ints(op, "pads"), graph.emit
    if graph.attr(op, "mode") != "wrap" or graph.operand(op, 3) or pads is None or min(pads, default=0) < 0:
        return None
    for axis, (before, after) in enumerate(zip(pads, pads[len(pads) // 2 :])):
        if before or after:
            size = emit("Gather", emit("Shape", x), axis)
            x = emit(
                "Gather", x, emit("Mod", emit("Range", -before, emit("Add", size, after), 1), size), axis=axis
            )
    return x


@legalization("Resize")
def resize_every_axis(op: Op, graph: Graph) -> Sequence[Value] | None:
    """resize(x, axes) -> a Resize that keeps the other axes"""
    x, axes = op.operands[0], graph.attr(op, "axes")
    roi, scales, sizes = (
        value if (value := graph.operand(op, index)) and graph.fact(value).shape != (0,) else None
        for index in (1, 2, 3)
    )
    if not axes or (sizes and graph.attr(op, "keep_aspect_ratio_policy") != "stretch"):
        return None
    rank = graph.fact(x).rank
    axes = [axis % rank for axis in axes]
    if roi:
        whole = graph.constant([0] * rank + [1] * rank, graph.fact(roi).dtype)
        roi = _on_every_axis(roi, [*axes, *(rank + axis for axis in axes)], whole, graph)
    scales = scales and _on_every_axis(scales, axes, graph.constant([1.0] * rank), graph)
    sizes = sizes and _on_every_axis(sizes, axes, graph.emit("Shape", x), graph)
    return graph.rebuild(op, x, roi, scales, sizes, axes=None)


@legalization("RNN", "GRU", "LSTM")
def recur_with_time_first(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """A recurrent operator with layout = 1 -> one with layout = 0, for an opset that has no layout"""
    return put_time_axis_first(op, graph)


@legalization("AveragePool", "MaxPool")
def pool_whole_windows(op: Op, graph: Graph) -> Sequence[Value] | None:
    """A pool whose ceil_mode adds only windows that start in the padding -> one without ceil_mode"""
    if not graph.attr(op, "ceil_mode") or not any(starts_in_padding(op, graph)):
        return None
    results = graph.rebuild(op, *op.operands, ceil_mode=None)
    return results if graph.fact(results[0]).dims == graph.fact(op.results[0]).dims else None


@legalization("GatherND")
def index_batch_axes(op: Op, graph: Graph) -> Value | None:
    """gather_nd(x, i, batch_dims) -> gather_nd(x, concat(the positions on the batch axes, i))"""
    (x, indices), count, emit = op.operands, graph.attr(op, "batch_dims"), graph.emit
    if not count:
        return None
    rank = graph.fact(indices).rank
    shape, columns = joined([sizes_of(indices, graph, 0, -1), [1]], graph), []
    for axis in range(count):
        places = emit("Range", 0, emit("Gather", emit("Shape", indices), axis), 1)
        columns.append(emit("Expand", emit("Unsqueeze", places, axes=list(range(1, rank - axis))), shape))
    return emit("GatherND", x, emit("Concat", *columns, cast(indices, I64, graph), axis=-1))


@legalization("Max", "Min", "Clip")
def select_integers(op: Op, graph: Graph) -> Value | None:
    """max(a, b) -> where(a < b, b, a) on integers, and likewise Min and Clip"""
    result, *others = op.operands
    dtype = graph.fact(result).dtype
    if dtype is None or not dtype.is_integer:
        return None
    wide = I32 if dtype in _SMALL_INTEGERS else dtype
    result = cast(result, wide, graph)
    for index, other in enumerate(others):
        if not is_absent(other):
            other, raises = cast(other, wide, graph), op.kind == "Max" or (op.kind == "Clip" and not index)
            result = graph.emit(
                "Where", graph.emit("Less" if raises else "Greater", result, other), other, result
            )
    return cast(result, dtype, graph)


@legalization("Pow")
def match_exponent_type(op: Op, graph: Graph) -> Value | None:
    """pow(x, n) -> pow(x, cast(n)), if the float type of x holds every n"""
    x, exponent = op.operands
    base, power = graph.fact(x).dtype, graph.fact(exponent)
    if base is None or power.dtype in (None, base) or not base.is_float or not base.is_native:
        return None
    if (known := graph.array(exponent)) is not None:
        is_held = np.array_equal(known.astype(base.numpy), known)
    elif power.dtype and power.dtype.is_float:
        is_held = power.dtype is F16 or 32 <= power.dtype.bits < base.bits
    else:
        is_held = max(map(abs, power.value_range)) <= 2 ** np.finfo(base.numpy).nmant
    return (
        graph.emit("Pow", x, like(exponent, x, graph)) if is_held else graph.decline("its exponent may round")
    )


@legalization("Mod")
def floor_float_remainder(op: Op, graph: Graph) -> Value | None:
    """mod(a, b) -> fmod(a, b), plus b where their signs differ"""
    (a, b), emit = op.operands, graph.emit
    dtype = graph.fact(a).dtype
    if graph.attr(op, "fmod") or dtype is None or not dtype.is_float:
        return None
    rest, sign = emit("Mod", a, b, fmod=1), emit("Sign", b)
    moved = emit("Where", emit("Less", emit("Mul", rest, sign), 0), emit("Add", rest, b), rest)
    return emit("Mul", emit("Abs", moved), sign)  # a zero has the sign of b too


@legalization("BitShift")
def shift_within_the_type(op: Op, graph: Graph) -> Value | None:
    """shift(x, n) -> shift(x, n mod bits) * (n < bits), for unsigned integers"""
    (x, amount), emit = op.operands, graph.emit
    dtype = graph.fact(x).dtype
    if dtype is None or dtype.kind != "u":
        return None
    inside = emit("Mod", amount, dtype.bits)
    if graph.fact(inside).value_range[1] >= dtype.bits:
        return None
    stays = emit("Not", cast(emit("Div", amount, dtype.bits), BOOL, graph))
    return emit("Mul", graph.rebuild(op, x, inside)[0], cast(stays, dtype, graph))


@legalization(ANY_KIND, exact=False, guarded=False)
def compute_in_wider_type(op: Op, graph: Graph) -> Sequence[Value] | None:
    """f(x) -> cast(f(cast(x))), where the earlier version of f lacks the type of x and has a wider one"""
    old = schemas.standard_schema(op.kind, graph.option("version")) if isinstance(op, OnnxOp) else None
    if old is None or op.regions or op.kind in ("Cast", "CastLike") or "quantize" in op.kind.lower():
        return None
    lacking = {value: port for port, value in lacking_types(op, graph, old) if value in op.operands}
    operands = list(op.operands)
    for index, value in enumerate(op.operands):
        if (port := lacking.get(value)) is not None:
            allowed = old.types.get(port.type, (port.type,))
            wider = [t for t in _wider_types(op, value, graph) if f"tensor({t.onnx_name})" in allowed]
            if not wider:
                return None
            operands[index] = cast(value, wider[0], graph)
    if not lacking:
        return None
    results = []
    for new, result in zip(graph.rebuild(op, *operands), op.results):
        if graph.fact(result).dtype is BOOL and graph.fact(new).dtype is not BOOL:
            new = graph.emit("Greater", new, 0)  # the maximum of nothing is the lowest integer
        results.append(new if is_absent(result) else like(new, result, graph))
    return results


def _wider_types(op: Op, value: Value, graph: Graph) -> tuple[DType, ...]:
    known, is_moved = graph.fact(value), graph.has(op, Trait.MOVES_DATA)
    if known.kind != "tensor":
        return ()
    if known.dtype in (F16, BF16):
        return (F32,)
    if known.dtype is BOOL:
        return (I32,) if is_moved or op.kind in ("ReduceMax", "ReduceMin") else ()
    if not (is_moved or op.kind in _SAME_IN_MORE_BITS) or (
        op.kind.startswith("Reduce") and not less(0, known.size)
    ):
        return ()
    if known.dtype in _SMALL_INTEGERS:
        return (I32, F32) if op.kind != "Div" else (I32,)
    return (I64, F64) if known.dtype is I32 else ()
