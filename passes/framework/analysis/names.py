"""Carries names and metadata over to the nodes and weights that a rewrite makes, as tools find them by those."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TypeAlias

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ....dialects.onnx.annotations import METADATA, notes_at, text_at
from ....dialects.onnx.attributes import encode, unchecked
from ....dialects.onnx.node import NODE_NAME, RESULT_NAMES
from ....dialects.onnx.operations import ConstantOp, NoValueOp, OnnxOp
from ....dialects.onnx.types import tensor_parts
from ....ir.internals import copy_name_hint, is_result, operands_of
from ....values.dtypes import I64

Erased: TypeAlias = Sequence[tuple[Operation, Sequence[SSAValue]]]

_ADDED = "/+"  # between the name of a node and the operator of one that was made for it


def inherit(old: OpResult, new: OpResult) -> None:
    """`new` takes the place of `old`, so it takes its name and its node's."""
    theirs, ours = old.op.attributes, new.op.attributes
    if NODE_NAME in theirs and not isinstance(new.op, ConstantOp):
        ours.setdefault(NODE_NAME, theirs[NODE_NAME])
    if RESULT_NAMES in theirs and len(old.op.results) == len(new.op.results) == 1:
        ours[RESULT_NAMES] = theirs[RESULT_NAMES]
    elif old.index < len(names := _result_names(old.op)):
        # Not decoded, as this runs once for each result of a Split that may have thousands.
        count = len(new.op.results)
        known = _result_names(new.op) + (encode(""),) * count
        ours[RESULT_NAMES] = unchecked(
            ArrayAttr, (*known[: new.index], names[old.index], *known[new.index + 1 : count])
        )
    if new.name_hint is None:
        copy_name_hint(old, new)


def _result_names(op: Operation) -> tuple[Attribute, ...]:
    names = op.attributes.get(RESULT_NAMES)
    return names.data if isinstance(names, ArrayAttr) else ()


def name_nodes(op: Operation, erased: Erased, created: Iterable[Operation]) -> None:
    """New nodes are named after `op`, and take the metadata of all that they replace; that of `op` wins."""
    nodes = [new for new in created if new.parent is not None and _is_node(new)]
    if not nodes:
        return
    stem, metadata = "", {}
    for old in reversed([op, *(old for old, _ in erased if _is_node(old))]):
        notes = old.attributes
        stem = text_at(notes, NODE_NAME) or stem
        if METADATA in notes:
            metadata.update(notes_at(notes, METADATA))
    stem, shared = stem.partition(_ADDED)[0], DictionaryAttr(metadata) if metadata else None
    for new in nodes:
        assert isinstance(new, OnnxOp)
        if stem and not new.node_name:
            new.attributes[NODE_NAME] = unchecked(StringAttr, f"{stem}{_ADDED}{new.kind}")
        if shared is not None:
            new.attributes.setdefault(METADATA, shared)


def _is_node(op: Operation) -> bool:
    return type(op) not in (ConstantOp, NoValueOp) and isinstance(op, OnnxOp)


def name_weights(erased: Erased, created: Sequence[Operation]) -> None:
    """A new weight takes the name of one that went: the same input of the same operator, or one of its size."""
    news = _weights(new for new in created if new.parent is not None)
    olds = _weights(old for old, _ in erased if RESULT_NAMES in old.attributes) if news else {}
    if not olds:
        return
    by_role = dict(_roles(erased, olds))
    for role, new in _roles([(new, operands_of(new)) for new in created], news):
        if new in news and (old := by_role.get(role)) is not None and old in olds:
            del news[new], olds[old]
            _pass_name(old, new)
    by_size: dict[int, list[Operation]] = {}
    for old, size in olds.items():
        by_size.setdefault(size, []).append(old)
    for new, size in news.items():
        # A single number says too little about where it came from.
        if size > 1 and (same := by_size.get(size)):
            _pass_name(same.pop(), new)


def _pass_name(old: Operation, new: Operation) -> None:
    new.attributes[RESULT_NAMES] = old.attributes[RESULT_NAMES]
    copy_name_hint(old.results[0], new.results[0])


def _roles(readers: Erased, weights: Container[Operation]) -> Iterator[tuple[tuple[str, int], Operation]]:
    for reader, operands in readers:
        for index, operand in enumerate(operands):
            if is_result(operand) and operand.op in weights:
                yield (reader.name, index), operand.op


def _weights(operations: Iterable[Operation]) -> dict[Operation, int]:
    """The constants that are no sizes or indices, and are not empty, each with its number of elements."""
    sizes = {}
    for op in operations:
        if type(op) is ConstantOp and (parts := tensor_parts(op.results[0].type)):
            dtype, shape = parts
            if dtype is not I64 and shape is not None and all(shape):
                sizes[op] = math.prod(filter(None, shape))
    return sizes
