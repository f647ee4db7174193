"""The default target: standard ONNX, from which no later tool loses anything."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.onnx.operations import OnnxOp
from ...formats import files
from ...ir.internals import ops_under
from ...ops.traits import Trait
from ...passes.framework.graph import Graph, Op
from ...passes.framework.options import Options
from ...passes.framework.target import Format, Output, Target
from ...passes.lowering.standard import is_standard
from . import guarded_failures
from .known_blocks import part_of_known_block
from .onnxruntime_gaps import slow_in_onnxruntime
from .residual_labels import respell_residual_sizes

if TYPE_CHECKING:
    from ..runners import Runner


def _legal(op: Operation, graph: Graph | None = None) -> bool | str:
    if op.dialect_name() == "onnx" or isinstance(op, func.FuncOp | func.CallOp | func.ReturnOp | ModuleOp):
        return True
    return "it has no expansion in standard ONNX" if isinstance(op, OnnxOp) else "ONNX has no such operator"


def _is_ready(module: ModuleOp, options: Options) -> bool:
    one_of_each = {type(op): op for op in ops_under(module)}
    return is_standard(module) and all(_legal(op) is True for op in one_of_each.values())


def _standardize(module: ModuleOp, options: Options) -> None:
    from ...passes.lowering.upgrade import standardize

    standardize(module, options)


def _avoids(op: Op, graph: Graph) -> str | None:
    if op.kind == "Compress" and "Compress" not in graph.original_kinds:
        return "some back ends have NonZero and Gather but no Compress"
    traits_of = graph.onnx.registry.traits_of
    if graph.has(op, Trait.SIZE_DEPENDS_ON_DATA) and not any(
        Trait.SIZE_DEPENDS_ON_DATA in traits_of(kind) or kind.startswith("detection.")
        for kind in graph.original_kinds
    ):
        return "its size depends on data, which no size of the model did"
    return slow_in_onnxruntime(op, graph)


def _write(module: ModuleOp, path: str, options: Options, output: Output) -> None:
    files.write_module(module, path, format="onnx", external_data=output.external_data)


def _write_text(module: ModuleOp, path: str, options: Options, output: Output) -> None:
    files.write_module(module, path, format="onnxtxt")


def _text(module: ModuleOp, options: Options, output: Output) -> str:
    from ...formats.onnx.files import print_onnx_text

    return print_onnx_text(module)


def _runner(options: Options, libraries: Sequence[str]) -> Runner:
    from .runner import OnnxRuntime

    return OnnxRuntime(libraries)


TARGET = Target(
    "onnx",
    "Standard ONNX, safe for every later tool",
    legal=_legal,
    rules=guarded_failures.RULES,
    avoids=_avoids,
    keeps=part_of_known_block,
    keeps_weight_ranges=True,
    dialects=frozenset({"onnx"}),
    node_cost=1000,  # in onnxruntime, YOLOv5's loop with its filters padded took 12 times as long
    before_legalizing=_standardize,
    is_ready=_is_ready,
    labelling=respell_residual_sizes,
    formats=(
        Format("onnx", (".onnx",), write=_write),
        Format("onnxtxt", (".onnxtxt", ".onnxtext"), _text, _write_text),
    ),
    runner=_runner,
)
