"""Runs ONNX files in onnxruntime, for `--check`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib.util import find_spec

from ...values.errors import InputError
from ..runners import CannotCheck, Run
from ..server import Server

_SERVER = Server(
    "onnxruntime",
    """
import onnxruntime

def load(path, *libraries):
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.log_severity_level = 4
    settings.intra_op_num_threads = 1
    for library in libraries:
        settings.register_custom_ops_library(library)
    session = onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"])
    return lambda feed: session.run(None, feed)
""",
)


class OnnxRuntime:
    """A `Runner` on the CPU, without graph optimisations. `libraries` hold custom operators."""

    name = "onnxruntime"
    # Where turns -0.0 into 0.0 on one side only. MaxPool drops a NaN or its neighbours, by their order.
    careless_kinds = frozenset({"Where", "MaxPool"})

    def __init__(self, libraries: Sequence[str] = ()) -> None:
        for library in libraries:
            if not os.path.isfile(library):
                raise InputError("there is no such library of operators", place=library)
        self._libraries = tuple(map(os.path.abspath, libraries))

    def load(self, path: str) -> Run:
        if find_spec("onnxruntime") is None:
            raise CannotCheck("onnxruntime is not installed", "note: pip install onnxruntime")
        return _SERVER.load(path, *self._libraries)
