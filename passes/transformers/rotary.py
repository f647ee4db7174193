"""Rules that recognise rotary position embeddings: pairs of elements, each turned by an angle."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple

from ...driver.rules import RuleSet
from ..framework.graph import Graph, Op, Value
from ..framework.options import RECOMPOSITION
from ..framework.patterns.rules import pattern_decorator
from ..framework.patterns.terms import Rewrite, Term, require, sole
from ..framework.shaping import RESHAPES, reshaped
from ..movement.cuts import Cut, cut_of, taken
from .angles import distinct_angles
from .heads import BATCH, HEADS, LENGTH, SWAP_HEADS_AND_LENGTH
from .scores import FLOATS
from .stretching import Axis, stretched, with_rank

RULES = RuleSet()
rule = pattern_decorator(RULES, RECOMPOSITION)

NEEDS_OPSET = "the model's opset has no RotaryEmbedding; --opset 23 unlocks it"


class Pairs(NamedTuple):
    """The first `width` elements on the last axis of `source`, paired as halves or as neighbours."""

    source: Value
    width: int
    is_interleaved: bool


def _piece(x: Value, graph: Graph) -> tuple[Value, Sequence[int]] | None:
    """The tensor that `x` is cut from, through any number of cuts of the last axis, and its places there."""
    sizes = graph.fact(x).dims
    if not sizes or not isinstance(sizes[-1], int):
        return None
    places: Sequence[int] = range(sizes[-1])
    while (cut := cut_of(x, graph)) and cut.axis == len(sizes) - 1:
        x, places = cut.source, [cut.indices[place] for place in places]
    return x, list(places)


def pairs_of(first: Value, second: Value, graph: Graph) -> Pairs | None:
    a, b = _piece(first, graph), _piece(second, graph)
    if a is None or b is None or a[0] is not b[0]:
        return None
    places = list(range(2 * len(a[1])))
    if [*a[1], *b[1]] == places:
        return Pairs(a[0], len(places), False)
    return Pairs(a[0], len(places), True) if (a[1], b[1]) == (places[::2], places[1::2]) else None


def joined(x: Value, graph: Graph) -> tuple[Value, Value, bool] | None:
    """The two tensors whose elements make the last axis of `x`, and whether they alternate."""
    reshape = graph.producer(x, *RESHAPES)
    concat = graph.producer(reshape.operands[0] if reshape else x, "Concat")
    if concat is None or len(concat.operands) != 2:
        return None
    stacked, sizes = graph.fact(concat.results[0]).dims, graph.fact(x).dims
    if graph.attr(concat, "axis") % len(stacked) != len(stacked) - 1:
        return None
    if reshape is None:
        return concat.operands[0], concat.operands[1], False
    if len(stacked) < 2 or stacked[-1] != 2 or sizes != (*stacked[:-2], 2 * stacked[-2]):
        return None
    first, second = (_without_last_axis(part, graph) for part in concat.operands)
    return (first, second, True) if first and second else None


def _without_last_axis(x: Value, graph: Graph) -> Value | None:
    op, sizes = graph.producer(x, *RESHAPES), graph.fact(x).dims
    return op.operands[0] if op and graph.fact(op.operands[0]).shape == sizes[:-1] else None


def quarter_turn_of(x: Value, graph: Graph) -> Pairs | None:
    """The pairs (a, b) of which `x` holds (-b, a)."""
    parts = joined(x, graph)
    negation = parts and graph.producer(parts[0], "Neg")
    pairs = negation and parts and pairs_of(parts[1], negation.operands[0], graph)
    return pairs if pairs and parts and pairs.is_interleaved == parts[2] else None


@rule(exact=False)
def recompose_rotary_embedding(x: Term, cos: Term, turned: Term, sin: Term) -> Rewrite:
    """x * cos + concat(-b, a) * sin -> rotary(x), where a and b are the halves of x, or its even and odd places"""
    graph = yield sole(x * cos) + sole(turned * sin)
    pairs = quarter_turn_of(turned.value, graph)
    if pairs is None or _piece(x.value, graph) != (pairs.source, list(range(pairs.width))):
        return None
    require(graph.supports("RotaryEmbedding"), NEEDS_OPSET)
    tables = [distinct_angles(table.value, pairs.is_interleaved, graph) for table in (cos, sin)]
    require(None not in tables, "its tables are not proved to give both elements of a pair one angle")
    return _rotated(pairs, tables, graph)


@RULES.rewrite("Concat", *RESHAPES, family=RECOMPOSITION, exact=False, after=("Sub", "Concat"))
def recompose_rotation_of_pairs(op: Op, graph: Graph) -> Value | None:
    """concat(a * cos - b * sin, b * cos + a * sin) -> rotary(x), for the halves of x, or its even and odd places"""
    parts = joined(op.results[0], graph)
    sums = parts and [graph.sole_producer(parts[0], "Sub"), graph.sole_producer(parts[1], "Add")]
    products = [graph.sole_producer(x, "Mul") for each in sums or () if each for x in each.operands]
    factors = [set(product.operands) for product in products if product]
    if parts is None or len(factors) < 4:
        return None
    for a, cos in permutations(factors[0], 2):
        for b, sin in permutations(factors[1], 2):
            if factors[2:] not in ([{b, cos}, {a, sin}], [{a, sin}, {b, cos}]):
                continue
            if (pairs := pairs_of(a, b, graph)) and pairs.is_interleaved == parts[2]:
                is_known = graph.supports("RotaryEmbedding")
                return _rotated(pairs, [cos, sin], graph) if is_known else graph.decline(NEEDS_OPSET)
    return None


def _rotated(pairs: Pairs, tables: Sequence[Any], graph: Graph) -> Value | None:
    x = taken(graph, Cut(pairs.source, graph.fact(pairs.source).rank - 1, range(pairs.width)))
    shapes = [graph.fact(table).dims for table in tables]
    if graph.fact(x).rank != 4 or graph.fact(x).dtype not in FLOATS:
        return graph.decline("RotaryEmbedding needs a float32, float16 or bfloat16 tensor of rank 4")
    if any(not 0 < len(shape) <= 4 or shape[-1] != pairs.width // 2 for shape in shapes):
        return graph.decline("its tables do not have an angle for each pair")
    shapes = [(1,) * (4 - len(shape)) + shape for shape in shapes]
    heads = next((axis for axis in (HEADS, LENGTH) if all(shape[axis] == 1 for shape in shapes)), None)
    if heads is None:
        return graph.decline("its angles differ between heads")
    x = x if heads == HEADS else graph.emit("Transpose", x, perm=SWAP_HEADS_AND_LENGTH)
    tables = [
        reshaped(graph, table, shape[:heads] + shape[heads + 1 :])
        or graph.emit("Squeeze", with_rank(graph, table, 4), axes=[heads])
        for table, shape in zip(tables, shapes)
    ]
    x = stretched(graph, x, [pair for t in tables for pair in ((BATCH, Axis(t, 0)), (LENGTH, Axis(t, 1)))])
    tables = [stretched(graph, table, [(0, Axis(x, BATCH)), (1, Axis(x, LENGTH))]) for table in tables]
    result = graph.emit("RotaryEmbedding", x, *tables, interleaved=int(pairs.is_interleaved) or None)
    return result if heads == HEADS else graph.emit("Transpose", result, perm=SWAP_HEADS_AND_LENGTH)


@RULES.rewrite("Concat", family=RECOMPOSITION, exact=False, after=("RotaryEmbedding",))
def rotate_part_of_each_head(op: Op, graph: Graph) -> Value | None:
    """concat(rotary(x[..., :n]), x[..., n:]) -> rotary(x, rotary_embedding_dim=n)"""
    rotary = graph.sole_producer(op.operands[0], "RotaryEmbedding")
    if rotary is None or len(op.operands) != 2 or graph.attr(rotary, "rotary_embedding_dim"):
        return None
    front = rotary.operands[0]
    if graph.fact(front).rank != 4 or graph.attr(op, "axis") % 4 != 3:
        return None
    # The Concat forces both parts to have one shape, so an Expand of the first has no effect.
    while expand := graph.producer(front, "Expand"):
        if graph.fact(expand.operands[0]).dims[3:] != graph.fact(front).dims[3:]:
            return None
        front = expand.operands[0]
    turned, rest = _piece(front, graph), _piece(op.operands[1], graph)
    if turned is None or rest is None or turned[0] is not rest[0]:
        return None
    places = [*turned[1], *rest[1]]
    if places != list(range(len(places))) or graph.fact(rest[0]).dims[3] != len(places):
        return None
    return graph.rebuild(rotary, rest[0], *rotary.operands[1:], rotary_embedding_dim=len(turned[1]))[0]
