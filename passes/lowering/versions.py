"""The rule that takes a node of an earlier version, such as onnx.SqueezeV11, to that of the opset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from xdsl.dialects.builtin import NoneType

from ...dialects.onnx.annotations import GRAPHS, RESULT_NOTES
from ...dialects.onnx.attributes import ReferenceAttr, decode, encode
from ...dialects.onnx.diagnostics import blame
from ...dialects.onnx.node import RESULT_DIMS, RESULT_NAMES, is_absent
from ...dialects.onnx.operations import OnnxOp, class_of_kind
from ...dialects.onnx.types import NONE, UNKNOWN_TYPE
from ...driver.rules import ANY_KIND, RuleSet
from ...ir.internals import set_type
from ...ops import schemas
from ...ops.registry import RENAMED_ATTRIBUTES, attribute_array
from ...ops.schemas import Schema
from ...values.errors import InvalidModelError, UnsupportedError
from ..framework.graph import Graph, Op, Value
from ..framework.options import DECOMPOSITION, EXPORT
from .version_steps import SAME_MEANING, STEPS, SUCCESSORS, Node

RULES = RuleSet()
rewrite = RULES.rewrite

OLDEST_OPSET = 6
"""Versions of the default domain that were replaced by this opset cannot be upgraded."""


def version_steps(old: Schema, new: Schema) -> Iterator[tuple[Schema, Schema]]:
    between = [schema for schema in schemas.history(old.name) if old.version <= schema.version <= new.version]
    return pairwise(between)


def moved_attributes(old: Schema, new: Schema) -> dict[str, int]:
    """The attributes that became inputs, with their positions."""
    positions = {port.name.lower(): index for index, port in enumerate(new.inputs)}
    return {
        name: positions[renamed]
        for name in old.attributes
        if name not in new.attributes
        and (renamed := RENAMED_ATTRIBUTES.get((old.name, name), name)) in positions
    }


def is_explained(old: Schema, new: Schema) -> bool:
    """Whether the step has an entry, or only allows more types and turns attributes into inputs."""
    if (old.name, new.version) in STEPS or new.version in SAME_MEANING.get(old.name, ()):
        return True
    moved = moved_attributes(old, new)
    inputs = [port for index, port in enumerate(new.inputs) if index not in moved.values()]
    return (
        {name: spec for name, spec in old.attributes.items() if name not in moved} == new.attributes
        and all(old.attributes[name].default is None for name in moved)
        and old.deprecated == new.deprecated
        and (len(old.inputs), len(old.outputs)) == (len(inputs), len(new.outputs))
        and all(
            before.arity == after.arity
            and old.types.get(before.type, {before.type}) <= new.types.get(after.type, {after.type})
            for before, after in zip((*old.inputs, *old.outputs), (*inputs, *new.outputs))
        )
    )


def _is_too_old(new: Schema) -> bool:
    return not new.domain and new.version <= OLDEST_OPSET and (new.name, new.version) not in STEPS


def stays_as_it_is(old: Schema, new: Schema) -> bool:
    """Whether every node of version `old` is one of version `new` with the same meaning."""
    return not (new.deprecated and new.name in SUCCESSORS) and all(
        (a.name, b.version) not in STEPS
        and not _is_too_old(b)
        and is_explained(a, b)
        and not moved_attributes(a, b)
        for a, b in version_steps(old, new)
    )


def is_outdated(op: Op, graph: Graph) -> bool:
    if op.pinned_version is None and op.kind not in SUCCESSORS and "broadcast" not in op.properties:
        return False
    old, new = graph.opsets.schema_of(op), graph.opsets.schema(op.kind)
    if old is None or new is None:
        return False
    return old.version <= new.version if op.pinned_version else old.deprecated or old is not new


@rewrite(ANY_KIND, family=EXPORT)
def upgrade_node(op: Op, graph: Graph) -> Sequence[Value] | None:
    """an earlier or deprecated version of an operator -> its form in the opset, or else an error"""
    if not isinstance(op, OnnxOp) or not is_outdated(op, graph):
        return None
    try:
        return _upgraded(op, graph)
    except (UnsupportedError, InvalidModelError) as error:
        schema = graph.opsets.schema_of(op)
        assert schema is not None
        message = f"cannot upgrade it from version {schema.version}: {error.message}"
        raise blame(op, UnsupportedError(message, *error.notes)) from None


@rewrite(ANY_KIND, family=DECOMPOSITION)
def replace_earlier_version(op: Op, graph: Graph) -> Sequence[Value] | None:
    """an earlier version of an operator, such as onnx.PadV2, or a deprecated one -> its present form"""
    if not isinstance(op, OnnxOp) or not is_outdated(op, graph):
        return None
    try:
        return _upgraded(op, graph)
    except UnsupportedError as error:
        return graph.decline(error.message)


def _upgraded(op: Op, graph: Graph) -> Sequence[Value]:
    schema = graph.opsets.schema_of(op)
    assert schema is not None
    node = Node(
        op,
        graph,
        schema,
        [None if is_absent(value) else value for value in op.operands],
        {name: value for name, value in op.properties.items() if name in schema.attributes},
        [NONE if is_absent(result) else UNKNOWN_TYPE for result in op.results],
        [region.clone() for region in op.regions],
    )
    _advance(node)
    if node.schema.deprecated and op.kind in SUCCESSORS:
        node.schema = schemas.history(SUCCESSORS[op.kind])[0]
        _advance(node)
    results: Sequence[Value] = _inserted(node).results
    for finish in reversed(node.finish):
        results = finish(results)
    return results


def _advance(node: Node) -> None:
    target = node.graph.opsets.schema(node.schema.name)
    assert target is not None
    refers = any(isinstance(value, ReferenceAttr) for value in node.attributes.values())
    if refers and not stays_as_it_is(node.schema, target):
        raise UnsupportedError("one of its attributes is a parameter of a function that cannot be inlined")
    for old, new in version_steps(node.schema, target):
        if _is_too_old(new):
            raise UnsupportedError(f"upgrades start at opset {OLDEST_OPSET}")
        if not is_explained(old, new):
            raise UnsupportedError(f"what changed in version {new.version} is unknown")
        if step := STEPS.get((old.name, new.version)):
            step(node)
        for name, position in moved_attributes(old, new).items():
            if name in node.attributes:
                node.set_input(position, _as_input(node, name, new, position))
        for name, spec in old.attributes.items():
            if name in new.attributes and spec.default not in (None, new.attributes[name].default):
                node.attributes.setdefault(name, encode(spec.default, spec.type))
        node.schema = new


def _as_input(node: Node, name: str, new: Schema, position: int) -> Value | None:
    value = attribute_array(decode(node.attributes.pop(name)), node.schema.attributes[name].type)
    port = new.inputs[position]
    if port.arity == "optional" and not value.size:
        return None
    if port.type == new.inputs[0].type:
        return node.like_data(value)
    return node.graph.constant(np.atleast_1d(value) if value.dtype.kind == "i" else value)


def _inserted(node: Node) -> Op:
    graph, op, inputs, outputs = node.graph, node.op, node.inputs, node.outputs
    while inputs and inputs[-1] is None:
        inputs.pop()
    while len(outputs) > 1 and type(outputs[-1]) is NoneType:
        outputs.pop()
    stale = (RESULT_NAMES, RESULT_DIMS, RESULT_NOTES) if node.finish else ()
    notes = {key: value for key, value in op.attributes.items() if key not in stale}
    if node.schema.name == "Scan":
        notes.pop(GRAPHS, None)
    operands = [value or graph.absent() for value in inputs]
    new = class_of_kind(node.schema.name).make(
        operands, outputs, node.attributes, notes, node.regions, op.location
    )
    graph.insert_unvisited(new)
    graph.infer(new, strict=False, learn=False)  # in a branch that never runs, it may be invalid
    for before, after in zip(op.results, new.results) if not node.finish else ():
        if not is_absent(before):
            set_type(after, before.type)
    return new
