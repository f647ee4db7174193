"""Finds equal computations in regions, by numbering values after what makes them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from xdsl.ir import Block

from ...driver.rules import RuleSet
from ..framework.graph import Graph, Op, Value
from .loop_view import Carried, LoopView
from .region_edits import yielded_by

RULES = RuleSet()
rewrite = RULES.rewrite

_MAX_COMPARED = 8
_MAX_READERS = 64
_MAX_SPLITS = 16


class _Numbering:
    """Values get one number if the same operator makes them from values of the same numbers."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._by_key: dict[Hashable, int] = {}
        self._keys: dict[Value, Hashable] = {}

    def of(self, value: Value) -> int:
        return self._by_key.setdefault(self._keys.get(value, value), len(self._by_key))

    def yielded(self, block: Block, arguments: Mapping[Value, Hashable]) -> tuple[int, ...]:
        self._keys.update(arguments)
        for op in block.ops:
            meaning = self.graph.dialects.meaning(op)
            if meaning.is_constant and (tensor := self.graph.fact(op.results[0]).value) is not None:
                self._keys[op.results[0]] = tensor
            elif meaning.identity is not None:
                key = meaning.identity, *map(self.of, op.operands)
                self._keys.update((result, (key, result.index)) for result in op.results)
        return tuple(map(self.of, yielded_by(block)))


@rewrite("If", "Loop", "Scan", late=True)
def merge_twin_regions(op: Op, graph: Graph) -> Sequence[Value] | None:
    """Two Ifs or loops with the same operands, whose regions compute the same, are one."""
    varying = (x for x in op.operands if not graph.producer(x, "Constant", "NoValue"))
    # A twin reads every operand, so the readers of any one will do.
    readers = next(filter(None, (graph.few_users(x, _MAX_READERS) for x in varying)), None)
    if readers is None or not graph.dialects.is_pure(op):
        return None
    others = [
        user
        for user in readers
        if type(user) is type(op) and user is not op and user.parent is op.parent
        if tuple(user.operands) == tuple(op.operands) and user.properties == op.properties
    ]
    numbering = _Numbering(graph)

    def signature(blocks: Sequence[Block]) -> list[object]:
        return [numbering.yielded(b, {arg: (arg.index, arg.type) for arg in b.args}) for b in blocks]

    for other in others[:_MAX_COMPARED]:
        ours, theirs = ([region.block for region in one.regions] for one in (op, other))
        if graph.precedes(other, op) and other not in graph.doomed and signature(ours) == signature(theirs):
            return other.results
    return None


@rewrite("Loop", "Scan", late=True)
def merge_carried_in_step(op: Op, graph: Graph) -> Sequence[Value] | None:
    """Two carried values that start equal, and stay equal if they were, are one."""
    loop = LoopView(op, graph)
    firsts = _firsts(loop, [slot.initial for slot in loop.carried])
    # Assume that all which start equal stay so, then split the classes that are updated differently.
    for _ in range(_MAX_SPLITS):
        if firsts == loop.carried:
            return None
        numbering = _Numbering(graph)
        numbering.yielded(
            loop.body, {slot.argument: first.argument for slot, first in zip(loop.carried, firsts)}
        )
        keys = [(first.argument, numbering.of(slot.yielded)) for slot, first in zip(loop.carried, firsts)]
        if firsts == (firsts := _firsts(loop, keys)):
            break
    else:
        return graph.decline(f"its carried values still part after {_MAX_SPLITS} trips")
    merged = False
    for slot, first in zip(loop.carried, firsts):
        if first is not slot and loop.is_used(slot):
            graph.replace(slot.argument, first.argument)
            graph.replace(slot.result, first.result)
            merged = True
    return op.results if merged else None


def _firsts(loop: LoopView, keys: Sequence[Hashable]) -> list[Carried]:
    """For each carried value, the first that has its key."""
    by_key: dict[Hashable, Carried] = {}
    return [by_key.setdefault(key, slot) for key, slot in zip(keys, loop.carried)]
