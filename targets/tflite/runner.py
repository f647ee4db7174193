"""Runs .tflite files in LiteRT, for `--check`."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

import numpy as np

from ...formats.files import read_file
from ...formats.io.weights_in import WeightSource
from ...formats.tflite.detection import postprocess_options
from ...formats.tflite.file import Subgraph, read_model
from ..runners import BeyondRuntime, CannotCheck, Feed, Refused, Run
from ..server import Server
from .postprocess import NAME, written_rows

_SERVER = Server(
    "LiteRT",
    """
import numpy
from ai_edge_litert.interpreter import Interpreter, OpResolverType

def load(path):
    Interpreter(path)

    def run(feed):
        # The default delegate cannot take an empty tensor. Variables outlast a call, so each gets a new interpreter.
        kernels = "AUTO" if all(x.size for x in feed.values()) else "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
        interpreter = Interpreter(path, num_threads=1, experimental_op_resolver_type=OpResolverType[kernels])
        inputs = list(zip(interpreter.get_input_details(), feed.values()))
        for details, array in inputs:
            interpreter.resize_tensor_input(details["index"], array.shape)
        interpreter.allocate_tensors()
        for details, array in inputs:
            interpreter.set_tensor(details["index"], array)
        interpreter.invoke()
        return [
            interpreter.get_tensor(x["index"]) if x["shape"].all() else numpy.empty(x["shape"], x["dtype"])
            for x in interpreter.get_output_details()
        ]

    return run
""",
)


class LiteRt:
    """A `Runner` on the CPU, with LiteRT's default delegate. It makes a first call of the first signature."""

    name = "LiteRT"
    # Its clamps and maxima drop a NaN, as do its Exp and Log. An infinite sum may become the largest finite number.
    careless_kinds: frozenset[str] = frozenset(
        """Add Clip Conv Div Exp Gemm GlobalMaxPool HardSigmoid HardSwish Log
        MatMul Max MaxPool Min Mul ReduceMax ReduceMin Relu Sigmoid Softmax Sub Tanh""".split()
    )

    def load(self, path: str) -> Run:
        if find_spec("ai_edge_litert") is None:
            raise CannotCheck("LiteRT is not installed", "note: pip install 'xonnx[tflite]'")
        run = _SERVER.load(path)
        main = read_model(read_file(path), WeightSource.beside(path)).subgraphs[0]
        names = [main.slots[index].name for index in main.inputs]

        def in_order(feed: Feed, seconds: float) -> list[Any]:
            is_named = feed.keys() >= set(names) and len(set(names)) == len(names)
            arrays = [np.asarray(feed[name]) for name in (names if is_named else feed)]
            try:
                return _without_stale_rows(main, run({str(n): x for n, x in enumerate(arrays)}, seconds))
            except Refused as refusal:
                if all(x.size for x in arrays):
                    raise
                raise BeyondRuntime(str(refusal)) from None

        return in_order


def _without_stale_rows(main: Subgraph, outputs: list[Any]) -> list[Any]:
    """The post-process leaves rows past its count as they were. Elsewhere they are zeros."""
    by_tensor = dict(zip(main.outputs, outputs))
    for op in main.operators:
        if op.name == f"custom {NAME}" and by_tensor.keys() >= set(op.outputs):
            is_stale = written_rows(postprocess_options(op.custom_options)) >= by_tensor[op.outputs[3]][0]
            for index in op.outputs[:3]:
                by_tensor[index][:, is_stale] = 0
    return outputs
