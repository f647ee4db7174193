"""Brings a module into the form that an .onnx file can hold: standard operators of one opset."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from ..dialects.operations import OnnxOp
from ..dialects.opsets import UNVERSIONED_OPSETS, Opsets, state_opsets, stated_opsets
from .options import EXPORT, SHAPE_INFERENCE, Options
from .transform import transform


def exportable(module: ModuleOp, options: Options | None = None) -> ModuleOp:
    """`module` itself if it can be written as it is, else a lowered copy."""
    if stated_opsets(module) is not None and not any(map(_needs_lowering, module.walk())):
        return module
    module = module.clone()
    options = replace(options or Options(), skip=frozenset(), exact=False, max_rewrites=None, annotate=True)
    transform(module, replace(options, families=frozenset({SHAPE_INFERENCE, EXPORT})))
    if stated_opsets(module) is None:
        versions, opsets = {"": UNVERSIONED_OPSETS[""]}, Opsets(None)
        for op in module.walk():
            if (
                isinstance(op, OnnxOp)
                and (schema := opsets.schema_of(op))
                and schema.domain in UNVERSIONED_OPSETS
            ):
                versions[schema.domain] = max(versions.get(schema.domain, 1), schema.version)
        state_opsets(module, versions)
    return module


def _needs_lowering(op: object) -> bool:
    return isinstance(op, OnnxOp) and (
        op.pinned_version is not None or op.kind == "Dim" or op.name.startswith("detection.")
    )
