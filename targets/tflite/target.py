"""The target `tflite`: what is legal, how a module gets there, and its file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.onnx import functions
from ...dialects.onnx.operations import OnnxOp
from ...driver.bookkeeping import operations_in
from ...formats.io.atomic import replace_file
from ...formats.io.weights_users import refuse_to_replace_weights
from ...formats.tflite.reader import read_verbatim
from ...formats.tflite.writer import write_plan
from ...ops import schemas
from ...passes.framework.graph import Graph
from ...passes.framework.options import INLINING, MARKED_FUNCTIONS, SHAPE_INFERENCE, Options
from ...passes.framework.target import Format, Obstacle, Output, Target
from ...passes.framework.transform import transform
from ...passes.lowering.upgrade import upgrade_opset
from ...passes.transformers.extension import MAKING_BLOCKS
from ...values.errors import InputError, placed
from ...values.fact import RankUnknown
from .planning import plan_of
from .postprocess import NAME, why_not_fused
from .rules import RULES
from .tracer import Tracer, attempt, objection

if TYPE_CHECKING:
    from ..runners import Runner

_FAMILIES = frozenset({SHAPE_INFERENCE, INLINING, MARKED_FUNCTIONS})


def _legal(op: Operation, graph: Graph) -> bool | str:
    if isinstance(op, OnnxOp):
        return objection(op, graph) or True
    return isinstance(op, func.FuncOp | func.ReturnOp) or "it is no ONNX operator"


def _obstacles(graph: Graph) -> Iterator[Obstacle]:
    """Inputs and outputs that no tensor can stand for."""
    function = graph.root
    if not isinstance(function, func.FuncOp) or functions.is_private(function):
        return
    last, tracer = function.body.block.last_op, Tracer(graph, is_trial=True)
    assert last is not None
    sides = (
        ("input", functions.input_names(function), function.args),
        ("output", functions.output_names(function), last.operands),
    )
    for side, names, values in sides:
        for name, value in zip(names, values):
            if why := attempt(lambda value=value: tracer.exact(value)):
                yield Obstacle(f"{side} {name!r}", None, why)


def _to_newest_opset(module: ModuleOp, options: Options) -> None:
    """Lowerings are written for one version of each operator."""
    upgrade_opset(module, schemas.newest_opsets()[""], options)


def _require_fusion(module: ModuleOp, options: Options) -> None:
    missed: list[str] = []

    def inspect(graph: Graph) -> None:
        for op in operations_in(graph.root):
            graph.current = graph.cursor = op
            why = None
            if isinstance(op, OnnxOp) and op.kind == "detection.postprocess":
                try:
                    why = why_not_fused(op, graph)
                except RankUnknown:
                    why = "the rank of its scores is unknown"
            elif graph.kind(op) in ("NonMaxSuppression", "detection.nms"):
                why = "the operator decodes boxes from anchors, and these do not come from such a decoding"
                why += "\nnote: --attach-postprocess adds the operator to a model's head"
            missed.extend(
                f"{graph.dialects.describe(op)[0]} cannot become {NAME}: {why}".split("\n") if why else ()
            )

    transform(module, replace(options.unlimited(*_FAMILIES), inspect=inspect))
    if missed:
        raise InputError(*missed, "note: --require-fusion makes this an error")


def _write(module: ModuleOp, path: str, options: Options, output: Output) -> None:
    plan = plan_of(module, options)
    refuse_to_replace_weights(path)
    with placed(path), replace_file(path) as file:
        write_plan(plan, file, output.external_data)


def _runner(options: Options, libraries: Sequence[str]) -> Runner:
    from .runner import LiteRt

    return LiteRt()


TARGET = Target(
    "tflite",
    "Builtin operators for LiteRT, with the fused detection post-process",
    legal=_legal,
    obstacles=_obstacles,
    rules=RULES,
    skip=MAKING_BLOCKS | {"expand_nms"},
    families=_FAMILIES,
    node_cost=1000,  # YOLOv5's loop with its filters padded took many times as long
    reread=read_verbatim,
    has_signatures=True,
    has_optional_inputs=False,
    before_passes=_to_newest_opset,
    require_fusion=_require_fusion,
    formats=(Format("tflite", (".tflite",), write=_write),),
    runner=_runner,
)
