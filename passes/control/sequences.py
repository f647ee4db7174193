"""Rules that dissolve sequences and optionals of known contents into plain values."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ...values.fact import MAX_MEMBERS
from ..framework.graph import Graph, Op, Value
from .region_edits import is_seeded

RULES = RuleSet()
rewrite = RULES.rewrite


def members_of(value: Value, graph: Graph) -> Sequence[Value] | None:
    source = graph.producer(value, "SequenceEmpty", "SequenceConstruct")
    return source and source.operands


def _sequence(members: Sequence[Value], like: Value, graph: Graph) -> Value | None:
    if members:
        return graph.emit("SequenceConstruct", *members)
    dtype = graph.fact(like).dtype
    return dtype and graph.emit("SequenceEmpty", dtype=dtype)


def _position(op: Op, index: int, graph: Graph, length: int, last: int) -> int | None:
    """A constant position within [-length, last], counted from the front. Omitted, it is `last`."""
    operand = graph.operand(op, index)
    position = last if operand is None else graph.fact(operand).item
    if not isinstance(position, int) or not -length <= position <= last:
        return None
    return position + length if position < 0 else position


@rewrite("SequenceInsert")
def insert_into_known_sequence(op: Op, graph: Graph) -> Value | None:
    """insert([a, b], x, 1) -> [a, x, b]"""
    members = members_of(op.operands[0], graph)
    if members is None or len(members) >= MAX_MEMBERS:
        return None
    at = _position(op, 2, graph, len(members), len(members))
    return (
        None
        if at is None
        else _sequence([*members[:at], op.operands[1], *members[at:]], op.results[0], graph)
    )


@rewrite("SequenceErase")
def erase_from_known_sequence(op: Op, graph: Graph) -> Value | None:
    """erase([a, b, c], 1) -> [a, c]"""
    members = members_of(op.operands[0], graph)
    at = _position(op, 1, graph, len(members), len(members) - 1) if members else None
    return (
        None
        if members is None or at is None
        else _sequence([*members[:at], *members[at + 1 :]], op.results[0], graph)
    )


@rewrite("SequenceAt")
def read_known_sequence(op: Op, graph: Graph) -> Value | None:
    """at([a, b], 1) -> b"""
    members = members_of(op.operands[0], graph)
    at = _position(op, 1, graph, len(members), len(members) - 1) if members else None
    return None if members is None or at is None else members[at]


@rewrite("ConcatFromSequence")
def concat_known_sequence(op: Op, graph: Graph) -> Value | None:
    """concat_from_sequence([a, b]) -> concat(a, b), and likewise on a new axis where that takes no more nodes"""
    members, axis = members_of(op.operands[0], graph), graph.attr(op, "axis")
    if not members:
        return None
    if graph.attr(op, "new_axis"):
        if sum(graph.fact(member).value is None for member in set(members)) > 1:
            return _stacked(members, axis, op, graph)
        members = [graph.emit("Unsqueeze", member, axes=[axis]) for member in members]
    return graph.emit("Concat", *members, axis=axis)


def _stacked(members: Sequence[Value], axis: int, op: Op, graph: Graph) -> Value | None:
    """Joins on an axis that the members have, then splits that axis in two."""
    shape = graph.fact(op.results[0]).static_shape
    if shape is None or 0 in shape or axis % len(shape) == len(shape) - 1:
        return graph.decline("an Unsqueeze for each member would take more nodes")
    return graph.emit("Reshape", graph.emit("Concat", *members, axis=axis % len(shape)), list(shape))


@rewrite("SplitToSequence")
def split_into_known_sequence(op: Op, graph: Graph) -> Value | None:
    """split_to_sequence(x) -> [split(x)], where the parts are known and only read at constant positions"""
    members, x, axis = graph.fact(op.results[0]).members, op.operands[0], graph.attr(op, "axis")
    if not members:
        return None
    for user in graph.users(op.results[0]):
        at_constant = graph.kind(user) == "SequenceAt" and graph.producer(user.operands[1], "Constant")
        if not at_constant and graph.kind(user) != "SequenceLength":
            return graph.decline("the sequence itself is needed")
    if members[0].rank < graph.fact(x).rank:
        parts = [graph.emit("Gather", x, index, axis=axis) for index in range(len(members))]
        return graph.emit("SequenceConstruct", *parts)
    sizes = [member.dims[axis] for member in members]
    if not all(isinstance(size, int) for size in sizes):
        return None
    return graph.emit(
        "SequenceConstruct", *graph.emit_all("Split", [x], {"split": sizes, "axis": axis}, len(sizes))
    )


def _rows_of(sequence: Value, graph: Graph) -> Op | None:
    """The SplitToSequence that makes a member of each index of an axis."""
    split = graph.producer(sequence, "SplitToSequence")
    return split if split and graph.operand(split, 1) is None else None


@rewrite("ConcatFromSequence")
def undo_split_to_sequence(op: Op, graph: Graph) -> Value | None:
    """concat_from_sequence(split_to_sequence(x)) -> x, on the same axis"""
    split = graph.producer(op.operands[0], "SplitToSequence")
    if split is None:
        return None
    x = split.operands[0]
    rank, member = graph.fact(x).rank, graph.fact(op.operands[0]).element
    drops_axis = member and member.rank < rank
    is_same_axis = graph.attr(op, "axis") - graph.attr(split, "axis") in (0, rank, -rank)
    return x if is_same_axis and drops_axis == bool(graph.attr(op, "new_axis")) else None


@rewrite("SequenceAt", late=True)
def gather_instead_of_sequence(op: Op, graph: Graph) -> Value | None:
    """at(split_to_sequence(x, keepdims=0), i) -> x[i]"""
    split, position = _rows_of(op.operands[0], graph), op.operands[1]
    if split is None or graph.attr(split, "keepdims") or graph.fact(position).shape != ():
        return None
    return graph.emit("Gather", split.operands[0], position, axis=graph.attr(split, "axis"))


@rewrite("SequenceAt")
def read_appended_member(op: Op, graph: Graph) -> Value | None:
    """at(insert(s, x), -1) -> x"""
    insert = graph.producer(op.operands[0], "SequenceInsert")
    is_last = insert and graph.operand(insert, 2) is None and graph.fact(op.operands[1]).item == -1
    return insert.operands[1] if insert and is_last else None


@rewrite("SequenceMap")
def map_known_sequence(op: Op, graph: Graph) -> Sequence[Value] | None:
    """map(f, [a, b]) -> [f(a), f(b)], for up to two members"""
    columns = [members_of(v, graph) if graph.fact(v).kind == "sequence" else v for v in op.operands]
    lengths = {len(column) for column in columns if isinstance(column, Sequence)}
    if None in columns or lengths not in ({1}, {2}) or is_seeded(op.regions[0].block):
        return None
    rows = [
        graph.inline(
            op.regions[0].block,
            [c[index] if isinstance(c, Sequence) else c for c in columns if c is not None],
            copy=True,
        )
        for index in range(lengths.pop())
    ]
    return [graph.emit("SequenceConstruct", *parts) for parts in zip(*rows)]


@rewrite("OptionalGetElement")
def read_known_optional(op: Op, graph: Graph) -> Value | None:
    """get(optional(x)) -> x, and get(x) -> x for an x that is no optional"""
    if graph.fact(op.operands[0]).kind in ("tensor", "sequence"):
        return op.operands[0]
    source = graph.producer(op.operands[0], "Optional")
    return source and graph.operand(source, 0)
