"""How queries, keys and values come to be [batch, heads, length, width]: repeated, from a cache, or split."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import BlockArgument, OpResult

from ...values.dim import Dim, Expr
from ...values.fact import all_ints
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, inserted_ones, permutation_of, reshaped
from ..movement.cuts import cut_of
from ..movement.layouts import Layout

BATCH, HEADS, LENGTH, WIDTH = range(4)
SWAP_HEADS_AND_LENGTH = (0, 2, 1, 3)


def cache_of(x: Value, graph: Graph) -> Op | None:
    """The Concat that appends new keys or values to an input of the graph, if it makes `x`, or `x` before a Cast."""
    cast = graph.producer(x, "Cast")
    concat = graph.producer(cast.operands[0] if cast else x, "Concat")
    if concat is None or len(concat.operands) != 2 or not isinstance(concat.operands[0], BlockArgument):
        return None
    return concat if graph.fact(x).rank == 4 and graph.attr(concat, "axis") % 4 == LENGTH else None


def head_count(x: Value, graph: Graph) -> Dim:
    cache = cache_of(x, graph)
    counts = [graph.fact(part).dims[HEADS] for part in (x, *(cache.operands if cache else ()))]
    return next((count for count in counts if isinstance(count, int)), counts[0])


class Repeat(NamedTuple):
    """Each head of `source` stands several times in a row, which makes `heads` of them."""

    source: Value
    heads: int


def repeat_of(x: Value, graph: Graph) -> Repeat | None:
    """It looks through a Cast, which it then emits on the source."""
    if cast := graph.producer(x, "Cast"):
        inner = repeat_of(cast.operands[0], graph)
        return inner and inner._replace(source=graph.rebuild(cast, inner.source)[0])
    shape = graph.fact(x).shape
    if shape is None or len(shape) != 4 or not isinstance(heads := shape[HEADS], int):
        return None
    source = _gathered(x, heads, graph) or _expanded(x, heads, graph)
    return source and Repeat(source, heads)


def _gathered(x: Value, heads: int, graph: Graph) -> Value | None:
    cut = cut_of(x, graph) if graph.producer(x, "Gather") else None
    count = graph.fact(cut.source).dims[HEADS] if cut and cut.axis == HEADS else 0
    if cut is None or not isinstance(count, int) or not 0 < count < heads:
        return None
    return cut.source if list(cut.indices) == np.arange(count).repeat(heads // count).tolist() else None


def _expanded(x: Value, heads: int, graph: Graph) -> Value | None:
    reshape = graph.producer(x, "Reshape")
    expand = graph.producer(reshape.operands[0] if reshape else x, "Expand", "Tile")
    if expand is None:
        return None
    source = expand.operands[0]
    few, many, result = (graph.fact(value).dims for value in (source, expand.results[0], x))
    if len(few) == len(many) == 5 and few[2] == 1 and (inner := graph.producer(source, *RESHAPES)):
        source = inner.operands[0]
        if (
            inserted_ones(graph.fact(source).dims, few) is None
            or graph.fact(source).dims != few[:2] + few[3:]
        ):
            return None
        count = head_count(source, graph)
        if (
            not isinstance(count, int)
            or not isinstance(many[2], int)
            or count * many[2] != heads
            or many[1] != few[1]
        ):
            return None
    elif len(few) != 4 or len(many) != 4 or few[HEADS] != 1 or many[HEADS] != heads or reshape:
        return None
    have = graph.fact(source).dims
    if not have[WIDTH] == many[-1] == result[WIDTH]:
        return None
    # Exporters read these sizes from any input that they declare to have them, such as another layer's cache.
    if expand.kind == "Expand" and (cache := cache_of(source, graph)) and _keeps(cache, many, graph):
        target = reshape and graph.fact(reshape.operands[1]).items
        wanted = graph.fact(expand.operands[1]).items
        same_sizes = (
            target and wanted and len(wanted) == 5 and (target[0], target[2]) == (wanted[0], wanted[3])
        )
        if reshape is None or same_sizes or many[0] == result[BATCH]:
            return source
    is_same = have[BATCH] == many[0] == result[BATCH] and have[LENGTH] == many[-2]
    return source if is_same else None


def _keeps(cache: Op, sizes: Sequence[Dim], graph: Graph) -> bool:
    """Whether expanding a cache to `sizes` keeps its batch and length, in a model whose caches agree."""
    shapes = [graph.fact(x).dims for x in (*cache.results, *cache.operands)]
    lengths = shapes[0][LENGTH], sizes[-2]
    if lengths[0] != lengths[1] and not all(isinstance(length, Expr) for length in lengths):
        return False
    if not isinstance(batch := sizes[BATCH], Expr):
        return batch == shapes[0][BATCH]
    own = {atom for shape in shapes if isinstance(size := shape[BATCH], Expr) for atom in size.symbols}
    names = {atom.name for atom in own if atom.name}
    return all(atom in own or atom.name in names for atom in batch.symbols)


def merged_heads(x: Value, graph: Graph) -> Value | None:
    """`x` as [batch, length, heads * width], if that takes no Transpose."""
    sizes = graph.fact(x).dims
    if len(sizes) != 4 or not (static := all_ints((sizes[HEADS], sizes[WIDTH]))) or 0 in static:
        return None
    shape = (sizes[BATCH], sizes[LENGTH], static[0] * static[1])
    if rotary := graph.sole_producer(x, "RotaryEmbedding"):
        inner = merged_heads(rotary.operands[0], graph)
        return inner and graph.rebuild(rotary, inner, *rotary.operands[1:], num_heads=static[0])[0]
    if expand := graph.producer(x, "Expand"):
        entries, small = graph.fact(expand.operands[1]).items or (), expand.operands[0]
        inner = merged_heads(small, graph) if entries[1::2] == (1, 1) and len(entries) == 4 else None
        return inner and graph.emit(
            "Expand", inner, graph.emit("Gather", expand.operands[1], [0, 2, 3], axis=0)
        )
    if split := graph.producer(x, "Split"):
        counts = all_ints(graph.fact(part).dims[HEADS] for part in split.results)
        whole = merged_heads(split.operands[0], graph) if graph.attr(split, "axis") % 4 == HEADS else None
        if whole is None or counts is None or not isinstance(x, OpResult):
            return None
        arguments = {"split": [count * static[1] for count in counts], "axis": 2}
        return graph.emit_all("Split", [whole], arguments, len(counts))[x.index]
    layout = Layout(SWAP_HEADS_AND_LENGTH, 4)
    if transpose := graph.producer(x, "Transpose"):
        x, layout = transpose.operands[0], Layout(permutation_of(transpose, graph), 4).then(layout)
    return reshaped(graph, x, shape) if layout.keeps_order(graph.fact(x).dims) else None
