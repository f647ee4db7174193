"""An ONNX dialect, optimiser and rewrite framework on xDSL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .api.check_rule import check_rule
    from .api.compile import compile
    from .api.detection import Detections, decode_boxes, padded_nms, postprocess
    from .api.files import load, save
    from .api.nms import nms
    from .api.optimize import optimize
    from .driver.report import Report
    from .driver.semantics import Meaning, Semantics
    from .ops.traits import Trait
    from .passes.framework.extension import Extension
    from .passes.framework.target import Format, Target
    from .values.errors import XonnxError

# Loaded on first use, so that each caller pays only for the imports it needs.
_HOMES = {
    "Detections": ".api.detection",
    "Extension": ".passes.framework.extension",
    "Meaning": ".driver.semantics",
    "Report": ".driver.report",
    "Semantics": ".driver.semantics",
    "Target": ".passes.framework.target",
    "Format": ".passes.framework.target",
    "Trait": ".ops.traits",
    "XonnxError": ".values.errors",
    "check_rule": ".api.check_rule",
    "compile": ".api.compile",
    "decode_boxes": ".api.detection",
    "load": ".api.files",
    "nms": ".api.nms",
    "optimize": ".api.optimize",
    "padded_nms": ".api.detection",
    "postprocess": ".api.detection",
    "save": ".api.files",
}

__all__ = [
    "Detections",
    "Extension",
    "Format",
    "Meaning",
    "Report",
    "Semantics",
    "Target",
    "Trait",
    "XonnxError",
    "check_rule",
    "compile",
    "decode_boxes",
    "load",
    "nms",
    "optimize",
    "padded_nms",
    "postprocess",
    "save",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xonnx' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__
