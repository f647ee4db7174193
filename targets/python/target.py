"""The target of `xonnx.compile` and of `.py` files: whatever has a kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.onnx.opsets import Opsets, stated_opsets
from ...passes.detection.extension import ThresholdFirstPass
from ...passes.framework.extension import registry_with
from ...passes.framework.graph import Graph
from ...passes.framework.options import (
    INLINING,
    MARKED_FUNCTIONS,
    SHAPE_INFERENCE,
    Options,
)
from ...passes.framework.target import Format, Output, Target
from ...passes.lowering.upgrade import needed_opsets, upgrade_opset
from ...runtime.lowering import missing_kernel
from ...runtime.program import Program
from ..mlir import MLIR

if TYPE_CHECKING:
    from ..runners import Runner


def _legal(op: Operation, graph: Graph) -> bool | str:
    missing = missing_kernel(op, graph.opsets)
    return missing is None or f"there is no kernel for {missing}"


def _is_ready(module: ModuleOp, options: Options) -> bool:
    registry = registry_with(options.extensions)
    scopes = ((top, Opsets.around(top, registry)) for top in module.body.ops)
    return not any(missing_kernel(op, opsets) for top, opsets in scopes for op in top.walk())


def _state_opsets(module: ModuleOp, options: Options) -> None:
    if stated_opsets(module) is None:
        upgrade_opset(module, needed_opsets(module)[""], options)


def _source(module: ModuleOp, options: Options, output: Output) -> str:
    return Program(module, options.extensions).source


def _runner(options: Options, libraries: Sequence[str]) -> Runner:
    from .runner import Kernels

    return Kernels(options.extensions)


TARGET = Target(
    "python",
    "A program on NumPy and Numba, as xonnx.compile runs it",
    legal=_legal,
    families=frozenset({SHAPE_INFERENCE, INLINING, MARKED_FUNCTIONS}),
    fold_limit=1 << 24,  # no weights are written, so constants may grow
    node_cost=4000,  # YOLOv5's loop with its filters padded took 8 times as long as in onnxruntime
    before_passes=_state_opsets,
    # In NumPy a filter is cheap and Sigmoid is dear: with this, detectors' heads ran up to 12 times as fast.
    after_optimizing=ThresholdFirstPass().run,
    is_ready=_is_ready,
    formats=(Format("python", (".py",), _source),),
    runner=_runner,
    runner_format=MLIR,
)
