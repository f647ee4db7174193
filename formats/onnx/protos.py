"""ONNX's protobuf classes, without the second that importing the `onnx` package takes."""

from __future__ import annotations

import importlib.util
import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING


def _load() -> ModuleType:
    name = "onnx.onnx_ml_pb2"
    if name not in sys.modules and (package := importlib.util.find_spec("onnx")) and package.origin:
        path = os.path.join(os.path.dirname(package.origin), "onnx_ml_pb2.py")
        spec = importlib.util.spec_from_file_location(name, path)
        if spec and spec.loader and os.path.exists(path):
            # protobuf keeps one class for each message, so a later `import onnx` gets these very ones.
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
    return importlib.import_module(name)


if TYPE_CHECKING:
    from onnx import onnx_ml_pb2 as pb
else:
    pb = _load()

__all__ = ["pb"]
