"""The plug-in through which xDSL's own tools find our dialects and passes."""

from __future__ import annotations

import sys
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from xdsl.universe import Universe

if TYPE_CHECKING:
    from xdsl.context import Context
    from xdsl.dialects.builtin import ModuleOp

    from ..passes.framework.passes import OnnxPass

# Every xDSL tool loads this module, so it names the passes without importing them.
PASS_NAMES = (
    "onnx-optimize",
    "onnx-hybrid-transform",
    "onnx-shape-inference",
    "onnx-annotate-shapes",
    "onnx-canonicalize",
    "onnx-cse",
    "constprop-onnx",
    "decompose-onnx",
    "recompose-onnx",
    "onnx-inline",
    "onnx-convert-opset",
    "onnx-decompose-operators",
    "onnx-convert-batch",
    "onnx-convert-layout",
    "onnx-convert-int32",
    "onnx-convert-float16",
    "detection-batch-loops",
    "detection-fuse",
    "detection-pad",
    "detection-threshold-first",
    "onnx-verify-static-shapes",
)


def _dialect(name: str) -> Any:
    return getattr(import_module("..dialects.onnx.dialect", __package__), f"{name}_dialect")()


def _pass(name: str) -> Any:
    """Our pass, made to run as a job, with the installed extensions and with xDSL's kind of error."""
    from .extensions import all_passes

    cls = next(cls for cls in all_passes() if cls.name == name)
    return type(cls.__name__, (cls,), {"apply": _apply, "__doc__": cls.__doc__})


def _apply(step: OnnxPass, context: Context, module: ModuleOp) -> None:
    from xdsl.utils.exceptions import DiagnosticException

    from ..driver.report import Report
    from ..passes.framework.options import Options
    from ..targets.mlir import TARGET
    from ..values.errors import XonnxError
    from .extensions import installed_extensions
    from .job import Job, run

    report = Report(keep_remarks=bool(step.reported))
    try:
        run(
            Job(Options(target=TARGET, extensions=tuple(installed_extensions()), report=report), [step]),
            module,
        )
    except XonnxError as error:
        raise DiagnosticException(str(error)) from None
    for remark in report.remarks:
        if remark.kind == "missed" and remark.rule in step.reported:
            print(f"{remark.place or '<module>'}: remark: {remark}", file=sys.stderr)


UNIVERSE = Universe(
    all_dialects={name: partial(_dialect, name) for name in ("onnx", "detection")},
    all_passes={name: partial(_pass, name) for name in PASS_NAMES},
)
