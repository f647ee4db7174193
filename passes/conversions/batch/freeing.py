"""Frees the batch: follows it through the model, then rewrites the sizes and constants that have it baked in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from ....dialects.onnx import functions
from ....dialects.onnx.types import tensor_parts, tensor_type
from ....ir.internals import set_type
from ....values.dtypes import I64
from ....values.errors import InputError, InvalidModelError, UnsupportedError
from ....values.fact import all_ints
from ...batching.batcher import Refusal
from ...edits.declarations import forget_sizes, sign
from ...framework.graph import Op, Value
from ...framework.inspection import inline_calls, main_graph_of
from ...framework.options import Options
from ...framework.size_reads import Sizes, joined, reshaped, sizes_of
from ..refusal import refuse
from ..request import BatchAxis
from . import rules
from .rows import Follower, Operand, Rows

_MODULES = (rules,)
_END = 2**63 - 1


def batch_axes(module: ModuleOp) -> dict[str, BatchAxis]:
    """The first axis of the first input that has one is the batch, and so is each first axis of that size."""
    main = functions.main_function(module)
    notes = functions.argument_notes(main)
    sizes = {
        name: shape[0]
        for name, argument, entry in zip(functions.input_names(main), main.args, notes)
        if functions.DEFAULT not in entry and (shape := (tensor_parts(argument.type) or (None, None))[1])
    }
    if not sizes:
        raise InputError("no input has an axis for the batch")
    first = next(iter(sizes.values()))
    label, taken = "batch", {name for entry in notes for name in functions.dim_names(entry).values()}
    while label in taken:
        label += "_"
    return {name: BatchAxis(0, label) for name, size in sizes.items() if first and size == first}


def free_batch(module: ModuleOp, axes: Mapping[str, BatchAxis], options: Options) -> None:
    if not axes:
        return
    inline_calls(module, options)
    graph, main = main_graph_of(module, options), functions.main_function(module)
    inputs = {
        value: axes[name] for name, value in zip(functions.input_names(main), main.args) if name in axes
    }
    if len(inputs) < len(axes):
        raise InputError("an input with the batch cannot be given a value too")
    first, where = next(iter(inputs.items()))
    size, last = graph.table.get(first).dims[where.axis], main.body.block.last_op
    assert isinstance(size, int) and last is not None
    follower = Follower(graph, size, {value: Rows(place.axis) for value, place in inputs.items()})
    follower.run(list(main.body.block.ops))
    refuse(follower.refusals, "cannot take another batch")
    graph.current = graph.cursor = last
    outputs = [
        _output_rows(follower, last, index, name) for index, name in enumerate(functions.output_names(main))
    ]
    shapes = [graph.fact(value).shape for value in last.operands]
    editor = _Editor(follower, first, where.axis)
    editor.run()
    notes, labels, types = (
        functions.argument_notes(main),
        functions.result_notes(main),
        [*main.function_type.outputs],
    )
    for argument, place in inputs.items():
        set_type(argument, _freed(argument.type, notes[argument.index], place.axis, place.label))
    for index, (rows, shape) in enumerate(zip(outputs, shapes)):
        if rows is not None and shape is not None:
            label = where.label if shape[rows.axis] == size else None
            types[index] = _freed(types[index], labels[index], rows.axis, label)
    forget_sizes(main)
    functions.set_notes(main, "res_attrs", labels)
    sign(main, notes, types)
    inline_calls(module, options)


def _output_rows(follower: Follower, last: Operation, index: int, name: str) -> Rows | None:
    value = last.operands[index]
    rows = follower.rows.get(value)
    if rows is not None and rows.outer != 1:
        raise UnsupportedError(
            f"output {name!r} would have the rows of the batch interleaved on axis {rows.axis}"
        )
    if rows is None and (follower.graph.fact(value).shape or ())[:1] == (follower.size,):
        try:
            follower.repeat(last, index, rows := Rows(0))
        except Refusal:
            return None
    return rows


def _freed(type_: Attribute, notes: dict[str, Attribute], axis: int, label: str | None) -> Attribute:
    dtype, shape = tensor_parts(type_) or (None, None)
    if shape is None:
        return type_
    names = {place: name for place, name in functions.dim_names(notes).items() if place != axis}
    functions.set_dim_names(notes, names | ({axis: label} if label else {}))
    return tensor_type(dtype, (*shape[:axis], None, *shape[axis + 1 :]))


class _Editor:
    """All arithmetic on sizes goes on as for the former batch. Only the nodes that state a shape learn the new one."""

    def __init__(self, follower: Follower, source: Value, axis: int) -> None:
        self.follower, self.graph, self._source, self._axis = follower, follower.graph, source, axis
        self._replaced: dict[Value, Value] = {}

    def run(self) -> None:
        graph, failures = self.graph, dict[Operation, str]()
        graph.is_lowering = True
        edits = [(each.op, partial(self._repeat, each)) for each in self.follower.repeats]
        edits += [(each.op, partial(self._move, each)) for each in self.follower.moves]
        for op, edit in (*edits, *((op, partial(self._resize, op)) for op in self.follower.sized)):
            graph.current = graph.cursor = op
            try:
                edit()
            except (Refusal, InvalidModelError) as error:
                failures[op] = str(error)
        refuse(failures, "cannot take another batch")
        for old, new in self._replaced.items():
            graph.replace(old, new)

    @cached_property
    def _batch(self) -> Value:
        """As a vector of one element."""
        graph, main = self.graph, self.graph.root
        assert isinstance(main, FuncOp) and main.body.block.first_op is not None
        with graph.before(main.body.block.first_op):
            return self._size(self._source, self._axis)

    def _size(self, x: Value, axis: int) -> Value:
        return self.graph.emit("Gather", self.graph.emit("Shape", x), [axis])

    def _scaled(self, size: Sizes) -> Value:
        """A size that holds the former batch, with the new one."""
        graph, former = self.graph, self.follower.size
        if not isinstance(size, Value):
            return self._batch if size[0] == former else graph.emit("Mul", self._batch, [size[0] // former])
        return graph.emit("Mul", self._batch, size if former == 1 else graph.emit("Div", size, [former]))

    def _part(self, vector: Sizes, start: int, end: int) -> Sizes:
        if isinstance(vector, Value):
            items = self.graph.fact(vector).items
            known = None if items is None else all_ints(items[start:end])
            return self.graph.emit("Slice", vector, [start], [end]) if known is None else known
        return vector[start:end]

    def _spliced(self, vector: Sizes, place: int, entry: Sizes) -> Value:
        whole = joined([self._part(vector, 0, place), entry, self._part(vector, place + 1, _END)], self.graph)
        return whole if isinstance(whole, Value) else self.graph.constant(list(whole))

    def _former_shape(self, x: Value) -> Sizes:
        graph, rows = self.graph, self.follower.rows.get(x)
        shape = sizes_of(x, graph)
        if rows is None or not isinstance(shape, Value):
            return shape
        size = graph.fact(x).dims[rows.axis]
        if isinstance(size, int):
            return self._spliced(shape, rows.axis, [size])
        each = graph.emit("Div", self._size(x, rows.axis), self._batch)
        return self._spliced(shape, rows.axis, graph.emit("Mul", each, [self.follower.size]))

    def _repeat(self, repeat: Operand) -> None:
        graph, (op, index, rows), former = self.graph, repeat, self.follower.size
        x = op.operands[index]
        sizes, axis = graph.fact(x).dims, rows.axis
        if sizes[axis] == former:
            one = x if former == 1 else graph.emit("Slice", x, [0], [1], [axis])
            op.operands[index] = graph.emit("Expand", one, self._spliced([1] * len(sizes), axis, self._batch))
            return
        if not isinstance(rows.outer, int):
            raise Refusal(f"its input {index} has the batch within an axis of unknown parts")
        shape = sizes_of(x, graph)
        split = graph.emit("Reshape", x, self._spliced(shape, axis, [rows.outer, former, -1]))
        counts = self._spliced([1] * (len(sizes) + 2), axis + 1, self._batch)
        every = graph.emit("Expand", graph.emit("Slice", split, [0], [1], [axis + 1]), counts)
        op.operands[index] = graph.emit("Reshape", every, self._spliced(shape, axis, [-1]))

    def _move(self, move: Operand) -> None:
        graph, x = self.graph, move.op.operands[move.index]
        ones = [1] * (graph.fact(move.op.results[0]).rank - graph.fact(x).rank)
        target = self._spliced(joined([ones, self._former_shape(x)], graph), 0, self._batch)
        move.op.operands[move.index] = reshaped(x, target, graph)

    def _resize(self, op: Op) -> None:
        graph, x, result = self.graph, op.operands[0], op.results[0]
        if op.kind in ("Shape", "Size"):
            self._replaced[result] = self._former_size(op)
            return
        if op.kind in ("Gather", "GatherND", "ScatterND"):
            op.operands[1] = self._own_rows(op)
            return
        old, new, rank = self.follower.rows[x], self.follower.rows[result], len(graph.fact(result).dims)
        places: Sequence[int] = [axis % rank for axis in graph.ints(op, "axes", ()) or range(rank)]
        if op.kind == "Expand":
            place = new.axis - rank + cast(int, graph.fact(op.operands[1]).dims[0])
            if place >= 0 and self._part(op.operands[1], place, place + 1) != (1,):
                op.operands[1] = self._spliced(op.operands[1], place, [1])
        elif op.kind == "Resize":
            op.operands[3] = self._spliced(op.operands[3], places.index(new.axis), self._size(x, old.axis))
        elif op.kind == "Slice":
            dtype = graph.fact(op.operands[1]).dtype
            assert dtype is not None
            for index, bound in ((1, 0), (2, dtype.limits[1])):
                wide = graph.emit("Cast", op.operands[index], to=I64)
                op.operands[index] = graph.emit(
                    "Cast", self._spliced(wide, places.index(new.axis), [bound]), to=dtype
                )
        elif op.kind == "Reshape":
            op.operands[1] = self._target(op, old, new)
            if graph.fact(op.operands[1]).value is not None and graph.fact(result).static_shape:
                op.properties.pop("allowzero", None)
        elif op.kind != "Flatten" or new.axis != int(
            old.axis >= len(graph.fact(x).dims[: graph.attr(op, "axis")])
        ):
            target, is_static = self._target(op, old, new), graph.fact(result).static_shape is not None
            self._replaced[result] = (
                graph.emit("Reshape", x, target) if is_static else reshaped(x, target, graph)
            )

    def _own_rows(self, op: Op) -> Value:
        """The indices, each row of them moved to that row of the data."""
        graph, emit, (data, indices) = self.graph, self.graph.emit, op.operands[:2]
        sizes, indices = graph.fact(indices).dims, emit("Cast", indices, to=I64)
        numbers = emit("Range", 0, emit("Squeeze", self._batch, axes=[0]), 1)
        numbers = emit("Reshape", numbers, [-1, *[1] * (len(sizes) - 1)])
        if op.kind == "Gather":
            length = emit("Div", self._size(data, 0), self._batch)
            return emit("Add", emit("Mod", indices, length), emit("Mul", numbers, length))
        is_first = [1, *[0] * (cast(int, sizes[-1]) - 1)]
        return emit(
            "Add", emit("Mul", indices, [1 - flag for flag in is_first]), emit("Mul", numbers, is_first)
        )

    def _former_size(self, op: Op) -> Value:
        graph, known = self.graph, self.graph.fact(op.results[0]).value
        if known is not None:
            return graph.constant(known)
        shape = self._former_shape(op.operands[0])
        if op.kind == "Size":
            return graph.emit("ReduceProd", shape, keepdims=0)
        start, end = graph.attr(op, "start") or 0, graph.attr(op, "end")
        assert isinstance(shape, Value)
        return (
            graph.emit("Slice", shape, [start], [_END if end is None else end])
            if start or end is not None
            else shape
        )

    def _target(self, op: Op, old: Rows, new: Rows) -> Value:
        graph, x = self.graph, op.operands[0]
        have, wanted = graph.fact(x).dims, graph.fact(op.results[0]).dims
        is_copied = old.axis == new.axis and have[old.axis] == wanted[new.axis]
        if (sizes := all_ints(wanted)) is not None and 0 not in sizes:
            return self._spliced(sizes, new.axis, [0 if is_copied else -1])
        if op.kind != "Reshape":
            rest = [axis for axis, size in enumerate(have) if size != 1]
            if [size for size in wanted if size != 1] != [have[axis] for axis in rest]:
                raise Refusal("it merges the batch with sizes that are not constant")
            former, places = self._former_shape(x), iter(rest)
            target = joined(
                [[1] if s == 1 else self._part(former, a := next(places), a + 1) for s in wanted], graph
            )
        else:
            target = op.operands[1]
        entry = self._part(target, new.axis, new.axis + 1)
        copies = op.kind == "Reshape" and not graph.attr(op, "allowzero")
        if copies and old.axis != new.axis and self._part(target, old.axis, old.axis + 1) == (0,):
            target = self._spliced(
                target, old.axis, self._part(self._former_shape(x), old.axis, old.axis + 1)
            )
        if entry == (-1,) or (copies and is_copied):
            return self._spliced(target, new.axis, [-1] if entry == (-1,) else [0])
        size = wanted[new.axis]
        if isinstance(size, int):
            return self._spliced(target, new.axis, self._scaled([size]))
        if not isinstance(entry, Value) or graph.fact(entry).value_range[0] < 0:
            raise Refusal("the size of its axis with the batch is not known")
        return self._spliced(target, new.axis, self._scaled(entry))
