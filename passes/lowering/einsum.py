"""Spells out Einsum as sums, transposes and matrix products."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...driver.rules import RuleSet
from ...ops.linear_algebra import einsum_terms
from ...values.dim import Dim, equal, less, product
from ...values.errors import InvalidModelError
from ...values.tensor import Tensor
from ..framework.graph import Graph, Op, Value
from ..framework.options import DECOMPOSITION
from ..framework.size_reads import Sizes, joined, reshaped, sizes_of

RULES = RuleSet()
rewrite = RULES.rewrite

Label = str | int  # an axis of the ellipsis is a number, counted from its end


class Term(NamedTuple):
    value: Value
    labels: list[Label]


@rewrite("Einsum", family=DECOMPOSITION, exact=False, guarded=False)
def decompose_einsum(op: Op, graph: Graph) -> Value | None:
    """einsum(a, b, ...) -> MatMul, Mul, ReduceSum and Transpose, taking the operands from left to right"""
    result, operands = graph.fact(op.results[0]), list(map(graph.fact, op.operands))
    if result.dtype and result.static_shape is not None and any(0 in known.dims for known in operands):
        return graph.constant(Tensor.splat(np.zeros((), result.dtype.numpy), result.static_shape))
    texts, wanted_text = einsum_terms(graph.attr(op, "equation"), len(operands))
    terms = [Term(x, _labels(text, known.rank)) for x, text, known in zip(op.operands, texts, operands)]
    wanted = _labels(wanted_text, result.rank)
    done = None
    for index, term in enumerate(terms):
        needed = {*wanted, *(label for later in terms[index + 1 :] for label in later.labels)}
        term = _diagonals(term, graph)
        done = _summed(term, needed, graph) if done is None else _multiplied(done, term, needed, graph)
    assert done is not None
    value = _ordered(done, wanted, graph).value
    for x in _maybe_empty(terms, wanted, graph) if result.dtype is None or result.dtype.is_float else ():
        value = graph.emit("Where", graph.emit("Equal", graph.emit("Size", x), 0), 0, value)
    return value


def _maybe_empty(terms: Sequence[Term], wanted: Collection[Label], graph: Graph) -> list[Value]:
    """The operands with a sum that may have no terms and is multiplied afterwards: 0 times infinity is NaN."""

    def is_summed_last(label: Label) -> bool:
        sizes = [_size(term, label, graph) for term in terms if label in term.labels]
        return len(terms) == 1 or (len(terms) == len(sizes) == 2 and 1 not in sizes)

    def is_risky(term: Term, label: Label) -> bool:
        return label not in wanted and not less(0, _size(term, label, graph)) and not is_summed_last(label)

    return [term.value for term in terms if any(is_risky(term, label) for label in term.labels)]


def _labels(text: str, rank: int) -> list[Label]:
    head, dot, tail = text.partition(".")
    return [*head, *range(len(head) + len(tail) - rank if dot else 0, 0), *tail]


def _size(term: Term, label: Label, graph: Graph) -> Dim:
    return graph.fact(term.value).dims[term.labels.index(label)]


def _ordered(term: Term, order: Sequence[Label], graph: Graph) -> Term:
    """With an axis of size 1 for each label that it lacks, but for leading ones, which broadcasting adds."""
    labels = [label for label in order if label in term.labels]
    value = term.value
    if labels != term.labels:
        value = graph.emit("Transpose", value, perm=[term.labels.index(label) for label in labels])
    order = list(order[order.index(labels[0]) :]) if labels else []
    if missing := [axis for axis, label in enumerate(order) if label not in labels]:
        value = graph.emit("Unsqueeze", value, axes=missing)
    return Term(value, order)


def _diagonals(term: Term, graph: Graph) -> Term:
    """Two axes with one label are flattened together, and every (n + 1)-th element is taken."""
    value, labels = term
    for first, label in enumerate(labels):
        if label not in labels[first + 1 :]:
            continue
        second, shape = labels.index(label, first + 1), graph.fact(value).dims
        size = shape[first]
        if not isinstance(size, int) or shape[second] != size:
            raise InvalidModelError("the axes of a diagonal are not of one constant size")
        others = [axis for axis in range(len(labels)) if axis != second]
        if second != first + 1:
            value = graph.emit("Transpose", value, perm=[*others[: first + 1], second, *others[first + 1 :]])
        sizes = joined(
            [sizes_of(value, graph, 0, first), [size * size], sizes_of(value, graph, first + 2)], graph
        )
        value = graph.emit(
            "Gather", reshaped(value, sizes, graph), list(range(0, size * size, size + 1)), axis=first
        )
        return _diagonals(Term(value, [labels[axis] for axis in others]), graph)
    return term


def _summed(term: Term, kept: Collection[Label], graph: Graph) -> Term:
    axes = [axis for axis, label in enumerate(term.labels) if label not in kept]
    if not axes:
        return term
    total = graph.emit("ReduceSum", term.value, axes=axes, keepdims=0)
    return Term(total, [label for label in term.labels if label in kept])


def _multiplied(a: Term, b: Term, needed: Collection[Label], graph: Graph) -> Term:
    inner: list[Label] = []
    for label in (label for label in a.labels if label in b.labels and label not in needed):
        sizes = _size(a, label, graph), _size(b, label, graph)
        if 1 not in sizes or sizes == (1, 1):  # else the size 1 broadcasts, and each side is summed apart
            if not equal(*sizes):
                a, b = _stretched(a, b, label, graph), _stretched(b, a, label, graph)
            inner.append(label)
    a, b = (_summed(term, {*needed, *inner}, graph) for term in (a, b))
    if not inner:
        order = [*a.labels, *(label for label in b.labels if label not in a.labels)]
        return Term(graph.emit("Mul", *(_ordered(term, order, graph).value for term in (a, b))), order)
    batch = [label for label in a.labels if label in b.labels and label not in inner]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    if not batch and rows:  # MatMul repeats a matrix for the leading axes of the other side
        batch, rows = rows[:-1], rows[-1:]
    left = _matrices(a, batch, rows, inner, graph)
    right = _matrices(b, [label for label in batch if label in b.labels], inner, columns, graph)
    value = graph.emit("MatMul", left, right)
    if len(rows) != 1 or len(columns) != 1:
        sizes = [_read(term, label, graph) for term, labels in ((a, rows), (b, columns)) for label in labels]
        value = reshaped(value, joined([sizes_of(value, graph, 0, len(batch)), *sizes], graph), graph)
    return Term(value, [*batch, *rows, *columns])


def _stretched(term: Term, other: Term, label: Label, graph: Graph) -> Term:
    """`term` broadcast against `other` on one axis, as either size may be 1."""
    behind = [1] * (len(term.labels) - 1 - term.labels.index(label))
    return Term(
        graph.emit("Expand", term.value, joined([_read(other, label, graph), behind], graph)), term.labels
    )


def _read(term: Term, label: Label, graph: Graph) -> Sizes:
    axis = term.labels.index(label)
    return sizes_of(term.value, graph, axis, axis + 1)


def _matrices(term: Term, batch: list[Label], rows: list[Label], columns: list[Label], graph: Graph) -> Value:
    value = _ordered(term, [*batch, *rows, *columns], graph).value
    if len(rows) == len(columns) == 1:
        return value
    sizes: list[Sizes] = [sizes_of(value, graph, 0, len(batch))]
    for group in (rows, columns):
        size = product(_size(term, label, graph) for label in group)
        if isinstance(size, int):
            sizes.append([size])
        else:
            sizes.append(
                graph.emit("ReduceProd", joined([_read(term, label, graph) for label in group], graph))
            )
    return reshaped(value, joined(sizes, graph), graph)
