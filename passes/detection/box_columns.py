"""Evaluates arithmetic on boxes symbolically, for one box, whatever the layout of the tensors on the way."""

from __future__ import annotations

import math
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from ...values.dim import Dim
from ...values.dtypes import F32
from ...values.tensor import Array, Tensor
from ..batching.axis_views import RESHAPING, is_pointwise
from ..framework.graph import Graph, Op, Value

_REARRANGING = ("Slice", "Split", "Concat", "Gather", "Transpose")
_LARGEST = float(np.finfo(np.float32).max)
_ARITHMETIC = ("Add", "Sub", "Mul", "Div", "Neg", "Exp", "Min", "Max", "Clip")
TRACED = (*_REARRANGING, *RESHAPING, *_ARITHMETIC)
_MAX_COLUMNS = 64
_MAX_TERMS = 16
_MAX_DEPTH = 60


class Read(NamedTuple):
    """One column of a tensor that is not looked into."""

    tensor: Value
    column: int


class Growth(NamedTuple):
    """exp(min(factor * read, limit))"""

    read: Read
    factor: float
    limit: float


Terms = dict[frozenset[Read | Growth], Any]
"""A polynomial with no powers. A coefficient is a number, or an array with one for each box."""

ONE: frozenset[Read | Growth] = frozenset()


class Column(NamedTuple):
    """A polynomial, clipped."""

    terms: Terms
    low: float = -math.inf
    high: float = math.inf


class Untraceable(Exception):
    pass


def plus(a: Terms, b: Terms, factor: Any = 1.0) -> Terms:
    total = {key: a.get(key, 0.0) + factor * b.get(key, 0.0) for key in a.keys() | b.keys()}
    return {key: coefficient for key, coefficient in total.items() if np.any(coefficient)}


def _times(a: Terms, b: Terms) -> Terms:
    total: Terms = {}
    for key, coefficient in a.items():
        if any(key & other for other in b) or len(a) * len(b) > _MAX_TERMS:
            raise Untraceable
        total = plus(total, {key | other: value for other, value in b.items()}, coefficient)
    return total


def number(terms: Terms) -> float | None:
    """The one number that `terms` is for every box."""
    values = np.ravel(terms.get(ONE, 0.0))
    return float(values[0]) if terms.keys() <= {ONE} and np.all(values == values[0]) else None


def _computed(kind: str, inputs: list[Column | None]) -> Column:
    first, *rest = inputs
    assert first is not None
    if kind in ("Min", "Max", "Clip"):
        if kind != "Clip" and len(rest) == 1 and rest[0] and number(first.terms) is not None:
            first, rest = rest[0], [first]
        if kind == "Clip":  # an omitted bound is the largest finite number
            given = zip_longest(rest, (-_LARGEST, _LARGEST))
            rest = [limit or Column({ONE: omitted}) for limit, omitted in given]
        for side, limit in zip(("Max", "Min") if kind == "Clip" else [kind] * len(rest), rest):
            if limit is not None:
                if (bound := number(_plain(limit))) is None or math.isnan(bound):
                    raise Untraceable
                choose = max if side == "Max" else min
                first = Column(first.terms, choose(first.low, bound), choose(first.high, bound))
        return first
    if kind == "Exp":
        (key, coefficient), *others = first.terms.items() or [(ONE, 0.0)]
        factor, read = number({ONE: coefficient}), next(iter(key), None)
        if others or len(key) != 1 or not isinstance(read, Read) or factor is None or first.low > -_LARGEST:
            raise Untraceable
        return Column({frozenset({Growth(read, factor, first.high)}): 1.0})
    a, b = _plain(first), _plain(rest[0]) if rest else {}
    if kind == "Div":
        if b.keys() != {ONE} or not np.all(b[ONE]):
            raise Untraceable
        b = {ONE: 1.0 / b[ONE]}
    if kind == "Neg":
        a, b = b, a
    return Column(_times(a, b) if kind in ("Mul", "Div") else plus(a, b, 1.0 if kind == "Add" else -1.0))


def _plain(column: Column | None) -> Terms:
    if column is None or (column.low, column.high) != (-math.inf, math.inf):
        raise Untraceable
    return column.terms


