"""Gives chosen values a narrower element type, and puts a Cast wherever a reader wants the other one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.onnx import functions
from ...dialects.onnx.annotations import PINNED
from ...dialects.onnx.attributes import decode, encode
from ...dialects.onnx.node import NODE_NAME, is_absent
from ...dialects.onnx.operations import ConstantOp, OnnxOp, class_of_kind
from ...dialects.onnx.types import tensor_parts, tensor_type
from ...ir.internals import set_type
from ...ops.schemas import port_at
from ...values.dtypes import DType
from ...values.tensor import Tensor
from ..edits.declarations import sign
from ..framework.graph import Graph

READING_EITHER_TYPE = ("Cast", "Shape", "Size")
_TYPED_BY_ATTRIBUTE = ("Cast", "ConstantOfShape")


@dataclass
class Group:
    """The operands, by position, and the results of one node that its schema ties to one type."""

    operands: list[int] = field(default_factory=list)
    results: list[SSAValue] = field(default_factory=list)
    may_narrow: bool = True


@dataclass
class Retyping:
    """made: the values that their producers will give in the narrow type.
    read: the operands, as an operation and a position, that will be read in it.
    Constants are stored in the types that are read, but for those in `made`, which are stored narrow alone.
    """

    graph: Graph
    wide: DType
    narrow: DType
    narrowed: Callable[[Tensor], Tensor]
    made: set[SSAValue] = field(default_factory=set)
    read: set[tuple[Operation, int]] = field(default_factory=set)

    def is_wide(self, value: SSAValue) -> bool:
        if is_absent(value) or value not in self.graph.table.facts:
            return False
        known = self.graph.table.get(value)
        return known.kind == "tensor" and known.dtype is self.wide

    def groups(self, op: Operation) -> list[Group]:
        """Those of the wide type. What stands in none must stay as it is."""
        schema = self.graph.opsets.schema_of(op) if isinstance(op, OnnxOp) else None
        if (
            schema is None
            or schema.domain
            or op.regions
            or PINNED in op.attributes
            or op in self.graph.doomed
        ):
            return []
        groups: dict[str, Group] = {}
        for ports, values in ((schema.inputs, op.operands), (schema.outputs, op.results)):
            for index, value in enumerate(values):
                if is_absent(value) or (port := port_at(ports, index)) is None:
                    continue
                group = groups.setdefault(port.type, Group())
                group.may_narrow &= f"tensor({self.narrow.onnx_name})" in schema.types.get(port.type, ())
                if not self.is_wide(value):
                    group.may_narrow = False
                elif ports is schema.inputs:
                    group.operands.append(index)
                else:
                    group.results.append(value)
        for group in groups.values():
            group.may_narrow &= bool(group.operands) or schema.name in _TYPED_BY_ATTRIBUTE
        return [group for group in groups.values() if group.operands or group.results]

    def choose(self, op: Operation, group: Group) -> None:
        self.read.update((op, index) for index in group.operands)
        self.made.update(group.results)

    def apply(self) -> None:
        main = self.graph.root
        assert isinstance(main, FuncOp)
        values = [value for value in self.graph.table.facts if value.first_use or value in self.made]
        for value in filter(self.is_wide, values):
            self._convert(value)
        notes, last = functions.argument_notes(main), main.body.block.last_op
        for argument, entry in zip(main.args, notes):
            if argument in self.made and functions.DEFAULT in entry:
                entry[functions.DEFAULT] = encode(self.narrowed(decode(entry[functions.DEFAULT])))
        outputs = enumerate(main.function_type.outputs)
        sign(main, notes, [_typed(t, self.narrow) if (last, n) in self.read else t for n, t in outputs])
        for op in [op for op in main.walk() if _is_idle_cast(op)]:
            Rewriter.replace_op(op, [], op.operands)

    def _convert(self, value: SSAValue) -> None:
        owner, is_narrow = value.owner, value in self.made
        tensor = owner.tensor if isinstance(owner, ConstantOp) and PINNED not in owner.attributes else None
        uses = list(value.uses)
        if tensor is None:
            uses = [use for use in uses if getattr(use.operation, "kind", "") not in READING_EITHER_TYPE]
        narrow_uses = [use for use in uses if (use.operation, use.index) in self.read]
        if tensor is not None and len(narrow_uses) == len(uses):
            is_narrow = True
        others = [use for use in uses if ((use.operation, use.index) in self.read) != is_narrow]
        if is_narrow:
            self._narrow_producer(value, tensor)
        if not others:
            return
        dtype = self.wide if is_narrow else self.narrow
        if tensor is not None and not is_narrow:
            twin: Operation = ConstantOp.of(self.narrowed(tensor))
        else:
            twin = class_of_kind("Cast").make(
                [value], [_typed(value.type, dtype)], {"to": encode(dtype.code)}
            )
            if isinstance(owner, OnnxOp) and owner.node_name and len(owner.results) == 1:
                twin.attributes[NODE_NAME] = encode(f"{owner.node_name}/to_{dtype.onnx_name}")
        Rewriter.insert_op(
            twin, InsertPoint.at_start(owner) if isinstance(owner, Block) else InsertPoint.after(owner)
        )
        for use in others:
            use.operation.operands[use.index] = twin.results[0]

    def _narrow_producer(self, value: SSAValue, tensor: Tensor | None) -> None:
        set_type(value, _typed(value.type, self.narrow))
        if not isinstance(value, OpResult) or not isinstance(op := value.op, OnnxOp):
            return
        if tensor is not None:
            op.properties = dict(ConstantOp.of(self.narrowed(tensor)).properties)
        elif op.kind == "Cast":
            op.properties["to"] = encode(self.narrow.code)
        elif op.kind == "ConstantOfShape":
            op.properties["value"] = encode(self.narrowed(op.attrs.get("value") or Tensor.of([0], self.wide)))


def _typed(type_: Attribute, dtype: DType) -> Attribute:
    return tensor_type(dtype, (tensor_parts(type_) or (None, None))[1])


def _is_idle_cast(op: Operation) -> bool:
    """One before a terminator stays, as a region's result has to be made inside it."""
    if not isinstance(op, OnnxOp) or op.kind != "Cast" or PINNED in op.attributes:
        return False
    dtype = (tensor_parts(op.operands[0].type) or (None, None))[0]
    is_yielded = any(getattr(use.operation, "kind", "") == "Yield" for use in op.results[0].uses)
    return dtype is not None and dtype.code == op.attrs.get("to") and not is_yielded
