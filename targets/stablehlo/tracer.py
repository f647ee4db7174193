"""Lowers a function node by node, and notes each node that cannot be lowered and why."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...dialects.onnx import functions
from ...dialects.onnx.diagnostics import describe, place_of
from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import ConstantOp, OnnxOp
from ...ops.integer_arithmetic import truncated_quotient
from ...passes.framework.graph import Graph
from ...passes.framework.target import Obstacle
from ...values import dim, dtypes
from ...values.dim import Atom, Dim, Expr
from ...values.errors import InvalidModelError
from ...values.fact import MAX_ITEMS, Fact, RankUnknown
from . import lowerings as lowerings
from .arrays import reshape, with_shape
from .builder import DEPENDS_ON_DATA, Builder, Refusal, Type, Value
from .table import LOWERINGS, Node
from .text import Function, Region

_MISSING_TYPES = (dtypes.STRING, dtypes.C64, dtypes.C128, dtypes.F6E2M3, dtypes.F6E3M2)

# Inference forgets arithmetic on sizes that might overflow. Here it is followed, and asserted not to.
_ON_SIZES: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": np.frompyfunc(truncated_quotient, 2, 1),
    "Cast": lambda x: x,
    "ReduceProd": lambda x, *axes: dim.product(x.flat),
}


class Tracer:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.builder = graph, Builder()
        self.obstacles: list[Obstacle] = []
        self._values: dict[SSAValue, Value] = {}
        self._solved: dict[Atom, Dim] = {}
        self._block: Block | None = None

    def function(self, function: FuncOp) -> Function:
        """It is complete only if there are no `obstacles`, and every operation is legal."""
        builder, names, arguments = self.builder, functions.input_names(function), []
        for name, parameter in zip(names, function.args):
            known = self.graph.table.get(parameter)
            if reason := _unfit(known):
                advice = "\nnote: --input-shape gives an input its rank" * (
                    known.kind == "tensor" and known.shape is None
                )
                self.obstacles.append(Obstacle(f"input {name!r}", None, reason + advice))
                continue
            assert known.dtype is not None
            x = self._values[parameter] = builder.argument(Type(known.dtype, known.dims))
            arguments.append(x.register)
            for axis, size in enumerate(x.shape):
                if isinstance(size, Expr) and not builder.knows(size):
                    builder.define(size.symbols[0], builder.measure(x, axis))
        self._block = function.body.block
        for name, parameter in zip(names, function.args):
            builder.subject = f"input {name!r}"
            if parameter in self._values:
                self._adopt(parameter, self._values[parameter])
        results = self.block(function.body.block, ())
        builder.emit_all("func.return", results or (), ())
        body = Region(arguments, builder.prologue + builder.operations)
        return Function(body, names, functions.output_names(function))

    def block(self, block: Block, arguments: Sequence[Value]) -> list[Value] | None:
        """What it yields, or None if that was not lowered."""
        outer, subject, self._block = self._block, self.builder.subject, block
        try:
            for parameter, x in zip(block.args, arguments):
                self._adopt(parameter, x)
            *operations, last = block.ops
            for op in operations:
                self._lower(op)
            results = [self._values[value] for value in last.operands if value in self._values]
            return results if len(results) == len(last.operands) else None
        finally:
            self._block, self.builder.subject = outer, subject

    def fact(self, value: SSAValue) -> Fact:
        known = self.graph.table.seen_from(self._block, value)
        return known.map_dims(lambda size: dim.substitute(size, self._solved)) if self._solved else known

    def _lower(self, op: Operation) -> None:
        graph = self.graph
        graph.current = graph.cursor = op
        results = [result for result in op.results if not is_absent(result)]
        is_ready = all(value in self._values or is_absent(value) for value in op.operands)
        try:
            if results and is_ready and graph.options.target.objection(op, graph) is None:
                assert isinstance(op, OnnxOp)
                self.builder.subject = describe(op)
                for result, x in zip(op.results, self._lowered(op)):
                    if not is_absent(result):
                        self._adopt(result, x)
                return
        except (Refusal, InvalidModelError) as refusal:
            if str(refusal):  # else the cause is inside its regions, and is listed already
                self.obstacles.append(Obstacle(describe(op), place_of(op), with_advice(str(refusal), graph)))
        except RankUnknown:
            self.obstacles.append(Obstacle(describe(op), place_of(op), "its rank depends on data"))
        for result in results:
            self._stand_in(result)

    def _lowered(self, op: OnnxOp) -> Sequence[Value]:
        if op in self.graph.doomed:
            raise Refusal("it can never run, and XLA compiles every branch")
        for result in op.results:
            if not is_absent(result) and (reason := _unfit(self.fact(result))):
                raise Refusal(reason)
        operands = [self._values.get(value) for value in op.operands]
        if len(op.results) == 1:
            self._follow_sizes(op, operands)
            if (
                known := self._from_contents(self.fact(op.results[0]), isinstance(op, ConstantOp))
            ) is not None:
                return [known]
        results = LOWERINGS[op.kind](Node(op, self), *operands)
        return [results] if isinstance(results, Value) else results

    def _from_contents(self, known: Fact, is_stored: bool) -> Value | None:
        if known.value is not None and (is_stored or known.value.size <= MAX_ITEMS):
            return self.builder.constant(known.value)
        if known.items is None or known.dtype is None or not all(map(self.builder.knows, known.items)):
            return None
        return reshape(self.builder.sizes(known.items), known.dims).to(known.dtype)

    def _follow_sizes(self, op: OnnxOp, operands: Sequence[Value | None]) -> None:
        known, builder = self.fact(op.results[0]), self.builder
        if known.items is None or known.dtype is None or all(map(builder.knows, known.items)):
            return
        given = [x for x in operands if x is not None]
        if op.kind == "Size":
            items = [dim.product(given[0].shape)]
        elif op.kind in _ON_SIZES and all(x.items and all(map(builder.knows, x.items)) for x in given):
            arrays = (np.array(x.items, object).reshape(x.shape) for x in given)  # pyright: ignore
            items = np.array(_ON_SIZES[op.kind](*arrays), object).ravel().tolist()
        else:
            return
        for name, item in zip(known.items, items) if len(items) == len(known.items) else ():
            if isinstance(name, Expr) and name.atom and not builder.knows(name) and item is not None:
                if known.dtype.bits < 64:
                    builder.require_at_most(known.dtype.limits[0], item)
                    builder.require_at_most(item, known.dtype.limits[1])
                self._solved[name.atom] = item

    def _adopt(self, value: SSAValue, x: Value) -> None:
        """Gives `x` the sizes that inference found, which are simpler, and defines those that it could not find."""
        builder, known = self.builder, self.fact(value)
        shape = list(x.shape)
        for axis, (own, inferred) in enumerate(zip(x.shape, known.shape or ())):
            if isinstance(inferred, Expr) and not builder.knows(inferred):
                if not builder.knows(own):
                    raise Refusal(DEPENDS_ON_DATA)
                if inferred.atom is None or inferred.atom.args or not inferred.atom.is_size:
                    continue
                builder.define(inferred.atom.twin_of or inferred.atom, own)
                if isinstance(own, int) or isinstance(value, BlockArgument):
                    self._solved[inferred.atom] = inferred = own
            if not isinstance(own, int):
                shape[axis] = inferred
        items = () if 0 in shape else known.items
        self._values[value] = replace(with_shape(x, shape), items=items, constant=known.value)

    def _stand_in(self, value: SSAValue) -> None:
        """Lets the nodes after a refused one be judged on their own."""
        known = self.fact(value)
        if known.dtype is None or _unfit(known):
            return
        for size in known.dims:
            for atom in size.symbols if isinstance(size, Expr) else ():
                if not self.builder.knows(atom.expr):
                    self.builder.define(atom, 1)
        self._values[value] = replace(self.builder.argument(Type(known.dtype, known.dims)), items=known.items)


def _unfit(known: Fact) -> str | None:
    if known.kind in ("sequence", "optional"):
        return f"XLA has no {known.kind}s"
    if known.dtype is None:
        return "its type is unknown, or is no tensor"
    if known.dtype in _MISSING_TYPES:
        return f"the target has no tensors of type {known.dtype.onnx_name}"
    return "its rank is unknown" if known.shape is None else None


def with_advice(reason: str, graph: Graph) -> str:
    """Names the flag that helps, where the size is a detector's."""
    if reason != DEPENDS_ON_DATA or graph.original_kinds.isdisjoint(
        ("NonMaxSuppression", "detection.nms", "detection.postprocess")
    ):
        return reason
    return f'{reason}\nnote: --pad-detections="outputs=true" gives detections a fixed size, and appends their counts'