class Tracer:
    """A tensor's trace has a `Column` for each element, and size 1 on the axes of the batch and of the boxes.

    Tracing stops at `encodings`, and at any other tensor of boxes that does not depend on them.
    """

    def __init__(self, graph: Graph, images: Dim, boxes: Dim, encodings: Value | None) -> None:
        self.graph, self.images, self.boxes, self.encodings = graph, images, boxes, encodings
        self._known: dict[Value, Array | None] = {}

    def counts_boxes(self, size: Dim) -> bool:
        """Among unknown sizes, any but the batch may: what is traced is broadcast to the boxes."""
        return size == self.boxes or not (
            isinstance(size, int) or isinstance(self.boxes, int) or size == self.images
        )

    def long_axes(self, value: Value) -> list[int]:
        """That of the boxes comes last."""
        dims = self.graph.fact(value).dims
        axes = [axis for axis, size in enumerate(dims) if self.counts_boxes(size)]
        has_batch = self.images != 1 and axes and axes[-1] > 0 and dims[0] == self.images
        return [0] * bool(has_batch) + axes[-1:]

    def shape(self, value: Value) -> tuple[int, ...]:
        long_axes = self.long_axes(value)
        shape: Any = tuple(
            1 if axis in long_axes else size for axis, size in enumerate(self.graph.fact(value).dims)
        )
        if not all(isinstance(size, int) for size in shape) or not 0 < math.prod(shape) <= _MAX_COLUMNS:
            raise Untraceable
        return shape

    def is_table(self, value: Value) -> bool:
        """Whether it is [..., boxes, 4 or more]."""
        dims = list(self.graph.fact(value).shape or ())
        return (
            len(dims) in (2, 3)
            and self.counts_boxes(dims[-2])
            and isinstance(dims[-1], int)
            and dims[-1] >= 4
        )

    def trace(self, value: Value, depth: int = 0) -> Array:
        if value not in self._known:
            self._known[value] = None
            self._known[value] = self._trace(value, depth)
        if (found := self._known[value]) is None:
            raise Untraceable
        return found

    def _trace(self, value: Value, depth: int) -> Array:
        shape, known = self.shape(value), self.graph.fact(value)
        if known.dtype != F32 or depth > _MAX_DEPTH:
            raise Untraceable
        long_axes = self.long_axes(value)
        if len(long_axes) < 2 and (array := self._constant(value)) is not None:
            rows = np.moveaxis(array, long_axes[0], -1) if long_axes else array[..., None]
            columns = rows.astype(np.float64).reshape(math.prod(shape), -1)
            return _table([Column(plus({}, {ONE: row})) for row in columns], shape)
        op = self.graph.producer(value, *TRACED)
        if op is not None and value is not self.encodings:
            try:
                found = self._through(op, value, depth + 1)
                if found.shape == shape and (not self.is_table(value) or self._reads_encodings(found)):
                    return found
            except Untraceable:
                pass
        return _table([Column({frozenset({Read(value, at)}): 1.0}) for at in range(math.prod(shape))], shape)

    def _reads_encodings(self, found: Array) -> bool:
        factors = (factor for column in found.flat for key in column.terms for factor in key)
        return any((f.read if isinstance(f, Growth) else f).tensor is self.encodings for f in factors)

    def _constant(self, value: Value) -> Array | None:
        graph = self.graph
        if (op := graph.producer(value, "DequantizeLinear")) is None or not is_pointwise(op, graph):
            stored = graph.fact(value).value
            return stored and stored.array
        stored, scale = graph.array(op.operands[0]), graph.scalar(op.operands[1])
        zero = graph.scalar(op.operands[2]) if graph.operand(op, 2) else 0
        if stored is None or scale is None or zero is None:
            return None
        return (stored.astype(np.float32) - np.float32(zero)) * np.float32(scale)

    def _through(self, op: Op, value: Value, depth: int) -> Array:
        graph, source, long_axes = self.graph, op.operands[0], self.long_axes(value)
        if op.kind in _ARITHMETIC:
            given = [graph.operand(op, index) for index in range(len(op.operands))]
            rank = graph.fact(value).rank
            for operand in filter(None, given):
                own = [axis + rank - graph.fact(operand).rank for axis in self.long_axes(operand)]
                if own and own != long_axes[-len(own) :]:
                    raise Untraceable
            if op.properties:
                raise Untraceable  # old versions, with limits or broadcasting as attributes
            inputs = np.broadcast_arrays(
                *(np.array(None) if v is None else self.trace(v, depth) for v in given)
            )
            columns = [_computed(op.kind, list(row)) for row in zip(*(array.flat for array in inputs))]
            return _table(columns, inputs[0].shape)
        if op.kind in RESHAPING:
            old, new = self.long_axes(source), long_axes
            before = [
                math.prod(self.shape(v)[: axes[-1]]) for v, axes in ((source, old), (value, new)) if axes
            ]
            if (
                len(old) != len(new)
                or len(set(before)) > 1
                or self.trace(source, depth).size != math.prod(self.shape(value))
            ):
                raise Untraceable
            return self.trace(source, depth).reshape(self.shape(value))
        return self._moved(op, value, depth)

    def _moved(self, op: Op, value: Value, depth: int) -> Array:
        """The operator's own kernel moves the numbers of the columns."""
        graph, source = self.graph, op.operands[0]
        touched = graph.ints(op, "axes") if op.kind == "Slice" else [graph.attr(op, "axis")]
        rank, long_axes = graph.fact(source).rank, self.long_axes(source)
        if len(long_axes) != len(self.long_axes(value)):
            raise Untraceable
        if op.kind != "Transpose" and (touched is None or any(axis % rank in long_axes for axis in touched)):
            raise Untraceable
        pool: list[Column] = []
        inputs: list[Tensor | None] = []
        for index, operand in enumerate(op.operands):
            if index and op.kind != "Concat":
                inputs.append(graph.fact(operand).value)
                if inputs[-1] is None and graph.operand(op, index):
                    raise Untraceable
                continue
            found = self.trace(operand, depth)
            inputs.append(Tensor.of(len(pool) + np.arange(found.size, dtype=np.int64).reshape(found.shape)))
            pool += found.flat
        evaluate = graph.dialects.meaning(op).evaluate
        outputs = evaluate and evaluate(op, inputs)
        if not outputs or (places := outputs[list(op.results).index(value)]) is None:  # type: ignore
            raise Untraceable
        return _table([pool[place] for place in places.array.flat], places.shape)


def _table(columns: list[Column], shape: tuple[int, ...]) -> Array:
    table = np.empty(len(columns), object)
    for index, column in enumerate(columns):
        table[index] = column
    return table.reshape(shape)
