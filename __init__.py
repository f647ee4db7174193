"""An ONNX dialect, optimiser and rewrite framework on xDSL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .api.check_rule import check_rule
    from .api.compile import compile
    from .api.detection import Detections, decode_boxes, padded_nms, postprocess
    from .api.facts import Facts, facts
    from .api.files import load, parse, save, to_text
    from .api.info import info
    from .api.nms import nms
    from .api.optimize import optimize
    from .api.xla import jax_function, tensorflow_function
    from .driver.report import Report
    from .driver.semantics import Meaning, Semantics
    from .ops.traits import Trait
    from .passes.framework.extension import Extension
    from .passes.framework.graph import Graph, Op, Value
    from .passes.framework.target import Format, Target
    from .runtime.tuning import warm_up
    from .values.errors import XonnxError
    from .values.tensor import Tensor

# Loaded on first use, so that each caller pays only for the imports it needs.
_HOMES = {
    "Detections": ".api.detection",
    "Extension": ".passes.framework.extension",
    "Facts": ".api.facts",
    "Format": ".passes.framework.target",
    "Graph": ".passes.framework.graph",
    "Meaning": ".driver.semantics",
    "Op": ".passes.framework.graph",
    "Report": ".driver.report",
    "Semantics": ".driver.semantics",
    "Target": ".passes.framework.target",
    "Tensor": ".values.tensor",
    "Trait": ".ops.traits",
    "Value": ".passes.framework.graph",
    "XonnxError": ".values.errors",
    "check_rule": ".api.check_rule",
    "compile": ".api.compile",
    "decode_boxes": ".api.detection",
    "facts": ".api.facts",
    "info": ".api.info",
    "jax_function": ".api.xla",
    "tensorflow_function": ".api.xla",
    "load": ".api.files",
    "nms": ".api.nms",
    "optimize": ".api.optimize",
    "padded_nms": ".api.detection",
    "parse": ".api.files",
    "postprocess": ".api.detection",
    "save": ".api.files",
    "to_text": ".api.files",
    "warm_up": ".runtime.tuning",
}

__all__ = [
    "Detections",
    "Extension",
    "Facts",
    "Format",
    "Graph",
    "Meaning",
    "Op",
    "Report",
    "Semantics",
    "Target",
    "Tensor",
    "Trait",
    "Value",
    "XonnxError",
    "check_rule",
    "compile",
    "decode_boxes",
    "facts",
    "info",
    "jax_function",
    "load",
    "nms",
    "optimize",
    "padded_nms",
    "parse",
    "postprocess",
    "save",
    "tensorflow_function",
    "to_text",
    "warm_up",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xonnx' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__
