"""Verifies that no size depends on data, and says what would help where one does."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...values.errors import InvalidModelError
from ..framework.options import Options
from .unknown_sizes import UnknownSize, unknown_sizes

_OUTPUTS = '--pad-detections="outputs=true" pads the outputs'
_PAD = f"--pad-detections gives it a fixed size and a count, and {_OUTPUTS}"


def verify_static_shapes(module: ModuleOp, options: Options) -> None:
    first: dict[Operation, UnknownSize] = {}
    for size in unknown_sizes(module, options):
        if size.op is not None:
            first.setdefault(size.op, size)
    if not first:
        return
    has_nms = any(_kind(op) == "NonMaxSuppression" for op in module.walk())
    has_detection = any(op.dialect_name() == "detection" for op in module.walk())
    notes: list[str] = []
    for op, size in first.items():
        place = f"{size.place}: " if size.place else ""
        notes += [
            f"{place}{size.subject}: {size.what}: {size.cause}",
            f"note: {_advice(op, has_nms, has_detection)}",
        ]
    where = f"{len(first)} operation{'s' * (len(first) > 1)}"
    raise InvalidModelError(
        f"sizes depend on data at {where}", *notes, place=next(iter(first.values())).place
    )


def _kind(op: Operation | None) -> str:
    return getattr(op, "kind", "")


def _advice(op: Operation, has_nms: bool, has_padded: bool) -> str:
    kind, outer = _kind(op), op
    while outer is not None and _kind(outer) not in ("Loop", "Scan"):
        outer = outer.parent_op()
    if outer is not None:
        return "--batch-loops removes the loop if its trips are independent, or says why not"
    if kind == "NonMaxSuppression":
        return _PAD
    if has_nms and kind in ("NonZero", "Compress", "If"):
        return f"if it leads to an NMS, {_PAD}"
    if kind == "Slice" and has_padded:
        return f"if it drops the padding of detections, {_OUTPUTS}; that pass says what else needs the exact size"
    if "." in kind:
        return "--load can add a shape rule for it"
    return "-O may resolve it; otherwise --outputs cuts the model before it"
