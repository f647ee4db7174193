"""Operators that reduce, rank or normalise along axes."""

from __future__ import annotations

from ....values.dtypes import BOOL, F32, I32, I64
from ..emitter import Array, type_code
from ..node import Laid, Node, Result, lowers
from ..shaping import flattened, reduced, reshaped, scalar, size_of, sliced, top, unsqueezed

_REDUCTIONS = {
    "GlobalAveragePool": "MEAN",
    "GlobalMaxPool": "REDUCE_MAX",
    "ReduceMax": "REDUCE_MAX",
    "ReduceMean": "MEAN",
    "ReduceMin": "REDUCE_MIN",
    "ReduceProd": "REDUCE_PROD",
    "ReduceSum": "SUM",
}
_LOGICAL = {"REDUCE_MAX": "REDUCE_ANY", "REDUCE_MIN": "REDUCE_ALL"}


@lowers(*_REDUCTIONS)
def reduction(node: Node) -> Laid:
    x, name = node.laid(0), _REDUCTIONS[node.kind]
    rank = x.array.rank
    if node.kind.startswith("Global"):
        axes, keeps = list(range(2, rank)), True
    else:
        everything = () if node.attr("noop_with_empty_axes") else range(rank)
        axes, keeps = (
            sorted({axis % rank for axis in node.ints("axes", ()) or everything}),
            bool(node.attr("keepdims")),
        )
    y = reduced(
        _LOGICAL.get(name, name) if x.array.dtype is BOOL else name, x.array, list(map(x.place, axes)), keeps
    )
    return x.like(y) if keeps else x.without(y, axes)


def place_of_extreme(name: str, x: Array, axis: int) -> Array:
    shape = (*x.shape[:axis], *x.shape[axis + 1 :])
    return x.emitter.emit(name, [x, axis], I32, shape, OutputType=type_code(I32))


@lowers("ArgMax", "ArgMin")
def arg_extreme(node: Node) -> Laid:
    x, axis, is_max = node.laid(0), node.attr("axis") % node.fact(0).rank, node.kind == "ArgMax"
    y, place, from_end = x.array, x.place(axis), node.attr("select_last_index")
    if y.dtype is I64:
        is_best = y.equals(reduced("REDUCE_MAX" if is_max else "REDUCE_MIN", y, [place], True))
        y, is_max = is_best.to(I32), True
    y = sliced(y, {place: slice(None, None, -1)}) if from_end else y
    found = place_of_extreme("ARG_MAX" if is_max else "ARG_MIN", y, place)
    found = scalar(node.emitter, size_of(y, place) - 1) - found if from_end else found
    return x.like(unsqueezed(found, place)) if node.attr("keepdims") else x.without(found, [axis])


@lowers("TopK")
def top_k(node: Node) -> list[Result]:
    x, count = node.laid(0).with_last(node.attr("axis")), node.fact(1).item

    def ordered(y: Array) -> Array:
        return y if node.attr("largest") else -y if y.dtype is F32 else -1 - y

    values, places = top(
        ordered(x.array), count if isinstance(count, int) else flattened(node.input(1).to(I32))
    )
    return [x.like(ordered(values)), x.like(places)]


@lowers("Softmax", "LogSoftmax")
def softmax(node: Node) -> Laid:
    x = node.laid(0).with_last(node.attr("axis"))
    return x.like(
        x.array.apply("SOFTMAX", Beta=1.0) if node.kind == "Softmax" else x.array.apply("LOG_SOFTMAX")
    )


@lowers("CumSum")
def cumulative_sum(node: Node) -> Array:
    x, axis = node.input(0), reshaped(node.input(1).to(I32), ())
    flags = {name: bool(node.attr(name.lower())) for name in ("Exclusive", "Reverse")}
    return node.emitter.emit("CUMSUM", [x, axis], x.dtype, x.shape, **flags)
