"""Does once, before a Split, what each of its parts goes through."""

from __future__ import annotations

from collections.abc import Sequence

from ..driver.rules import RuleSet
from ..values import dim
from ..values.fact import all_ints
from .concats import axis_of
from .elementwise import UNARY, broadcasts
from .graph import Graph, Op, Value
from .shaping import RESHAPES, reshaped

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
    if readers is None or not (readers[0].kind in UNARY or broadcasts(readers[0], graph)):
        return None
    first = readers[0]
    forms = {
        (graph.dialects.meaning(reader).identity, *(None if x is part else x for x in reader.operands))
        for reader, part in zip(readers, op.results)
    }
    if len(forms) > 1 or graph.dialects.meaning(first).identity is None:
        return None
    operands: list[object] = []
    for x in first.operands:
        known = graph.fact(x)
        if x is not op.results[0] and known.kind != "unknown" and (known.value is None or known.shape != ()):
            return None
        operands.append(op.operands[0] if x is op.results[0] else known.value)
    if graph.kind(first) != "Clip" and None in operands:
        return None
    _replace(readers, graph.rebuild(op, graph.rebuild(first, *operands)[0], *op.operands[1:]), graph)
    return op.results


@rewrite("Split", late=True)
def reshape_before_split(op: Op, graph: Graph) -> Sequence[Value] | None:
    """reshape(a), reshape(b) for a, b = split(x) -> split(reshape(x))"""
    readers = _sole_readers(op, graph)
    if readers is None or any(r.kind not in RESHAPES or r.operands[0] not in op.results for r in readers):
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
