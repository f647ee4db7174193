"""Loop and Scan in common terms: carried values, scanned inputs and scan outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import BlockArgument, OpResult

from ...dialects.onnx.attributes import encode
from ..framework.analysis.region_facts import ScanLayout
from ..framework.graph import Graph, Op, Value
from .region_edits import rebuilt, yielded_by


class Carried(NamedTuple):
    initial: Value
    argument: BlockArgument
    yielded: Value
    result: OpResult


class Scanned(NamedTuple):
    whole: Value
    argument: BlockArgument
    axis: int
    backwards: int


class Collected(NamedTuple):
    yielded: Value
    result: OpResult
    axis: int
    backwards: int


class LoopView:
    """`limit`, `condition`, `counter`, `going` and `goes_on` are None for a Scan, the first two also if omitted."""

    def __init__(self, op: Op, graph: Graph) -> None:
        self.op, self.graph, self.body = op, graph, op.regions[0].block
        operands, arguments, yielded = tuple(op.operands), self.body.args, yielded_by(self.body)
        self.limit = self.condition = self.counter = self.going = self.goes_on = None
        if op.kind == "Loop":
            self.limit, self.condition = graph.operand(op, 0), graph.operand(op, 1)
            self.counter, self.going, self.goes_on = arguments[0], arguments[1], yielded[0]
            operands, arguments, yielded = operands[2:], arguments[2:], yielded[1:]
            zeros = (0,) * len(op.results)
            layout = ScanLayout(len(operands), (), (), zeros, zeros)
        else:
            layout = ScanLayout.of(op)
        count = layout.states
        self.carried = [Carried(*slot) for slot in zip(operands[:count], arguments, yielded, op.results)]
        self.scanned = [
            Scanned(*slot)
            for slot in zip(operands[count:], arguments[count:], layout.input_axes, layout.input_directions)
        ]
        self.collected = [
            Collected(*slot)
            for slot in zip(yielded[count:], op.results[count:], layout.output_axes, layout.output_directions)
        ]

    def is_used(self, slot: Carried) -> bool:
        """Whether the body reads the carried value, or something after the loop does."""
        return self.graph.is_used(slot.argument) or self.graph.is_used(slot.result)

    @property
    def may_ignore_stop(self) -> bool:
        """Whether runtimes disagree on what a false `goes_on` means; see `is_disputed`."""
        return self.condition is None and self.limit is not None

    def keeping(
        self,
        carried: Sequence[Carried],
        collected: Sequence[Collected],
        scanned: Sequence[Scanned] | None = None,
    ) -> list[Value | None]:
        """Replacements for the results, from a loop with just these slots. The others must be dead."""
        news = self.remade(carried, collected, scanned)
        return [news.get(result) for result in self.op.results]

    def remade(
        self,
        carried: Sequence[Carried],
        collected: Sequence[Collected],
        scanned: Sequence[Scanned] | None = None,
    ) -> dict[Value, Value]:
        """As `keeping`, by the result of each slot. A scan output may be a new one."""
        op, graph, body = self.op, self.graph, self.body
        scanned = self.scanned if scanned is None else scanned
        assert body.last_op is not None
        outputs = [*carried, *collected]
        header = [] if self.goes_on is None else [self.goes_on]
        graph.set_operands(body.last_op, [*header, *(slot.yielded for slot in outputs)])
        for inner in reversed(list(body.ops)):
            if graph.is_dead(inner):
                graph.erase(inner)
        kept = {slot.argument for slot in (*carried, *scanned)}
        for slot in reversed((*self.carried, *self.scanned)):
            if slot.argument not in kept:
                body.erase_arg(slot.argument)
        operands = [*op.operands[: 2 * len(header)], *(slot[0] for slot in (*carried, *scanned))]
        properties = dict(op.properties)
        if op.kind == "Scan":
            properties["num_scan_inputs"] = encode(len(scanned))
            for side, slots in (("input", scanned), ("output", collected)):
                for name, values in (
                    ("axes", [s.axis for s in slots]),
                    ("directions", [s.backwards for s in slots]),
                ):
                    properties.pop(f"scan_{side}_{name}", None)
                    if any(values):
                        properties[f"scan_{side}_{name}"] = encode(values)
        olds = [slot.result for slot in outputs]
        return dict(zip(olds, rebuilt(op, graph, operands, [body], olds, properties)))
