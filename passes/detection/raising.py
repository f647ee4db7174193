"""Rules that raise loops, NMS and marked functions to the detection dialect.

Each imports its machinery only when it has met its operator, so that other models do not pay for it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module

from ...dialects.detection.marks import mark_of
from ...dialects.onnx.operations import CallOp
from ...driver.regions import captured_values
from ...driver.rules import RuleSet
from ...values.dtypes import F32, I32, I64
from ...values.fact import RankUnknown
from ..control.loop_view import LoopView
from ..framework.graph import Graph, Op, Value
from ..framework.options import DETECTION, MARKED_FUNCTIONS, PADDING
from . import SELECTING

RULES = RuleSet()
rewrite = RULES.rewrite

EXPANDED_AGAIN = "an .onnx file would need it expanded again, into more nodes"
"""The one reason for a missed fusion that is no fault of the model."""

ON_REQUEST = "detection-on-request"
"""The family of the detection passes that -O lacks. With it, a loop is batched even if that is slower."""

_MOST_RAISED_ROWS = 1 << 16  # for one image, in a result that nothing else makes smaller
_COLLECTING = ("Add", "Cast", "Concat", "Max", "Min", "ScatterElements", "ScatterND", "SequenceInsert")

Results = Sequence[Value | None] | None


def _is_expanded_again(graph: Graph) -> bool:
    return "detection" not in graph.options.target.dialects


def _node_cost(graph: Graph) -> int | None:
    return None if ON_REQUEST in graph.options.families else graph.options.target.node_cost


def _attempt(graph: Graph, work: Callable[[], Results]) -> Results:
    import_module(".batch_selections", __package__)  # it adds its rules to the batcher's
    from ..batching.batcher import Refusal

    try:
        return work()
    except Refusal as refusal:
        return graph.decline(str(refusal))
    except RankUnknown:
        return graph.decline("the rank of a tensor is unknown; --input-shape can give it")


def _is_about_detections(op: Op, graph: Graph) -> bool:
    """Whether it selects boxes, or reads the results of different lengths that such a loop has left."""
    splits = (graph.producer(value, "SplitToSequence") for value in captured_values(op))
    return any(graph.kind(inner) in SELECTING for inner in op.walk()) or any(
        split and _is_filtered(split.operands[0], graph) for split in splits
    )


def _is_filtered(value: Value, graph: Graph) -> bool:
    op = graph.producer(value, "Compress", "Gather")
    if op is None or op.kind == "Compress":
        return op is not None
    indices = graph.producer(op.operands[1], "Squeeze")
    return indices is not None and graph.producer(indices.operands[0], "NonZero") is not None


def _only_counts_and_collects(op: Op, graph: Graph) -> bool:
    """A quick look that spares most recurrent loops the attempt to batch them."""
    return all(graph.producer(slot.yielded, *_COLLECTING) for slot in LoopView(op, graph).carried)


@rewrite("Call", family=MARKED_FUNCTIONS)
def replace_marked_call(op: Op, graph: Graph) -> Results:
    """The call of a function marked as TFLite_Detection_PostProcess -> detection.postprocess"""
    function = graph.onnx.functions.get(op.callee) if isinstance(op, CallOp) else None
    if function is None or mark_of(function) is None:
        return None
    from .marked_calls import replaced_call

    return replaced_call(op, function, graph)


@rewrite("Loop", "Scan", family=DETECTION, exact=False, guarded=False, late=True)
def batch_detection_loop(op: Op, graph: Graph) -> Results:
    """A loop that runs NMS on one image in each trip -> detection.nms on the batch"""
    if not _is_about_detections(op, graph) or not graph.may_reorder_sums(op):
        return None
    from ..batching.loops import batched_loop

    return _attempt(graph, lambda: batched_loop(op, graph, may_grow=True, node_cost=_node_cost(graph)))


@rewrite("Loop", "Scan", family=DETECTION, exact=False, guarded=False, late=True)
def batch_plain_loop(op: Op, graph: Graph) -> Results:
    """Any other loop with independent trips over a tensor's rows -> operations on it, if they are no more"""
    if not _only_counts_and_collects(op, graph) or _is_about_detections(op, graph):
        return None
    if not graph.may_reorder_sums(op):
        return None
    from ..batching.loops import batched_loop

    return _attempt(graph, lambda: batched_loop(op, graph, may_grow=False, node_cost=_node_cost(graph)))


