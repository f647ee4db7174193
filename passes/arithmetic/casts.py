"""Rules for conversions between element types."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...values.dtypes import BF16, BOOL, F16, F32, F64, I64, DType
from ...values.fact import Fact
from ..framework.graph import Graph, Op, Value

RULES = RuleSet()
rewrite = RULES.rewrite

_PRECISION = {BF16: 8, F16: 11, F32: 24, F64: 53}


def _is_plain(dtype: DType | None) -> bool:
    """Strings and the narrowest types convert in ways that depend on the source type."""
    return dtype is not None and (dtype in _PRECISION or (dtype.is_native and dtype.kind in "iub"))


def holds_exactly(to: DType, x: Fact) -> bool:
    """Whether every element of `x` keeps its value as a `to`."""
    if x.dtype is None or not _is_plain(x.dtype) or not _is_plain(to):
        return False
    if x.dtype.is_float:
        return to is x.dtype or (to.is_float and to.bits > x.dtype.bits)
    lo, hi = x.value_range
    if to.is_float:
        return max(-lo, hi) <= 2 ** _PRECISION[to]
    least, most = to.limits
    return least <= lo and hi <= most


@rewrite("Cast", "CastLike")
def drop_noop_cast(op: Op, graph: Graph) -> Value | None:
    """cast(x, type(x)) -> x"""
    x = op.operands[0]
    dtype = graph.fact(x).dtype
    return x if dtype is not None and dtype is graph.fact(op.results[0]).dtype else None


@rewrite("CastLike")
def cast_to_known_type(op: Op, graph: Graph) -> Value | None:
    """cast_like(x, y) -> cast(x, type(y))"""
    dtype = graph.fact(op.operands[1]).dtype
    if dtype is None:
        return None
    return graph.emit(
        "Cast", op.operands[0], to=dtype, **{name: graph.attr(op, name) for name in op.properties}
    )


@rewrite("Cast")
def merge_casts(op: Op, graph: Graph) -> Value | None:
    """cast(cast(x, a), b) -> cast(x, b), where a holds every element of x"""
    inner = graph.producer(op.operands[0], "Cast")
    if inner is None:
        return None
    x = inner.operands[0]
    known, between, to = graph.fact(x), graph.fact(op.operands[0]).dtype, graph.fact(op.results[0]).dtype
    if known.dtype is None or between is None or to is None or not _is_plain(to):
        return None
    if not holds_exactly(between, known) and not (between is I64 and _is_whole(x, graph)):
        return graph.decline(f"the Cast to {between} may change a value")
    # An integer that is out of range wraps around, and a float does not.
    changes_kind = between.is_float != known.dtype.is_float
    if changes_kind and not to.is_float and to is not BOOL and not holds_exactly(to, known):
        return None
    return x if to is known.dtype else graph.emit("Cast", x, to=to)


def _is_whole(x: Value, graph: Graph) -> bool:
    """Whether `x` holds floats that were rounded from integers, and fit an int64."""
    cast = graph.producer(x, "Cast")
    if cast is None or graph.fact(x).dtype not in (F32, F64):
        return False
    lo, hi = graph.fact(cast.operands[0]).value_range
    return max(-lo, hi) <= 2**62
