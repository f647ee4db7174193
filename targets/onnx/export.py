"""Brings a module into the form that an .onnx file can hold: standard operators of one opset."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ...dialects.detection.marks import mark_of
from ...dialects.onnx.annotations import METADATA
from ...dialects.onnx.operations import OnnxOp
from ...dialects.onnx.opsets import stated_opsets
from ...passes.framework.options import EXPORT, MARKED_FUNCTIONS, SHAPE_INFERENCE, Options
from ...passes.framework.transform import transform


def exportable(module: ModuleOp, options: Options | None = None) -> ModuleOp:
    """`module` itself if it can be written as it is, else a lowered copy."""
    if stated_opsets(module) is not None and not any(map(_needs_lowering, module.walk())):
        return module
    module = module.clone()
    lower(module, options or Options())
    return module


def lower(module: ModuleOp, options: Options) -> None:
    from ...passes.lowering.upgrade import adopt_opsets, lowering_options, needed_opsets

    options = replace(options, annotate=True)
    if any(map(_would_lose_mark, module.body.ops)):
        transform(module, lowering_options(options, SHAPE_INFERENCE, MARKED_FUNCTIONS))
    opsets = needed_opsets(module)
    if holds_detection(module):
        from ...passes.batching.paddings import OLDEST_OPSET

        opsets[""] = max(opsets.get("", 0), OLDEST_OPSET)
    adopt_opsets(module, opsets, options)
    transform(module, lowering_options(options, SHAPE_INFERENCE, EXPORT))


def holds_detection(module: ModuleOp) -> bool:
    return any(op.name.startswith("detection.") for op in module.walk())


def _would_lose_mark(op: object) -> bool:
    """A file keeps a function's metadata, but not its attributes."""
    return isinstance(op, FuncOp) and METADATA not in op.attributes and mark_of(op) is not None


def _needs_lowering(op: object) -> bool:
    if not isinstance(op, OnnxOp):
        return _would_lose_mark(op)
    return op.pinned_version is not None or op.kind == "Dim" or op.name.startswith("detection.")
