"""Inlining of calls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from ...dialects.detection.marks import mark_of
from ...dialects.onnx.attributes import ReferenceAttr
from ...dialects.onnx.functions import ATTRIBUTE_DEFAULTS
from ...dialects.onnx.limits import MAX_SUBGRAPH_DEPTH, region_depth
from ...dialects.onnx.node import RESULT_DIMS
from ...dialects.onnx.operations import CallOp, CustomOp, OnnxOp
from ...dialects.onnx.opsets import Opsets, state_opsets, stated_opsets
from ...driver.rules import RuleSet
from ...values.errors import UnsupportedError
from ..framework.graph import Graph, Op, Value
from ..framework.options import INLINING

RULES = RuleSet()
rewrite = RULES.rewrite

MAX_CALL_DEPTH = 100

MAX_INLINED_OPERATIONS = 300_000
"""Functions that each call the next twice would double the graph at every level."""


@rewrite("Call", family=INLINING)
def inline_call(op: Op, graph: Graph) -> Sequence[Value] | None:
    """call f(x) -> the body of f, with the call's attributes in place of its references"""
    assert isinstance(op, CallOp)
    callee = graph.onnx.functions.get(op.callee)
    if callee is None or len(callee.body.blocks) != 1 or op.regions:
        return None
    if mark_of(callee) is not None:
        return graph.decline("the function is marked, and its body may be a dummy")
    if __name__ not in graph.memos:
        graph.memos[__name__] = _check_growth(graph)
    added = max(map(region_depth, callee.body.walk()))
    if added and region_depth(op) + added > MAX_SUBGRAPH_DEPTH:
        return graph.decline(f"subgraphs would be nested deeper than the limit of {MAX_SUBGRAPH_DEPTH}")
    if not _adopt_opsets(callee, graph):
        return graph.decline("the function uses other versions of its operators than the caller")
    body = callee.body.clone().block
    defaults = callee.attributes.get(ATTRIBUTE_DEFAULTS)
    bound = {**(defaults.data if isinstance(defaults, DictionaryAttr) else {}), **op.properties}
    for inner in body.walk():
        _bind(inner, bound)
    omitted = [graph.absent() for _ in body.args[len(op.operands) :]]
    return graph.inline(body, [*op.operands, *omitted], copy=True)


def _bind(op: Operation, attributes: Mapping[str, Attribute]) -> None:
    op.attributes.pop(RESULT_DIMS, None)
    for name, value in list(op.properties.items()):
        if isinstance(value, ReferenceAttr):
            if value.parameter.data in attributes:
                op.properties[name] = attributes[value.parameter.data]
            else:
                del op.properties[name]


def _check_growth(graph: Graph) -> int:
    """The operations that inlining adds to the function in hand. Raises past a limit."""
    sizes: dict[Operation, int] = {}
    heights: dict[Operation, int] = {}  # the calls nested within each function

    def refuse(cause: str) -> UnsupportedError:
        if graph.options.is_required or INLINING in graph.options.target.families:
            return UnsupportedError(cause)
        return UnsupportedError(cause, "note: --skip inline_call keeps the calls")

    def inlined_size(function: Operation, depth: int) -> int:
        if depth + heights.get(function, 0) > MAX_CALL_DEPTH:
            raise refuse(f"calls are nested deeper than the limit of {MAX_CALL_DEPTH}")
        if function not in sizes:
            callees = [
                graph.onnx.functions.get(op.callee) if isinstance(op, CallOp) else None
                for op in function.walk()
            ]
            sizes[function] = sum([inlined_size(callee, depth + 1) if callee else 1 for callee in callees])
            heights[function] = max((1 + heights[callee] for callee in callees if callee), default=0)
        return sizes[function]

    growth = inlined_size(graph.root, 0) - sum(1 for _ in graph.root.walk())
    if growth > MAX_INLINED_OPERATIONS:
        raise refuse(f"inlining would add {growth} operations, and the limit is {MAX_INLINED_OPERATIONS}")
    return growth


def _adopt_opsets(callee: FuncOp, graph: Graph) -> bool:
    """Imports into the caller the domains that only the callee has. False if they disagree on an operator."""
    theirs, ours = Opsets.around(callee, graph.onnx.registry), graph.opsets
    if theirs.versions is None or ours.versions is None:
        return theirs.versions is ours.versions
    merged = Opsets({**theirs.versions, **ours.versions}, graph.onnx.registry)
    for op in callee.walk():
        if isinstance(op, OnnxOp) and merged.schema_of(op) is not theirs.schema_of(op):
            return False
        domain = op.domain if isinstance(op, CustomOp) else "?"
        if domain in ours.versions and ours.versions[domain] != theirs.versions.get(domain):
            return False
    holder: Operation | None = graph.current
    while holder is not None and merged.versions != ours.versions:
        if (stated := stated_opsets(holder)) is not None:
            state_opsets(
                holder, stated | {d: v for d, v in theirs.versions.items() if d not in ours.versions}
            )
        holder = holder.parent_op()
    if merged.versions != ours.versions:
        graph.onnx.forget_opsets()
    return True
