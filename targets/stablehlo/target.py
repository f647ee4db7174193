"""The target `stablehlo`: what is legal, how a module gets there, and its file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.onnx.functions import main_function
from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import OnnxOp
from ...formats.io.atomic import replace_file
from ...formats.io.weights_users import refuse_to_replace_weights
from ...ops import schemas
from ...passes.detection.extension import PadDetectionsPass
from ...passes.framework.graph import Graph
from ...passes.framework.options import INLINING, MARKED_FUNCTIONS, SHAPE_INFERENCE, Options
from ...passes.framework.target import Format, Obstacle, Output, Target
from ...passes.framework.transform import transform
from ...passes.lowering.upgrade import upgrade_opset
from ...passes.transformers.extension import MAKING_BLOCKS
from .builder import DEPENDS_ON_DATA
from .lowerings.detection import NMS_ATTRIBUTES
from .table import LOWERINGS
from .text import Function, module_text
from .tracer import Tracer, with_advice

if TYPE_CHECKING:
    from ..runners import Runner

_STRUCTURAL = frozenset({"NoValue", "Return", "Yield", "EntryPoint"})
_SIZED_BY_DATA = frozenset({"Compress", "NonMaxSuppression", "NonZero", "Unique"})


def _legal(op: Operation, graph: Graph) -> bool | str:
    """By the operator alone. `_obstacles` finds what depends on types, attributes and sizes."""
    if not isinstance(op, OnnxOp):
        return isinstance(op, func.FuncOp | func.ReturnOp) or "it is no ONNX operator"
    if op.kind in _SIZED_BY_DATA:
        return with_advice(DEPENDS_ON_DATA, graph)
    if (
        op.kind == "Loop"
        and len(op.results) > len(op.regions[0].block.args) - 2
        and _may_end_early(op, graph)
    ):
        return "it stacks a row for each trip, and the number of trips depends on data"
    if op.kind == "detection.nms" and (
        op.properties.keys() - NMS_ATTRIBUTES or not all(map(is_absent, (*op.operands[5:], *op.results[5:])))
    ):
        return "it has options that the target does not know"
    if op.kind in _STRUCTURAL or (op.kind in LOWERINGS and op.pinned_version is None):
        return True
    return "XLA has no sequences" if "Sequence" in op.kind else "there is no lowering for this operator"


def _may_end_early(loop: OnnxOp, graph: Graph) -> bool:
    last = loop.regions[0].block.last_op
    assert last is not None
    return not all(
        value is None or graph.scalar(value) for value in (graph.operand(loop, 1), last.operands[0])
    )


def _obstacles(graph: Graph) -> Iterable[Obstacle]:
    tracer = Tracer(graph)
    if _is_main(graph.root):
        assert isinstance(graph.root, func.FuncOp)
        tracer.function(graph.root)
    return tracer.obstacles


def _is_main(root: Operation) -> bool:
    return isinstance(module := root.parent_op(), ModuleOp) and root is main_function(module)


def _to_newest_opset(module: ModuleOp, options: Options) -> None:
    """Lowerings are written for one version of each operator."""
    upgrade_opset(module, schemas.newest_opsets()[""], options)


def _pad_inner_sizes(module: ModuleOp, options: Options) -> None:
    if any(
        getattr(op, "kind", "") == "NonMaxSuppression" or op.dialect_name() == "detection"
        for op in module.walk()
    ):
        PadDetectionsPass().run(module, options.unlimited())


def _lowered(module: ModuleOp, options: Options) -> Function:
    found: list[Function] = []

    def trace(graph: Graph) -> None:
        if isinstance(graph.root, func.FuncOp) and _is_main(graph.root):
            found.append((tracer := Tracer(graph)).function(graph.root))
            assert not tracer.obstacles, tracer.obstacles

    transform(module.clone(), replace(options.unlimited(SHAPE_INFERENCE), inspect=trace))
    return found[0]


def _text(module: ModuleOp, options: Options, output: Output) -> str:
    return b"".join(module_text(_lowered(module, options))).decode("ascii")


def _write(module: ModuleOp, path: str, options: Options, output: Output) -> None:
    function = _lowered(module, options)
    refuse_to_replace_weights(path)
    with replace_file(path) as file:
        file.writelines(module_text(function))


def _runner(options: Options, libraries: Sequence[str]) -> Runner:
    from .runner import Xla

    return Xla()


TARGET = Target(
    "stablehlo",
    "StableHLO text for XLA, one file for all sizes of input",
    legal=_legal,
    obstacles=_obstacles,
    skip=MAKING_BLOCKS | {"expand_nms"},
    families=frozenset({SHAPE_INFERENCE, INLINING, MARKED_FUNCTIONS}),
    has_optional_inputs=False,
    before_passes=_to_newest_opset,
    before_legalizing=_pad_inner_sizes,
    formats=(Format("stablehlo", (".mlir",), _text, _write),),
    runner=_runner,
)
