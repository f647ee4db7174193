"""Brings a module into the form that an .onnx file can hold: standard operators of one opset."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from ..dialects.operations import OnnxOp
from ..dialects.opsets import stated_opsets
from .options import EXPORT, SHAPE_INFERENCE, Options
from .transform import transform


def exportable(module: ModuleOp, options: Options | None = None) -> ModuleOp:
    """`module` itself if it can be written as it is, else a lowered copy."""
    if stated_opsets(module) is not None and not any(map(_needs_lowering, module.walk())):
        return module
    from .upgrade import adopt_opsets, lowering_options, needed_opsets

    module, options = module.clone(), replace(options or Options(), annotate=True)
    adopt_opsets(module, needed_opsets(module), options)
    transform(module, lowering_options(options, SHAPE_INFERENCE, EXPORT))
    return module


def _needs_lowering(op: object) -> bool:
    return isinstance(op, OnnxOp) and (
        op.pinned_version is not None or op.kind == "Dim" or op.name.startswith("detection.")
    )
