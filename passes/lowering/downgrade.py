"""Moves a module to an earlier opset: legalises it for that opset, then writes each node in its earlier form."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects.onnx.functions import functions_of
from ...dialects.onnx.operations import ConstantOp, NoValueOp, OnnxOp
from ...dialects.onnx.opsets import state_opsets, stated_opsets
from ...ops import schemas
from ...values.errors import UnsupportedError
from ..framework.graph import Graph
from ..framework.inspection import graphs_of, visited
from ..framework.legalization import legalize
from ..framework.options import INLINING, MARKED_FUNCTIONS, Options
from ..framework.target import Target
from . import newer_arguments, newer_operators
from .earlier_forms import Form, TooNew, earlier_form
from .upgrade import needed_opsets, upgrade_opset

LOWEST_OPSET = 11


def downgrade_opset(module: ModuleOp, version: int, options: Options) -> None:
    """Raises one error for all the nodes that the opset cannot express."""
    present = needed_opsets(module)[""]
    if version < LOWEST_OPSET:
        raise UnsupportedError(
            f"the model has opset {present}, and cannot be lowered to {version}",
            f"note: lowering ends at opset {LOWEST_OPSET}",
        )
    if present > schemas.newest_opsets()[""]:
        raise UnsupportedError(f"the model has opset {present}, which is unknown, so it cannot be lowered")
    upgrade_opset(module, present, options)  # functions and text may mix versions

    def legal(op: Operation, graph: Graph) -> bool | str:
        try:
            if isinstance(op, OnnxOp):
                earlier_form(op, graph, version)
        except TooNew as lacking:
            return str(lacking)
        return True

    rules = newer_arguments.RULES + newer_operators.RULES
    target = Target(f"opset {version}", "", legal, rules, families=frozenset({INLINING, MARKED_FUNCTIONS}))
    legalize(module, replace(options, target=target, of_pass={"version": version}))
    forms = [
        form
        for graph in graphs_of(module, options)
        for op in visited(graph)
        if isinstance(op, OnnxOp) and (form := earlier_form(op, graph, version))
    ]
    former_operands = dict.fromkeys(value.owner for form in forms for value in form.op.operands)
    for form in forms:
        _restate(form)
    for holder in (module, *functions_of(module).values()):
        if (stated := stated_opsets(holder)) is not None:
            state_opsets(holder, stated | {"": version})
    for op in former_operands:
        if isinstance(op, ConstantOp | NoValueOp) and op.results[0].first_use is None:
            Rewriter.erase_op(op)


def _restate(form: Form) -> None:
    op, operands = form.op, []
    assert op.parent is not None
    for given in form.inputs:
        if not isinstance(given, SSAValue):
            made = NoValueOp.new() if given is None else ConstantOp.of(given)
            op.parent.insert_op_before(made, op)
            given = made.results[0]
        operands.append(given)
    op.operands, op.properties = operands, form.attributes
    if form.results < len(op.results):
        types = op.result_types[: form.results]
        new = type(op).make(operands, types, op.properties, op.attributes, (), op.location)
        Rewriter.replace_op(op, new, [*new.results, *[None] * (len(op.results) - form.results)])
