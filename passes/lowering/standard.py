"""Tells whether a module is standard ONNX already. Most are, and then no upgrade is imported."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ...dialects.detection.marks import mark_of
from ...dialects.onnx.annotations import METADATA
from ...dialects.onnx.operations import OnnxOp
from ...dialects.onnx.opsets import stated_opsets
from ...ir.internals import ops_under


def is_standard(module: ModuleOp) -> bool:
    """Whether `upgrade.standardize` has nothing to do, but for the opset that the detection dialect needs."""
    return stated_opsets(module) is not None and not any(
        op.pinned_version is not None or op.kind == "Dim" if isinstance(op, OnnxOp) else would_lose_mark(op)
        for op in ops_under(module)
    )


def would_lose_mark(op: Operation) -> bool:
    """A file keeps a function's metadata, but not its attributes."""
    return isinstance(op, FuncOp) and METADATA not in op.attributes and mark_of(op) is not None
