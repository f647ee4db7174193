"""What must hold of the IR after a rewrite: dominance, terminators, and operations that verify."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.func import ReturnOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator
from xdsl.utils.exceptions import DiagnosticException

from ....dialects.onnx.diagnostics import describe
from ....dialects.onnx.operations import OnnxOp
from ....dialects.onnx.verifier import check_operation
from ....driver.semantics import ABSENT
from ....ir.internals import is_result
from ....values.dim import equal
from ....values.errors import InvalidModelError
from ....values.fact import VARYING, Fact
from ..graph import Graph
from .journal import Changes


def violations(changes: Changes, graph: Graph) -> Iterator[str]:
    """Each is a sentence. Only the first is sure to make sense."""
    live = graph.worklist.positions
    touched = [op for op in changes.touched if op in live]
    rewired = [use for replacement in changes.replacements for use in replacement.readers if use[0] in live]
    uses = [*rewired, *((op, index) for op in touched for index in range(len(op.operands)))]
    for op, index in uses:
        if index < len(op.operands) and (reason := _why_unavailable(op.operands[index], op, graph)):
            yield f"operand {index} of {describe(op)} {reason}"
    for block in changes.blocks:
        parent, last = block.parent_op(), block.last_op
        is_live = parent is graph.root or parent in live
        if parent is not None and is_live and not _is_free_form(parent) and not _may_terminate(last):
            yield f"a block of {describe(parent)} has no terminator"
    # A new operand cannot make a node malformed, but other dialects verify types too.
    foreign = (op for op, _ in rewired if not isinstance(op, OnnxOp))
    parents = (op.parent_op() for op in touched if op.next_op is None)
    for op in dict.fromkeys((*touched, *foreign, *(op for op in parents if op in live))):
        if op is not None and (reason := _why_malformed(op, graph)):
            yield f"{describe(op)} is malformed: {reason}"


def contradicts(old: Fact, new: Fact) -> bool:
    """Whether no value can have both types. One may say more than the other."""
    if (old is ABSENT) != (new is ABSENT):
        return "unknown" not in (old.kind, new.kind) or old.kind != new.kind
    if "unknown" in (old.kind, new.kind):
        return False
    if old.kind != new.kind or (old.dtype and new.dtype and old.dtype is not new.dtype):
        return True
    if old.shape is None or new.shape is None:
        return False
    return len(old.shape) != len(new.shape) or any(
        VARYING not in (a, b) and equal(a, b) is False for a, b in zip(old.shape, new.shape)
    )


def _why_unavailable(value: SSAValue, user: Operation, graph: Graph) -> str | None:
    positions = graph.worklist.positions
    if is_result(value) and value.op in positions:
        block, source = value.op.parent, describe(value.op)
    elif isinstance(value, BlockArgument) and value in value.block.args[value.index : value.index + 1]:
        block, source = value.block, "a block's argument"
    else:
        return "comes from an operation that was erased, or never inserted"
    beside = block and _ancestor_beside(user, block)
    if block is None or beside is None:
        return f"comes from {source}, inside a region that it is not in"
    parent = block.parent_op()
    is_ordered = beside.parent is block and (parent is graph.root or not (parent and _is_free_form(parent)))
    if is_result(value) and is_ordered and not graph.precedes(value.op, beside):
        return "is its own result" if value.op is beside else f"comes from {source}, which stands after it"
    return None


def _ancestor_beside(op: Operation | None, block: Block) -> Operation | None:
    """`op`, or the operation around it, that is in the region of `block` and can see its values."""
    while op is not None and op.parent_region() is not block.parent:
        op = op.parent_op()
        if op is not None and op.has_trait(IsolatedFromAbove, value_if_unregistered=False):
            return None
    return op


def _is_free_form(op: Operation) -> bool:
    """Whether its blocks need no terminator, and may be graphs without an order."""
    return op.has_trait(NoTerminator, value_if_unregistered=True)


def _may_terminate(op: Operation | None) -> bool:
    return op is not None and op.has_trait(IsTerminator, value_if_unregistered=True)


def _why_malformed(op: Operation, graph: Graph) -> str | None:
    try:
        if isinstance(op, OnnxOp):
            check_operation(op, graph.onnx.opsets(op))
        elif not _awaits_types(op, graph):
            op.verify(verify_nested_ops=False)
    except InvalidModelError as error:
        return error.message
    except DiagnosticException as error:
        return str(error).partition("\n")[0]
    return None


def _awaits_types(op: Operation, graph: Graph) -> bool:
    """Values of a dialect with semantics get their types once the function is done. Until then, facts count."""
    owner = graph.dialects.owner
    if owner(op) is not None and not isinstance(op, ReturnOp):
        return True
    yields = (block.last_op for region in op.regions for block in region.blocks if block.last_op)
    read = (value for reader in (op, *yields) for value in reader.operands)
    return any(is_result(value) and owner(value.op) is not None for value in read)