@rewrite("If", family=DETECTION, late=True)
def drop_nms_guard(op: Op, graph: Graph) -> Results:
    """if there are no boxes: nothing, else: nms(boxes) -> nms(boxes), so that it can be fused"""
    selects = any(graph.kind(inner) == "NonMaxSuppression" for inner in op.regions[1].block.ops)
    if not selects or (_is_expanded_again(graph) and PADDING not in graph.options.families):
        return None
    from .nms_limits import guarded_branch

    branch = guarded_branch(op, graph)
    return branch and graph.inline(branch, [])


def _regrouped(nms: Op, graph: Graph) -> list[Op]:
    """Each TopK of a table into which the scores of the rows of `nms` are scattered."""
    found = [nms]
    for kind in ("GatherND", "ScatterND", "TopK"):
        found = [op for x in found for user in graph.users(x.results[0]) if (op := graph.reader(user, kind))]
    return found


@rewrite("NonMaxSuppression", family=DETECTION, late=True)
def fuse_regrouping(op: Op, graph: Graph) -> Results:
    """NonMaxSuppression, its rows dealt to a table by image, and the best of each image -> detection.nms"""
    if _is_expanded_again(graph) and PADDING not in graph.options.families:
        return None
    for top in _regrouped(op, graph):
        from .regrouping import fuse_regrouped

        with graph.before(top):
            if fuse_regrouped(top, graph):
                return op.results
    return None


@rewrite("NonMaxSuppression", family=DETECTION, late=True)
def limit_nms(op: Op, graph: Graph) -> Results:
    """nms(..., limit)[:k] -> nms(..., k)[:k], as no image or class has more than k of the first k rows"""
    from .nms_limits import rows_needed

    limit, needed = graph.scalar(graph.operand(op, 2)), rows_needed(op.results[0], graph)
    if limit is None or needed is None or limit <= needed:
        return None
    return graph.rebuild(op, *op.operands[:2], [needed], *op.operands[3:])


@rewrite(*SELECTING, family=PADDING, late=True)
def pad_nms(op: Op, graph: Graph) -> Results:
    """NonMaxSuppression, the filters before it and the work on its rows -> fixed sizes and a count"""
    from .nms_fusion import pad

    return _attempt(graph, lambda: pad(op, graph))


@rewrite("NonMaxSuppression", family=DETECTION, unless=PADDING, late=True)
def fuse_nms(op: Op, graph: Graph) -> Results:
    """NonMaxSuppression, with any gather, top-k and pad after it -> detection.nms"""
    if _is_expanded_again(graph) and not graph.report.keep_remarks:
        return None
    from .nms_fusion import fusion
    from .nms_raising import raised

    def fuse() -> Results:
        stretch = fusion(op, graph)
        rows = raised(op, graph, _MOST_RAISED_ROWS) if stretch is None else None
        if _is_expanded_again(graph):
            return graph.decline(EXPANDED_AGAIN)
        return rows if stretch is None else stretch.commit()

    return _attempt(graph, fuse)


@rewrite("detection.nms", family=DETECTION, after=["Transpose"])
def absorb_score_transpose(op: Op, graph: Graph) -> Results:
    """detection.nms(boxes, transpose(scores)) -> detection.nms with the other `classes_last`"""
    moved = graph.producer(op.operands[1], "Transpose")
    if moved is None or graph.attr(moved, "perm") != (0, 2, 1):
        return None
    last = None if graph.attr(op, "classes_last") else 1
    return graph.rebuild(op, op.operands[0], moved.operands[0], *op.operands[2:], classes_last=last)


@rewrite("detection.nms", family=DETECTION, exact=False, guarded=False, late=True)
def fuse_postprocess(op: Op, graph: Graph) -> Results:
    """detection.nms(decode(encodings, anchors), scores) -> detection.postprocess"""
    if _is_expanded_again(graph) or not graph.may_reorder_sums(op):
        return None
    from .decode_fusion import fused_postprocess

    return _attempt(graph, lambda: fused_postprocess(op, graph))


@rewrite("Cast", family=DETECTION)
def drop_casts_of_counts(op: Op, graph: Graph) -> Value | None:
    """float(int(classes or count of a post-process)) -> those, which are whole numbers"""
    inner = graph.producer(op.operands[0], "Cast")
    source = inner and graph.producer(inner.operands[0], "detection.postprocess")
    if inner is None or source is None or inner.operands[0] not in source.results[1:4:2]:
        return None
    types = graph.fact(inner.results[0]).dtype, graph.fact(op.results[0]).dtype
    return inner.operands[0] if types in ((I64, F32), (I32, F32)) else None


REPORTED = frozenset(rule.__name__ for rule in (batch_detection_loop, pad_nms, fuse_nms, fuse_postprocess))
"""The rules whose `missed` remarks are missed fusions."""
