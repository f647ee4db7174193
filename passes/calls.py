"""Inlining of calls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from ..dialects.attributes import ReferenceAttr
from ..dialects.functions import ATTRIBUTE_DEFAULTS
from ..dialects.marks import mark_of
from ..dialects.operations import RESULT_DIMS, CallOp, CustomOp, OnnxOp
from ..dialects.opsets import Opsets, state_opsets, stated_opsets
from ..driver.rules import RuleSet
from .graph import Graph, Op, Value
from .options import INLINING

RULES = RuleSet()
rewrite = RULES.rewrite

MAX_INLINED_OPERATIONS = 2_000_000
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
    size = _inlined_size(callee, graph.onnx.functions, {})
    if size is None:
        return graph.decline("the function is recursive")
    if size > MAX_INLINED_OPERATIONS:
        return graph.decline(f"it would become {size} operations")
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


def _inlined_size(
    function: FuncOp, functions: Mapping[str, FuncOp], sizes: dict[FuncOp, int | None]
) -> int | None:
    """None if it calls itself, however indirectly."""
    if function not in sizes:
        sizes[function] = None
        total = 0
        for op in function.walk():
            callee = functions.get(op.callee) if isinstance(op, CallOp) else None
            size = 1 if callee is None else _inlined_size(callee, functions, sizes)
            if size is None:
                return None
            total += size
        sizes[function] = total
    return sizes[function]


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
