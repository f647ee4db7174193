"""Writes the driver's facts into the IR: as types, as symbolic sizes, and into function signatures."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain

from xdsl.dialects.builtin import ArrayAttr, FunctionType, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects.onnx import functions
from ....dialects.onnx.attributes import unchecked
from ....dialects.onnx.node import RESULT_DIMS
from ....dialects.onnx.operations import ConstantOp, OnnxOp, class_of_kind
from ....dialects.onnx.opsets import Opsets
from ....dialects.onnx.types import UNKNOWN_TYPE, fact_of
from ....ir.internals import set_type
from ....values.dim import Dim, Expr
from ....values.errors import InvalidModelError
from ....values.fact import Fact
from ..graph import Graph
from .declared import meet
from .size_labels import SizeLabels


class TypeWriter:
    """Made before the rewriting, to note the types that operations of other dialects rely on."""

    def __init__(self, graph: Graph, *, refines: bool, annotates: bool) -> None:
        self.graph, self.refines = graph, refines
        self.annotates = annotates or Opsets.around(graph.root).versions is not None
        self._pinned = {
            op: op.operand_types
            for op in graph.worklist.positions
            if not isinstance(op, OnnxOp) and op.operands and graph.dialects.owner(op) is None
        }
        self._unknown: set[SSAValue] = set()
        self._annotations: dict[tuple[object, ...], Attribute | None] = {}

    def write(self, operations: Sequence[Operation], *, is_callee: bool, keeps_signature: bool) -> None:
        graph, root = self.graph, self.graph.root
        written = {
            op: [self._fact(result, op) for result in op.results]
            for op in operations
            if type(op) is not ConstantOp and graph.dialects.owner(op) is not None
        }
        self._labels = self._size_labels(written.values() if self.annotates else ())
        for op, known in written.items():
            owner = graph.dialects.owner(op)
            assert owner is not None
            if self._keeps_declared_types(op, known):
                continue
            for result, fact in zip(op.results, known):
                if self.refines or result.type is UNKNOWN_TYPE:
                    set_type(result, owner.type_of(fact, result.type))
            if self.refines and self.annotates and isinstance(op, OnnxOp) and known:
                self._annotate(op, known)
            if op.regions and self.refines and graph.dialects.meaning(op).solve:
                for argument in (
                    arg for region in op.regions for block in region.blocks for arg in block.args
                ):
                    set_type(argument, owner.type_of(graph.table.get(argument), argument.type))
        if isinstance(root, FuncOp) and any(
            isinstance(op, OnnxOp) or graph.dialects.owner(op) is not graph.onnx for op in operations
        ):
            self._write_signature(root, is_callee, keeps_signature)
        for op, types in self._pinned.items():
            if op in graph.worklist.positions and len(types) == len(op.operands):
                self._bridge(op, types)

    def _fact(self, value: SSAValue, op: Operation) -> Fact:
        try:
            return self.graph.table.seen_from(op.parent, value)
        except InvalidModelError:  # in a region that can never run
            return self.graph.table.get(value)

    def _annotate(self, op: OnnxOp, known: Sequence[Fact]) -> None:
        shapes = tuple([_innermost(fact).shape for fact in known])
        if shapes not in self._annotations:
            symbolic = any(isinstance(size, Expr) for shape in shapes for size in shape or ())
            self._annotations[shapes] = ArrayAttr(map(self._labelled, shapes)) if symbolic else None
        annotation = self._annotations[shapes]
        if annotation is not None:
            op.attributes[RESULT_DIMS] = annotation
        elif self.graph.dialects.meaning(op).infer or self.graph.dialects.meaning(op).solve:
            op.attributes.pop(RESULT_DIMS, None)

    def _labelled(self, shape: Sequence[Dim] | None) -> Attribute:
        labels = [unchecked(StringAttr, self._labels.text(size)) for size in shape or ()]
        return unchecked(ArrayAttr, tuple(labels))

    def _size_labels(self, written: Iterable[Sequence[Fact]]) -> SizeLabels:
        root = self.graph.root
        inputs: list[str] = []
        outputs: dict[str, Dim | None] = {}
        if isinstance(root, FuncOp) and (last := root.body.blocks[-1].last_op) is not None:
            for notes in functions.argument_notes(root):
                inputs += functions.dim_names(notes).values()
            for notes, value in zip(functions.result_notes(root), last.operands):
                sizes = dict(enumerate(self._fact(value, last).shape or ()))
                for axis, label in functions.dim_names(notes).items():
                    size = sizes.get(axis)
                    outputs[label] = size if outputs.get(label, size) == size else None
        shapes = [_innermost(fact).shape or () for known in written for fact in known]
        return SizeLabels(inputs, outputs, chain.from_iterable(shapes))

    def _keeps_declared_types(self, op: Operation, known: Sequence[Fact]) -> bool:
        """What a model declares for an unknown operator, and after it, is passed on where nothing is inferred."""
        meaning = self.graph.dialects.meaning(op)
        if (meaning.infer or meaning.solve) and self._unknown.isdisjoint(op.operands):
            return False
        if any(fact.shape is not None for fact in known):
            return False
        self._unknown.update(op.results)
        return not op.regions and all(fact_of(result.type).shape is not None for result in op.results)

    def _write_signature(self, function: FuncOp, is_callee: bool, keeps_signature: bool) -> None:
        graph, last = self.graph, function.body.blocks[-1].last_op
        declared = function.function_type.outputs.data
        if last is None or len(function.body.blocks) > 1 or len(last.operands) != len(declared):
            return
        if keeps_signature or graph.dialects.owner(last) is None:
            if isinstance(last, ReturnOp):
                self._bridge(last, declared)
            return
        if is_callee and self.refines:
            for argument in function.args:
                set_type(argument, graph.onnx.type_of(graph.table.get(argument), argument.type))
        outputs, notes = list(declared), functions.result_notes(function)
        for index, value in enumerate(last.operands):
            found = self._fact(value, last)
            if isinstance(last, ReturnOp):
                outputs[index] = value.type
            elif self.refines and found.kind != "unknown":
                both = meet(found, fact_of(declared[index]))
                outputs[index] = graph.onnx.type_of(both or found, declared[index])
                if self.annotates and not is_callee and found.kind == "tensor":
                    self._label(notes[index], both or found, keeps_labels=both is not None)
        function.properties["function_type"] = FunctionType.from_lists(
            [arg.type for arg in function.args], outputs
        )
        functions.set_notes(function, "res_attrs", notes)

    def _label(self, notes: dict[str, Attribute], found: Fact, *, keeps_labels: bool) -> None:
        """A size that the model names keeps its name; any other gets a formula in the inputs' names."""
        labels = functions.dim_names(notes) if keeps_labels else {}
        sizes = {axis: size for axis, size in enumerate(found.shape or ()) if isinstance(size, Expr)}
        formulas = {
            axis: self._labels.text(size) for axis, size in sizes.items() if all(s.name for s in size.symbols)
        }
        functions.set_dim_names(notes, formulas | {axis: labels[axis] for axis in sizes if axis in labels})

    def _bridge(self, op: Operation, types: Sequence[Attribute]) -> None:
        """Gives `op` its operands in the types that it had, through `onnx.Identity`."""
        assert op.parent is not None
        for index, (value, type_) in enumerate(zip(op.operands, types)):
            if value.type != type_ and fact_of(type_).kind != "unknown":
                bridge = class_of_kind("Identity").make([value], [type_])
                op.parent.insert_op_before(bridge, op)
                op.operands[index] = bridge.results[0]


def _innermost(fact: Fact) -> Fact:
    return _innermost(fact.element) if fact.element is not None else fact
