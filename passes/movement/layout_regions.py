"""Moves a connected region of operators to another layout, where that leaves fewer nodes at its borders."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from ...dialects.onnx.operations import ConstantOp, OnnxOp
from ...driver.rules import RuleSet
from ...values.errors import InvalidModelError
from ...values.fact import Fact, RankUnknown
from ..framework.elementwise import REDUCTIONS
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, reshaped, reshaping
from .layout_ops import Move, is_movable, made_in, moved_to
from .layouts import Layout, layout_made_by

RULES = RuleSet()
rewrite = RULES.rewrite

_REARRANGING = ("Transpose", *RESHAPES)
_SUMMING = REDUCTIONS - {"ReduceMax", "ReduceMin"} | {"Softmax", "LogSoftmax", "Resize", "MatMul"}
_MAX_OPERATORS = 192
_MAX_READERS = 8
_LARGE_REGION = 48
_MAX_COPIED = 4096  # a shared constant of more elements is not copied
_TYPICAL_SIZE = 32


class _Border(NamedTuple):
    """One way in or out: the nodes that it adds, less those that die; likewise the elements transposed."""

    nodes: int
    moved: int
    emit: Callable[[], Value]


def _elements(x: Fact) -> int:
    return math.prod([size if isinstance(size, int) else _TYPICAL_SIZE for size in x.dims])


def _moved(x: Fact, layout: Layout) -> int:
    return 0 if layout.keeps_order(x.dims) else _elements(x)


class _Region:
    """Operators of one block that can all work in `layout`."""

    def __init__(self, graph: Graph, layout: Layout, excluded: frozenset[str]) -> None:
        self.graph, self.layout, self.excluded = graph, layout, excluded
        self.moves: dict[Op, Move] = {}
        self.new: dict[Value, Value] = {}

    def grow(self, seeds: Sequence[object], *, forwards: bool, backwards: bool) -> None:
        graph, moves, seen = self.graph, self.moves, set()
        pending = deque((seed, False) for seed in seeds)
        while pending and len(moves) < _MAX_OPERATORS:
            op, only_as_source = step = pending.popleft()
            if op in moves or step in seen or not isinstance(op, OnnxOp):
                continue
            seen.add(step)
            move = self._move(op, only_as_source)
            if move is None:
                continue
            moves[op] = move
            for result in (
                op.results if forwards and move.result == self.layout and not only_as_source else ()
            ):
                pending += zip(graph.users(result), repeat(False))
            for x in op.operands[: move.carried]:
                if (source := graph.producer(x)) not in moves and type(source) is not ConstantOp:
                    # What is read everywhere, such as a mask, would join most of a model into one region.
                    pending.append((source, not backwards or not graph.few_users(x, _MAX_READERS)))

    def _move(self, op: Op, only_as_source: bool) -> Move | None:
        graph, layout = self.graph, self.layout
        if (
            op.kind in self.excluded
            or not is_movable(op, graph)
            or op.parent is not graph.current.parent
            or op in graph.doomed
        ):
            return None
        if graph.fact(op.results[0]).items is not None or (op.kind in _SUMMING and not graph.may_round(op)):
            return None
        try:
            move = None if only_as_source else moved_to(op, layout, graph)
            for x in op.operands[: move.carried] if move else ():
                if graph.fact(x).rank == layout.rank:
                    return move
            return made_in(op, layout, graph)
        except (RankUnknown, InvalidModelError):
            return None

    def _carries(self, user: Any, x: Value) -> bool:
        """Whether `user` is in the region, and reads `x` only in the new layout."""
        move = self.moves.get(user)
        return move is not None and x not in user.operands[move.carried :]

    def _is_inside(self, x: Value) -> bool:
        op = self.graph.producer(x)
        return op is not None and op in self.moves and self.moves[op].result == self.layout

    def entries(self) -> dict[Value, _Border]:
        carried = {x: None for op, move in self.moves.items() for x in op.operands[: move.carried]}
        return {x: self._entry(x) for x in carried if not self._is_inside(x)}

    def _entry(self, x: Value) -> _Border:
        graph, known = self.graph, self.graph.fact(x)
        layout = self.layout.of_operand(known.rank)
        shape = layout.shape(known.dims)
        if shape == known.dims and layout.keeps_order(shape):
            return _Border(0, 0, lambda: x)
        op = graph.producer(x)
        dies = (
            op is not None
            and op not in self.moves
            and not graph.find_user(x, lambda u: not self._carries(u, x))
        )
        if graph.array(x) is not None and (dies or _elements(known) <= _MAX_COPIED):
            return _Border(0, 0, lambda: self._constant(x, layout))
        if op is not None and op.kind in _REARRANGING:
            source = op.operands[0]
            if first := layout_made_by(op, graph):
                both, before = first.then(layout), graph.fact(source)
                moved = _moved(before, both) - dies * _moved(before, first)
                return _Border(both.nodes(before) - dies, moved, lambda: both.apply(graph, source))
            if (
                op.kind != "Transpose"
                and layout.keeps_order(known.dims)
                and reshaping(graph.fact(source), shape)
            ):
                return _Border(1 - dies, 0, lambda: reshaped(graph, source, shape) or x)
        is_weight = op and op.kind == "DequantizeLinear" and graph.array(op.operands[0]) is not None
        if op and dies and is_weight and (move := moved_to(op, layout, graph)):
            weight, *rest = op.operands
            return _Border(
                0, 0, lambda: graph.rebuild(op, self._constant(weight, layout), *rest, **move.changes)[0]
            )
        return _Border(layout.nodes(known), _moved(known, layout), lambda: layout.apply(graph, x))

    def _constant(self, x: Value, layout: Layout) -> Value:
        array = self.graph.array(x)
        assert array is not None
        order = [axis for axis in layout.axes if axis is not None]
        order += [axis for axis in range(array.ndim) if axis not in order]
        shape = [1 if axis is None else array.shape[axis] for axis in layout.axes]
        return self.graph.constant(array.transpose(order).reshape(shape).copy())

    def exits(self) -> Iterator[tuple[Value, _Border]]:
        """The values to replace. A result of the region comes after those of its readers."""
        graph = self.graph
        for op, move in self.moves.items():
            for x in op.results:
                is_inside, is_needed = self._is_inside(x), False
                for user in graph.users(x):
                    if is_inside and self._carries(user, x):
                        continue
                    is_near = isinstance(user, OnnxOp) and user.parent is op.parent and user.operands[0] is x
                    border = (
                        self._exit(x, user, move.result) if is_near and isinstance(user, OnnxOp) else None
                    )
                    if border is None:
                        is_needed = True
                    else:
                        yield user.results[0], border
                if is_needed:
                    new, back = move.result.fact(graph.fact(x)), move.result.inverse
                    emit = lambda x=x, back=back: back.apply(graph, self.new[x])  # noqa: E731
                    yield x, _Border(back.nodes(new), _moved(new, back), emit)

    def _exit(self, x: Value, user: Op, layout: Layout) -> _Border | None:
        """What becomes of a reader that only rearranges `x`."""
        graph = self.graph
        if user.kind not in _REARRANGING or (shape := graph.fact(user.results[0]).shape) is None:
            return None
        old = graph.fact(x)
        new = layout.fact(old)
        if last := layout_made_by(user, graph):
            both = layout.inverse.then(last)
            moved = _moved(new, both) - _moved(old, last)
            return _Border(both.nodes(new) - 1, moved, lambda: both.apply(graph, self.new[x]))
        if user.kind != "Transpose" and layout.keeps_order(old.dims) and reshaping(new, shape):
            return _Border(-(new.shape == shape), 0, lambda: reshaped(graph, self.new[x], shape) or x)
        return None

    def rewrite_if_smaller(self) -> bool:
        if not self.moves:
            return False
        graph, entries, exits = self.graph, self.entries(), list(self.exits())
        borders = [*entries.values(), *(border for _, border in exits)]
        if sum(border.nodes for border in borders) >= 0 or sum(border.moved for border in borders) > 0:
            return False
        # Leaving the region only to enter it again would count one node twice.
        if any(old in entries for old, _ in exits):
            return False
        ordered = sorted(self.moves, key=graph.worklist.positions.__getitem__)
        leaving: dict[Value, list[tuple[Value, _Border]]] = {}
        for old, border in exits:
            op = graph.producer(old)
            assert op is not None
            leaving.setdefault(old if op in self.moves else op.operands[0], []).append((old, border))
        replacements: list[tuple[Value, Value]] = []
        for op in ordered:
            move = self.moves[op]
            with graph.before(op):
                for x in op.operands[: move.carried]:
                    if x not in self.new:
                        self.new[x] = entries[x].emit()
                operands = [*(self.new[x] for x in op.operands[: move.carried]), *op.operands[move.carried :]]
                self.new.update(zip(op.results, graph.rebuild(op, *operands, **move.changes)))
                replacements += [(old, b.emit()) for x in op.results for old, b in leaving.get(x, ())]
        for old, new in replacements:
            graph.replace(old, new)
        for op in [*(graph.producer(old) for old, _ in replacements), *reversed(ordered)]:
            if op is not None and op is not graph.current and graph.is_dead(op):
                graph.erase(op)
        return True


@rewrite(*_REARRANGING, late=True, exact=False, guarded=False)
def move_operators_to_neighbouring_layout(op: Op, graph: Graph) -> Sequence[Value] | None:
    """transpose(f(transpose(x))) -> f(x), for any web f of operators that can work in either layout

    Those are elementwise operators, reductions, Softmax, Concat, Split, Slice, Pad, Resize, quantisation,
    and MatMul or layer normalisation while the last axis stays. Squeeze and Unsqueeze cancel in the same way.
    """
    return _move_neighbours(op, graph, frozenset())


@rewrite(*_REARRANGING, late=True)
def move_exact_operators_to_neighbouring_layout(op: Op, graph: Graph) -> Sequence[Value] | None:
    """Under --exact: transpose(f(transpose(x))) -> f(x), where no sum in f changes its order"""
    return _move_neighbours(op, graph, _SUMMING | REDUCTIONS) if graph.options.exact else None


def _move_neighbours(op: Op, graph: Graph, excluded: frozenset[str]) -> Sequence[Value] | None:
    made = layout_made_by(op, graph)
    if made is None or graph.fact(op.results[0]).items is not None or graph.is_kept(op):
        return None
    # A large region has many borders, and is the same from each of them until something is rewritten.
    failed = graph.memos.setdefault(__name__, {})
    readers, source = graph.users(op.results[0]), [graph.producer(op.operands[0])]
    for layout, seeds, is_ahead in ((made.inverse, readers, True), (made, source, False)):
        tried: set[Op] = set()
        for both_ways in (False, True):
            if both_ways and all(failed.get((layout, seed)) == graph.report.rewrites for seed in seeds):
                break
            region = _Region(graph, layout, excluded)
            region.grow(seeds, forwards=is_ahead or both_ways, backwards=not is_ahead or both_ways)
            if region.moves.keys() != tried and region.rewrite_if_smaller():
                return op.results
            if both_ways and len(region.moves) > _LARGE_REGION:
                failed.update({(layout, member): graph.report.rewrites for member in region.moves})
            if not (tried := set(region.moves)):
                break
    return None
