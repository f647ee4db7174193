"""TFLite's operators that reduce, rank or normalise along axes."""

from __future__ import annotations

from collections.abc import Sequence

from ...ops.checks import normalize_axis
from ...values.dtypes import BOOL, I32
from .builder import Value
from .elementwise import activated
from .step import Step, translates

_REDUCTIONS = {
    "MEAN": "ReduceMean",
    "SUM": "ReduceSum",
    "REDUCE_MAX": "ReduceMax",
    "REDUCE_MIN": "ReduceMin",
    "REDUCE_PROD": "ReduceProd",
}
_LEAST_NORM = 1e-6


def _reduced(step: Step, kind: str, x: Value) -> Value:
    builder, axes, keepdims = step.builder, step.vector(1), int(step.option("KeepDims"))
    if (known := builder.known(axes)) is None:
        return step.emit(kind, x, axes, keepdims=keepdims, noop_with_empty_axes=1)
    if builder.facts[x].shape is None and known and (min(known) >= 0 or max(known) < 0):
        return step.emit(kind, x, sorted(set(known)), keepdims=keepdims)
    rank = builder.rank(x)
    distinct = sorted({normalize_axis(axis, rank) for axis in known}) if rank else []
    return step.emit(kind, x, distinct, keepdims=keepdims) if distinct else x


@translates(*_REDUCTIONS)
def reduction(step: Step) -> Value:
    return _reduced(step, _REDUCTIONS[step.name], step.input(0))


@translates("REDUCE_ANY", "REDUCE_ALL")
def logical_reduction(step: Step) -> Value:
    """By counting, which is right for an empty input too."""
    is_any, x = step.name == "REDUCE_ANY", step.input(0)
    count = _reduced(step, "ReduceSum", step.builder.cast(x if is_any else step.emit("Not", x), I32))
    return step.emit("Greater" if is_any else "Equal", count, 0)


@translates("ARG_MAX", "ARG_MIN")
def place_of_extreme(step: Step) -> Value:
    kind = "ArgMax" if step.name == "ARG_MAX" else "ArgMin"
    x = step.input(0)
    x = step.builder.cast(x, I32) if step.builder.dtype(x) is BOOL else x
    return step.emit(kind, x, axis=step.constants(1, 1)[0], keepdims=0)


@translates("TOPK_V2")
def top_k(step: Step) -> Sequence[Value]:
    return step.builder.emit_all("TopK", [step.input(0), step.vector(1)], {}, 2)


@translates("CUMSUM")
def cumulative_sum(step: Step) -> Value:
    flags = {name.lower(): int(step.option(name)) for name in ("Exclusive", "Reverse")}
    return step.emit("CumSum", step.input(0), step.builder.scalar(step.input(1)), **flags)


@translates("SOFTMAX")
def softmax(step: Step) -> Value:
    x, beta = step.input(0), step.option("Beta")
    is_scaled = beta != 1 and step.builder.dtype(x).is_float
    return step.emit("Softmax", step.emit("Mul", x, beta) if is_scaled else x, axis=-1)


@translates("LOG_SOFTMAX")
def log_softmax(step: Step) -> Value:
    return step.emit("LogSoftmax", step.input(0), axis=-1)


@translates("L2_NORMALIZATION")
def normalize(step: Step) -> Value:
    emit, x = step.emit, step.input(0)
    norm = emit("Sqrt", emit("ReduceSumSquare", x, [-1]))
    return activated(step, emit("Div", x, emit("Max", norm, _LEAST_NORM)))
