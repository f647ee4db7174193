"""Runs operations that were written for one image on a whole batch, by a rule for each operator."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from xdsl.ir import Operation

from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import OnnxOp
from ...driver.regions import captured_values
from ...ops.traits import Trait
from ...values import dim
from ...values.dim import Dim
from ...values.errors import InvalidModelError
from ...values.fact import Fact, RankUnknown
from ..framework.analysis.semantics import KEPT_FOR_BACK_ENDS
from ..framework.graph import Graph, Op, Value
from .paddings import Size, chosen, iota, longest, resized, size_of, squeezed, unsqueezed, vector

if TYPE_CHECKING:
    from ..detection.batch_picks import Picks

MAX_ROWS = 1 << 22
"""A bound above this is of no use as a padded size."""


class Refusal(Exception):
    """Why something cannot be batched."""


class Batched(NamedTuple):
    """The values of all images, on a new first axis.

    If their sizes differ on `axis` (counted without the batch), image b has `count[b]` elements there,
    and the rest is padding: anything, unless `zeros` says so.
    """

    value: Value
    axis: int | None = None
    count: Value | None = None  # pyright: ignore[reportIncompatibleMethodOverride]
    zeros: bool = False
    picks: Picks | None = None

    def holding(self, value: Value, axis: int | None, zeros: bool = False) -> Batched:
        """Another tensor with the same counts, if there are any, on `axis`."""
        return Batched(value) if self.axis is None else Batched(value, axis, self.count, zeros)


Lifted = Batched | Value
"""A plain value is the same for every image."""

BatchRule = Callable[["Batcher", Op], "Lifted | Sequence[Lifted] | None"]

_PRECISE_RULES: dict[str, list[BatchRule]] = {}
_GENERAL_RULES: dict[str, list[BatchRule]] = {}


def batches(*kinds: str, precise: bool = False) -> Callable[[BatchRule], BatchRule]:
    """Registers a rule. One that returns None leaves the operation to the next; precise ones go first."""

    def register(rule: BatchRule) -> BatchRule:
        for kind in kinds:
            (_PRECISE_RULES if precise else _GENERAL_RULES).setdefault(kind, []).append(rule)
        return rule

    return register


class Batcher:
    """What cannot be batched is remembered, and is an error only for those who need it."""

    def __init__(self, graph: Graph, batch: Size) -> None:
        self.graph, self.batch = graph, batch
        self.lifted: dict[Value, Lifted | Refusal] = {}
        self.counter_offset: Callable[[Value], int | None] = lambda value: None
        self.may_hoist: Callable[[Op], bool] = lambda op: True
        self.reads_rows = False
        self.shared: dict[Hashable, Any] = {}
        self.block = graph.current.parent  # from where facts are seen

    def run(self, ops: Iterable[Operation]) -> None:
        outer = self.block
        for op in ops:
            self.block = op.parent
            try:
                results: Sequence[Lifted | Refusal] = self._lift(op)
            except Refusal as refusal:
                results = [refusal] * len(op.results)
            self.lifted.update(zip(op.results, results))
        self.block = outer

    def _lift(self, op: Operation) -> Sequence[Lifted]:
        graph = self.graph
        name, meaning = graph.dialects.describe(op)[0], graph.dialects.meaning(op)
        if meaning.kind == "NoValue":
            return [graph.absent()]
        values = [self.fact(result).value for result in op.results]
        if all(value is not None for value in values):
            return [graph.constant(value) for value in values]
        is_draw = Trait.RANDOM in meaning.traits
        is_known = op.regions or meaning.identity or meaning.kind in KEPT_FOR_BACK_ENDS or is_draw
        if not isinstance(op, OnnxOp) or op in graph.doomed or not is_known:
            raise Refusal(f"{name} is random, unknown or invalid")
        inputs = [self.lifted.get(value, value) for value in (*op.operands, *captured_values(op))]
        try:
            if not (op.regions or is_draw) and all(isinstance(value, Value) for value in inputs):
                if not self.may_hoist(op):
                    raise Refusal("it could fail before a loop that makes no trips")
                return graph.rebuild(op, *inputs)
            keys = (meaning.kind, *sorted(meaning.traits))
            general = [rule for key in keys for rule in _GENERAL_RULES.get(key, ())]
            for rule in (*_PRECISE_RULES.get(meaning.kind, ()), *general):
                if (found := rule(self, op)) is not None:
                    results = [found] if isinstance(found, Batched | Value) else found
                    return [self._settled(new, old) for new, old in zip(results, op.results)]
            why = "there is no batching rule for " + ("this form of it" if general else "it")
        except RankUnknown:
            why = "a rank is unknown"
        except InvalidModelError as error:
            why = error.message
        except Refusal as refusal:
            if any(refusal is value for value in self.lifted.values()):
                raise
            why = str(refusal)
        raise next((value for value in inputs if isinstance(value, Refusal)), Refusal(f"{name}: {why}"))

    def _settled(self, new: Lifted, old: Value) -> Lifted:
        """A size that inference has found to be fixed needs no count."""
        if not isinstance(new, Batched) or new.axis is None or is_absent(old):
            return new
        size = self.fact(old).dims[new.axis]
        if isinstance(size, int):
            return Batched(resized(self.graph, new.value, new.axis + 1, size))
        return new

    def fact(self, value: Value) -> Fact:
        """Of a value of the original operations."""
        return self.graph.table.seen_from(self.block, value)

    def get(self, value: Value) -> Lifted:
        found = self.lifted.get(value, value)
        if isinstance(found, Refusal):
            raise found
        return found

    def batched(self, value: Value) -> Batched:
        """A value that is the same for every image is repeated."""
        found = self.get(value)
        if isinstance(found, Batched):
            return found
        graph = self.graph
        single = unsqueezed(graph, found, [0])
        if self.batch == 1:
            return Batched(single)
        return Batched(
            graph.emit("Expand", single, vector(graph, [self.batch, *[1] * self.fact(value).rank]))
        )

    def same(self, op: Op, index: int) -> Value | None:
        """An operand that must not differ between images."""
        given = self.graph.operand(op, index)
        found = given and self.get(given)
        if isinstance(found, Batched):
            raise Refusal(f"its input {index} differs between images")
        return found

    def whole(self, value: Value) -> Value:
        """An operand that must have one shape for all images."""
        found = self.batched(value)
        if found.axis is not None:
            raise Refusal("the size of an input depends on data")
        return found.value

    def in_use(self, x: Batched) -> Value:
        """False on the padding. It broadcasts against `x`."""
        assert x.axis is not None and x.count is not None
        graph, rank = self.graph, self.graph.fact(x.value).rank
        places = iota(graph, size_of(graph, x.value, x.axis + 1))
        places = unsqueezed(graph, places, range(1, rank - x.axis - 1))
        return graph.emit("Less", places, unsqueezed(graph, x.count, range(1, rank)))

    def filled(self, x: Batched, fill: Any) -> Value:
        """`x` with this number, or this scalar value, as its padding."""
        if x.axis is None or (x.zeros and _is_zero(fill)):
            return x.value
        dtype = self.graph.fact(x.value).dtype
        fill = fill if isinstance(fill, Value) else self.graph.constant(fill, dtype)
        return chosen(self.graph, self.in_use(x), x.value, fill)

    def capacity(self, size: Dim, count: Value) -> Size:
        """A padded size for an axis that has `size` for one image, and `count` for all."""
        most = dim.bounds(size)[1]
        return int(most) if most <= MAX_ROWS else longest(self.graph, count)

    def uniform(self, x: Batched) -> Value:
        """Without padding, given that all counts are equal."""
        if x.axis is None or x.count is None:
            return x.value
        graph = self.graph
        end = x.count if self.batch == 1 else unsqueezed(graph, longest(graph, x.count), [0])
        return graph.emit("Slice", x.value, [0], end, [x.axis + 1])

    def reshaped(self, value: Value, sizes: Sequence[Size]) -> Value:
        """Gives each image's part of `value` these sizes."""
        graph = self.graph
        if graph.fact(value).dims[1:] == tuple(sizes):
            return value
        if all(isinstance(size, int) and size > 0 for size in sizes):
            return graph.emit("Reshape", value, [0, *sizes])
        return graph.emit("Reshape", value, vector(graph, [size_of(graph, value, 0), *sizes]), allowzero=1)

    def with_unit_axes(self, value: Value, dropped: Sequence[int], added: Sequence[int]) -> Value:
        graph = self.graph
        return unsqueezed(graph, squeezed(graph, value, [a + 1 for a in dropped]), [a + 1 for a in added])

    def sweep(self, kept: Iterable[Value | None]) -> int:
        """Takes back what was emitted in vain, and returns the number of nodes that are left."""
        graph, wanted, left = self.graph, set(kept), []
        for op in reversed(graph.created):
            if graph.is_dead(op) and wanted.isdisjoint(op.results):
                graph.discard(op)
            else:
                left.append(op)
        graph.created = left[::-1]
        return sum(graph.kind(op) not in ("Constant", "NoValue") for op in left)


def _is_zero(fill: Any) -> bool:
    return not isinstance(fill, Value) and fill == 0 and not np.signbit(fill)
