"""Does once, before a Split, what each part of a tensor goes through."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ...values import dim
from ...values.fact import all_ints
from ..framework.elementwise import broadcasts, is_unary
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, permutation_of, reshaped
from .concats import axis_of

RULES = RuleSet()
rewrite = RULES.rewrite


def _sole_readers(split: Op, graph: Graph) -> list[Op] | None:
    """The one operator that reads each part, if all are in the block of the Split."""
    readers: list[Op] = []
    for part in split.results:
        users = graph.users(part)
        reader = graph.producer(users[0].results[0]) if len(users) == 1 and users[0].results else None
        if reader is None or reader.parent is not split.parent:
            return None
        readers.append(reader)
    return readers if len(readers) > 1 and graph.fact(split.operands[0]).items is None else None


def _replace(readers: Sequence[Op], parts: Sequence[Value], graph: Graph) -> None:
    for reader, part in zip(readers, parts):
        graph.replace(reader.results[0], part)
        graph.erase(reader)


@rewrite("Split", late=True)
def apply_before_split(op: Op, graph: Graph) -> Sequence[Value] | None:
    """f(a), f(b) for a, b = split(x) -> split(f(x)), for one elementwise f with scalar constants"""
    readers = _sole_readers(op, graph)
    if readers is None or len(set(readers)) < len(readers):
        return None
    if not (is_unary(readers[0], graph) or broadcasts(readers[0], graph)):
        return None
    first = readers[0]
    forms = {
        (graph.dialects.meaning(reader).identity, *(None if x is part else x for x in reader.operands))
        for reader, part in zip(readers, op.results)
    }
    if len(forms) > 1 or graph.dialects.meaning(first).identity is None:
        return None
    operands: list[object] = []
    for x in (graph.operand(first, index) for index in range(len(first.operands))):
        scalar = graph.fact(x).value if x and graph.fact(x).shape == () else None
        if x and x is not op.results[0] and scalar is None:
            return None
        operands.append(op.operands[0] if x is op.results[0] else scalar)
    _replace(readers, graph.rebuild(op, graph.rebuild(first, *operands)[0], *op.operands[1:]), graph)
    return op.results


@rewrite("Split", late=True)
def reshape_before_split(op: Op, graph: Graph) -> Sequence[Value] | None:
    """reshape(a), reshape(b) for a, b = split(x) -> split(reshape(x))"""
    readers = _sole_readers(op, graph)
    if readers is None or any(
        r.kind not in RESHAPES or r.operands[0] is not part for r, part in zip(readers, op.results)
    ):
        return None
    x, shapes = op.operands[0], [graph.fact(reader.results[0]).dims for reader in readers]
    if any(dim.product(shape) != graph.fact(part).size for shape, part in zip(shapes, op.results)):
        return None
    rows, first = dim.product(graph.fact(x).dims[: axis_of(op, graph)]), shapes[0]
    for axis in reversed(range(min(map(len, shapes)))):
        sizes = all_ints(shape[axis] for shape in shapes)
        others = {(shape[:axis], shape[axis + 1 :]) for shape in shapes}
        if sizes is None or len(others) > 1 or dim.product(first[:axis]) != rows:
            continue
        whole = reshaped(graph, x, (*first[:axis], sum(sizes), *first[axis + 1 :]))
        if whole is None:
            return None
        _replace(
            readers, graph.emit_all("Split", [whole], {"split": list(sizes), "axis": axis}, len(sizes)), graph
        )
        return op.results
    return None


def _unstacked(x: Value, graph: Graph) -> tuple[int, list[tuple[int, Value]]] | None:
    """An axis, and each value that is `x` at one index of it, if nothing else reads `x`."""
    shape, found = graph.fact(x).dims, []
    for user in graph.users(x):
        op = graph.reader(user, "Gather", "Split")
        if op is None or op.operands[0] is not x or op.parent is not graph.current.parent:
            return None
        axis = axis_of(op, graph)
        if op.kind == "Gather":
            picks = [(graph.fact(op.operands[1]).item, op.results[0])]
        else:
            readers = _sole_readers(op, graph) if len(op.results) == shape[axis] else None
            if not readers or any(reader.kind not in RESHAPES for reader in readers):
                return None
            picks = [(index, reader.results[0]) for index, reader in enumerate(readers)]
        for index, value in picks:
            if not isinstance(index, int) or graph.fact(value).shape != shape[:axis] + shape[axis + 1 :]:
                return None
            found.append((axis, index, value))
    if len({axis for axis, _, _ in found}) != 1:
        return None
    return found[0][0], [(index, value) for _, index, value in found]


@rewrite("Transpose", *RESHAPES, late=True)
def split_instead_of_unstacking(op: Op, graph: Graph) -> Sequence[Value] | None:
    """y[0], y[1], y[2] for y = transpose(reshape(x)) -> split(transpose(reshape(x))), without the axis of 3

    Attention takes its queries, keys and values from one projection in this way.
    """
    reshape = graph.sole_producer(op.operands[0], *RESHAPES) if op.kind == "Transpose" else op
    found = reshape and _unstacked(op.results[0], graph)
    if reshape is None or found is None or graph.fact(op.results[0]).items is not None:
        return None
    (axis, picks), shape = found, graph.fact(reshape.results[0]).dims
    perm = permutation_of(op, graph) if op is not reshape else range(len(shape))
    stacked = perm[axis]
    sizes = all_ints(shape[stacked : stacked + 2])
    if sizes is None or len(sizes) < 2 or 0 in sizes or not 1 < sizes[0] <= len(picks):
        return None
    count, width = sizes
    whole = reshaped(graph, reshape.operands[0], (*shape[:stacked], count * width, *shape[stacked + 2 :]))
    if whole is None:
        return None
    order = [at - (at > stacked) for at in perm if at != stacked]
    whole = whole if order == sorted(order) else graph.emit("Transpose", whole, perm=order)
    parts = graph.emit_all("Split", [whole], {"split": [width] * count, "axis": order.index(stacked)}, count)
    for index, value in picks:
        graph.replace(value, parts[index])
        if reader := graph.producer(value):
            graph.erase(reader)
    return op.results
