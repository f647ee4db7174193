"""Turns an NMS and the work on its rows into fixed-size results, by batching them as a batch of one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import FunctionType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult

from ...dialects.onnx import functions
from ...dialects.onnx.attributes import encode
from ...dialects.onnx.types import type_of
from ...driver.regions import captured_values
from ...driver.report import Remark
from ...values.dtypes import I64
from ...values.fact import tensor
from ..batching.paddings import OLDEST_OPSET, squeezed
from ..batching.rules import Batched, Batcher, Refusal
from ..framework.graph import Graph, Op, Value
from . import SELECTING

_FREE = ("Squeeze", "Unsqueeze", "Constant", "NoValue")
_FILTERS = ("NonZero", "Compress")


class Stretch:
    """The operations that follow from `sources`, each with a fixed-size twin that `commit` puts in place."""

    def __init__(self, graph: Graph, sources: Sequence[Operation], *, picks_only: bool = False) -> None:
        if not graph.supports("Range", OLDEST_OPSET):
            raise Refusal(f"it needs opset {OLDEST_OPSET}; --opset upgrades the model")
        self.graph, self.batcher, self.picks_only = graph, Batcher(graph, 1), picks_only
        self.absorbed: dict[Operation, None] = {}
        self.refusals: dict[Operation, Refusal] = {}
        self.replacements: dict[Value, Value] = {}
        op: Operation | None = sources[0]
        starts = set(sources)
        while op is not None and op.next_op is not None:
            if op in starts or any(map(self._spreads, (*op.operands, *captured_values(op)))):
                self._absorb(op, op in starts)
            op = op.next_op
        if graph.current in self.refusals:
            raise self.refusals[graph.current]

    def _spreads(self, value: Value) -> bool:
        """Whether its readers need a twin: it is ragged, or a size that may make something ragged."""
        found = self.batcher.lifted.get(value)
        if not isinstance(found, Batched):
            return False
        return found.axis is not None or (not self.picks_only and self.graph.fact(value).items is not None)

    def _absorb(self, op: Operation, is_source: bool) -> None:
        batcher, lifted = self.batcher, self.batcher.lifted
        with self.graph.before(op):
            firsts = op.operands[
                : 3 if self.graph.kind(op) == "Slice" else 1 : 2
            ]  # the data, and a Slice's end
            seeds = [value for value in firsts if is_source and value not in lifted]
            lifted.update({value: batcher.batched(value) for value in seeds})
            batcher.run([op])
        for value in seeds:
            del lifted[value]
        results = [lifted[result] for result in op.results]
        if results and isinstance(results[0], Refusal):
            self.refusals[op] = results[0]
        elif not self.picks_only or all(isinstance(x, Batched) and x.picks for x in results):
            self.absorbed[op] = None
            return
        for result in op.results:
            del lifted[result]

    def exits(self) -> Iterator[tuple[OpResult, Operation]]:
        """Each value that is still needed, with an operation that needs it."""
        for result in (result for op in self.absorbed for result in op.results):
            for reader in self.graph.users(result):
                while reader.parent is not result.op.parent:
                    reader = reader.parent_op() or reader
                if reader not in self.absorbed:
                    yield result, reader

    def is_ragged(self, value: Value) -> bool:
        found = self.batcher.lifted[value]
        return isinstance(found, Batched) and found.axis is not None

    def obstacle(self) -> str | None:
        """Why a size that depends on data remains."""
        ragged = {reader: value for value, reader in self.exits() if self.is_ragged(value)}
        if first := next((refusal for op, refusal in self.refusals.items() if op in ragged), None):
            return str(first)
        name = next((self.graph.dialects.describe(value.op)[0] for value in ragged.values()), None)
        return name and f"the result of {name} is not padded to a fixed size"

    def prepare(self) -> None:
        """Emits what replaces each exit."""
        for value in dict.fromkeys(value for value, _ in self.exits()):
            found = self.batcher.get(value)
            with self.graph.before(value.op):
                if isinstance(found, Batched):
                    found = squeezed(self.graph, self.batcher.uniform(found), [0])
            self.replacements[value] = found

    def saving(self) -> int:
        """The number of nodes that `commit` would save."""
        self.batcher.sweep(self.replacements.values())
        before, after = (
            sum(self.graph.kind(op) not in _FREE for op in ops) for ops in (self.absorbed, self.graph.created)
        )
        return before - after

    def commit(self) -> Sequence[Value]:
        graph = self.graph
        self.batcher.sweep(self.replacements.values())
        for old, new in self.replacements.items():
            graph.replace(old, new)
        for op in reversed(self.absorbed):
            if op is not graph.current and graph.is_dead(op):
                graph.erase(op)
        return graph.current.results


def fusion(op: Op, graph: Graph) -> Stretch | None:
    """All that follows `op`, or else what only picks from its rows, or None if neither saves nodes."""
    stretch = Stretch(graph, [op])
    obstacle = stretch.obstacle()
    stretch.prepare()
    if stretch.saving() >= (0 if obstacle is None else 1):
        return stretch
    stretch.batcher.sweep(())
    stretch = Stretch(graph, [op], picks_only=True)
    stretch.prepare()
    if stretch.saving() > 0:
        return stretch
    stretch.batcher.sweep(())
    return None


def pad(op: Op, graph: Graph) -> Sequence[Value] | None:
    """Pads around every NMS of the block at once, as their results may be joined."""
    if not (sources := _sources_of_sizes(op, graph)):
        return None
    stretch = Stretch(graph, sources)
    if not stretch.absorbed:
        raise next(iter(stretch.refusals.values()))
    root, last = graph.root, op.parent.last_op if op.parent else None
    is_interface = isinstance(root, FuncOp) and op.parent_op() is root and not functions.is_private(root)
    ragged = [(value, reader) for value, reader in stretch.exits() if stretch.is_ragged(value)]
    outputs = [
        value for value, reader in ragged if reader is last and is_interface and graph.option("outputs")
    ]
    if len(outputs) < len(ragged):
        is_returned = is_interface and all(reader is last for _, reader in ragged)
        why = f"{stretch.obstacle()}" + '; --pad-detections="outputs=true" pads the outputs' * is_returned
        if not outputs and all(stretch.is_ragged(value) for value, _ in stretch.exits()):
            raise Refusal(why)
        if graph.report.keep_remarks:
            name, place = graph.dialects.describe(op)
            graph.report.remarks.append(
                Remark("missed", "pad_nms", name, f"it is padded in part: {why}", place)
            )
    stretch.prepare()
    graph.memos.setdefault(__name__, set()).update(graph.created)  # its own slices are not padded again
    if outputs and isinstance(root, FuncOp) and last is not None:
        _pad_outputs(stretch, root, last, outputs)
    return stretch.commit()


def _sources_of_sizes(op: Op, graph: Graph) -> list[Operation]:
    """In the block of `op`: each NonMaxSuppression, the filters around an NMS, and the slices to its count."""
    ops = list(op.parent.ops) if op.parent else []
    feeding: set[Value] = set()
    for earlier in reversed(ops):
        if graph.kind(earlier) in SELECTING or not feeding.isdisjoint(earlier.results):
            feeding.update(earlier.operands)
    following: set[Value] = set()
    found = []
    for later in ops:
        kind, follows = graph.kind(later), not following.isdisjoint(later.operands)
        if kind == "Slice":
            is_source = not following.isdisjoint(later.operands[2:3]) and later not in graph.memos.get(
                __name__, ()
            )
        else:
            is_source = kind in _FILTERS and (follows or not feeding.isdisjoint(later.results))
        found += [later] * (is_source or kind == "NonMaxSuppression")
        following.update(later.results if follows or kind in SELECTING else ())
    return found


def _pad_outputs(stretch: Stretch, function: FuncOp, last: Operation, outputs: Sequence[Value]) -> None:
    """Returns `outputs` with zeros as padding, and after all other outputs a count for each group of them."""
    graph, batcher = stretch.graph, stretch.batcher
    returned, types = list(last.operands), list(function.function_type.outputs)
    names, notes = functions.output_names(function), functions.result_notes(function)
    taken, counts = {*names, *functions.input_names(function)}, set()
    for index, value in enumerate(last.operands):
        x = batcher.lifted.get(value)
        if value not in outputs or not isinstance(x, Batched) or x.count is None:
            continue
        with graph.before(last):
            returned[index] = squeezed(graph, batcher.filled(x, 0), [0])
        types[index] = type_of(graph.fact(returned[index]))
        functions.set_dim_names(notes[index], {})
        length = graph.fact(value).dims[x.axis or 0]
        is_new = counts.isdisjoint((x.count, length))
        counts.update((x.count, length))
        if is_new:
            name = f"{names[index]}_count"
            while name in taken:
                name += "_"
            returned.append(x.count)
            types.append(type_of(tensor(I64, [1])))
            notes.append({functions.NAME: encode(name)})
    graph.set_operands(last, returned)
    function.properties["function_type"] = FunctionType.from_lists(function.function_type.inputs.data, types)
    functions.set_notes(function, "res_attrs", notes)
