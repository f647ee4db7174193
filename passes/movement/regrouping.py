"""Cancels reshapings of the leading axes across the operators that treat those axes as a batch."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...values import dim
from ...values.dim import Dim
from ..framework.elementwise import broadcasts, is_unary
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, permutation_of, reshaped, reshaping

RULES = RuleSet()
rewrite = RULES.rewrite

_MAX_OPERATORS = 32


def _batched_operands(op: Op, batch: tuple[Dim, ...], kept: int, graph: Graph) -> list[Value] | None:
    """The operands that have the leading sizes `batch`, if `op` works on the `kept` axes after them alone."""
    rank, first = len(batch) + kept, op.operands[0]
    if is_unary(op, graph):
        return [first]
    if op.kind in ("Softmax", "LogSoftmax"):
        return [first] if kept and graph.attr(op, "axis") in (-1, rank - 1) else None
    if op.kind == "Transpose":
        return [first] if permutation_of(op, graph)[: len(batch)] == tuple(range(len(batch))) else None
    if op.kind == "MatMul":
        a, b = (graph.fact(x).dims for x in op.operands)
        if kept < 2:
            return (
                [first] if kept and len(b) == 2 and a[:-1] == batch and first is not op.operands[1] else None
            )
        if min(len(a), len(b)) < 2:
            return None
    elif not broadcasts(op, graph):
        return None
    batched = [x for x in op.operands if graph.fact(x).rank > kept]
    return batched if all(graph.fact(x).dims[: len(batch)] == batch for x in batched) else None


def _region(
    root: Op, batch: tuple[Dim, ...], kept: int, graph: Graph
) -> tuple[dict[Op, list[Value]], set[Value]]:
    """The operators that only `root` needs, last first, with their batched operands; and what enters them."""
    inside: dict[Op, list[Value]] = {}
    entries: set[Value] = set()
    pending = {root.operands[0]}
    while pending:
        made = {
            op: x for x in pending if (op := graph.producer(x)) and op.parent is root.parent and op.operands
        }
        if not made or len(inside) == _MAX_OPERATORS:
            break
        op = max(made, key=graph.worklist.positions.__getitem__)
        x = made[op]
        pending.remove(x)
        operands = (
            _batched_operands(op, batch, kept, graph) if graph.fact(x).rank == len(batch) + kept else None
        )
        if operands and not graph.find_user(
            x, lambda user, x=x: user is not root and not (isinstance(user, Op) and x in inside.get(user, ()))
        ):
            inside[op] = operands
            pending.update(operands)
        else:
            entries.add(x)
    return inside, entries | pending


def _changes(op: Op, old: int, new: int, graph: Graph) -> dict[str, object]:
    """The arguments that name axes, once there are `new` leading ones instead of `old`."""
    if op.kind == "Transpose":
        return {"perm": [*range(new), *(axis - old + new for axis in permutation_of(op, graph)[old:])]}
    if op.kind in ("Softmax", "LogSoftmax"):
        return {"axis": graph.fact(op.results[0]).rank - 1 - old + new}
    return {}


@rewrite(*RESHAPES, late=True, exact=False, guarded=False)
def merge_reshapes_across_batched_operators(op: Op, graph: Graph) -> Value | None:
    """reshape(f(reshape(x), reshape(y))) -> f(x, y), where only axes that f treats as a batch are regrouped

    f is any web of elementwise operators, MatMul, and Softmax or Transpose of the last axes.
    """
    if not graph.sole_producer(op.operands[0]) or graph.fact(op.results[0]).items is not None:
        return None
    old, new = graph.fact(op.operands[0]).dims, graph.fact(op.results[0]).dims
    kept = 0
    while kept < min(len(old), len(new)) and old[-1 - kept] == new[-1 - kept]:
        kept += 1
    batch, regrouped = old[: len(old) - kept], new[: len(new) - kept]
    if dim.product(batch) != dim.product(regrouped):
        return None
    inside, entries = _region(op, batch, kept, graph)
    sources: dict[Value, tuple[Value, tuple[Dim, ...]]] = {}
    added = -1
    for x in dict.fromkeys(x for operands in inside.values() for x in operands if x in entries):
        shape, inner = (*regrouped, *graph.fact(x).dims[len(batch) :]), graph.producer(x, *RESHAPES)
        source = inner.operands[0] if inner else x
        known = graph.fact(source)
        if graph.fact(x).rank != len(old) or (known.shape != shape and reshaping(known, shape) is None):
            return None
        dies = inner is not None and not graph.find_user(x, lambda user: user not in inside)
        added += (known.shape != shape) - dies
        sources[x] = source, shape
    if not inside or added >= 0 or not graph.may_reorder_sums(op):
        return None
    made = {x: reshaped(graph, *source) for x, source in sources.items()}
    for inner, batched in reversed(inside.items()):
        operands = (made[x] if x in batched else x for x in inner.operands)
        changes = _changes(inner, len(batch), len(regrouped), graph)
        made[inner.results[0]] = graph.rebuild(inner, *operands, **changes)[0]
    return made[op.operands[0]]
