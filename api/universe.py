"""The plug-in through which xDSL's own tools find our dialects and passes."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

from xdsl.universe import Universe

# Every xDSL tool loads this module, so it names the passes without importing them.
PASS_NAMES = (
    "onnx-optimize",
    "onnx-hybrid-transform",
    "onnx-shape-inference",
    "onnx-annotate-shapes",
    "onnx-canonicalize",
    "constprop-onnx",
    "decompose-onnx",
    "recompose-onnx",
    "onnx-inline",
    "detection-batch-loops",
    "detection-fuse",
    "detection-pad",
    "onnx-verify-static-shapes",
)


def _dialect(name: str) -> Any:
    return getattr(import_module("..dialects.onnx.dialect", __package__), f"{name}_dialect")()


def _pass(name: str) -> Any:
    from ..passes.framework.passes import PASSES

    return next(cls for cls in PASSES if cls.name == name)


UNIVERSE = Universe(
    all_dialects={name: partial(_dialect, name) for name in ("onnx", "detection")},
    all_passes={name: partial(_pass, name) for name in PASS_NAMES},
)
