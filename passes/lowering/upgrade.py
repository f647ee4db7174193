"""Moves a module to later opsets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.onnx.annotations import INPUT_ORDER, IR_VERSION
from ...dialects.onnx.attributes import ReferenceAttr, decode, encode
from ...dialects.onnx.functions import functions_of
from ...dialects.onnx.operations import ConstantOp, OnnxOp, class_of_kind, operation_class
from ...dialects.onnx.opsets import Opsets, least_ir_version, state_opsets, stated_opsets
from ...driver.bookkeeping import operations_in
from ...driver.rules import RuleSet
from ...ops import schemas
from ...ops.schemas import Schema
from ...values.errors import InputError, UnsupportedError
from ..batching.paddings import OLDEST_OPSET
from ..framework.graph import Graph
from ..framework.options import EXPORT, INLINING, MARKED_FUNCTIONS, SHAPE_INFERENCE, Options
from ..framework.transform import transform
from . import export_forms, versions
from .standard import is_standard, would_lose_mark
from .text_forms import TEXT_OPSET, schema_for_export, settle_text


def upgrade_opset(module: ModuleOp, version: int, options: Options | None = None) -> None:
    """Rewrites `module`, with its subgraphs and functions, for this version of the default domain."""
    newest, needed = schemas.newest_opsets()[""], needed_opsets(module)
    if not 1 <= version <= newest:
        raise InputError(f"opset {version} is unknown", f"note: the newest known opset is {newest}")
    present = needed.get("", 0)
    if version < present:
        raise InputError(
            f"the model has opset {present}, and cannot be downgraded to {version}",
            f"note: ask for an opset of {present} or more, or for none",
        )
    if 0 < present < versions.OLDEST_OPSET and present != version:
        raise UnsupportedError(
            f"the model has opset {present}, but upgrades start at {versions.OLDEST_OPSET}"
        )
    options, is_text = options or Options(), stated_opsets(module) is None
    rules = RuleSet(rule for rule in versions.RULES if rule.family == EXPORT)
    has_work = adopt_opsets(module, needed | {"": version}, options)
    if is_text:  # with an opset it will be written as it is, so it needs now what export would give it
        transform(module, _lowering_options(options, EXPORT, SHAPE_INFERENCE), rules + export_forms.RULES)
    elif has_work:
        transform(module, _lowering_options(options, EXPORT), rules)


def standardize(module: ModuleOp, options: Options) -> None:
    """Leaves only standard operators of the opsets that the module then states, and the detection dialect."""
    options = replace(options, annotate=True)
    if any(map(would_lose_mark, module.body.ops)):
        transform(module, _lowering_options(options, SHAPE_INFERENCE, MARKED_FUNCTIONS))
    opsets = needed_opsets(module)
    if any(op.dialect_name() == "detection" for op in module.walk()):
        opsets[""] = max(opsets.get("", 0), OLDEST_OPSET)  # which its expansion needs
    is_text = stated_opsets(module) is None
    if adopt_opsets(module, opsets, options) or is_text or not is_standard(module):
        transform(module, _lowering_options(options, SHAPE_INFERENCE, EXPORT))


def _lowering_options(options: Options, *families: str) -> Options:
    return replace(options.unlimited(*families), inspect=_upgrade_unreachable)


def needed_opsets(module: ModuleOp) -> dict[str, int]:
    """By standard domain, the earliest opset that everything in `module` can be upgraded to."""
    needed = {} if stated_opsets(module) is not None else {"": TEXT_OPSET}
    stated = [stated_opsets(holder) or {} for holder in _holders(module)]
    found = [(schema.domain, schema.version) for _, schema in _standard_nodes(module)]
    for domain, version in (*(item for opsets in stated for item in opsets.items()), *found):
        if domain in schemas.STANDARD_DOMAINS:
            needed[domain] = max(needed.get(domain, 1), version)
    return needed


def adopt_opsets(module: ModuleOp, targets: Mapping[str, int], options: Options) -> bool:
    """States these opsets, and pins to its version each node that they would change. True if there is one."""
    opsets = Opsets(targets)
    if stated_opsets(module) is None:
        settle_text(module)

    def outdated() -> Iterator[tuple[OnnxOp, Schema]]:
        for op, schema in _standard_nodes(module):
            target = opsets.schema(op.kind)
            if target is not None and not versions.stays_as_it_is(schema, target):
                yield op, schema

    pinned = dict(outdated())
    if any(isinstance(value, ReferenceAttr) for op in pinned for value in op.properties.values()):
        # What such a node becomes depends on the attributes of each call.
        transform(module, replace(_lowering_options(options, INLINING), inspect=None))
        pinned = dict(outdated())
    for op, _ in _standard_nodes(module):
        cls = (
            operation_class(f"onnx.{op.kind}V{pinned[op].version}")
            if op in pinned
            else class_of_kind(op.kind)
        )
        op.__class__ = cls  # pyright: ignore[reportAttributeAccessIssue]
    for holder in _holders(module):
        stated = stated_opsets(holder) or {}
        raised = {name: targets.get(name, old) for name, old in stated.items()}
        missing = targets.keys() - stated.keys() if holder is module else ()
        state_opsets(holder, raised | {domain: targets[domain] for domain in sorted(missing)})
    if IR_VERSION in module.attributes and decode(module.attributes[IR_VERSION]) < least_ir_version(targets):
        module.attributes[IR_VERSION] = encode(least_ir_version(targets))
        for function in functions_of(module).values():
            function.attributes.pop(INPUT_ORDER, None)
    return bool(pinned)


def _holders(module: ModuleOp) -> list[Operation]:
    return [module, *(f for f in functions_of(module).values() if stated_opsets(f) is not None)]


def _standard_nodes(module: ModuleOp) -> Iterator[tuple[OnnxOp, Schema]]:
    for top in module.body.ops:
        opsets = Opsets.around(top)
        for op in top.walk():
            if isinstance(op, OnnxOp) and type(op) is not ConstantOp and schemas.history(op.kind):
                schema = (
                    opsets.schema_of(op) if opsets.versions is not None else schema_for_export(op, opsets)
                )
                if schema is not None:
                    yield op, schema


def _upgrade_unreachable(graph: Graph) -> None:
    """The driver applies no rule to a node that can never run, yet the file has to hold it."""
    for op in operations_in(graph.root) if graph.doomed else ():
        if op in graph.doomed and isinstance(op, OnnxOp):
            graph.current = graph.cursor = op
            graph.created = []
            results = versions.upgrade_node(op, graph)
            if results is not None:
                for old, new in zip(op.results, results):
                    graph.replace(old, new)
                graph.discard(op)
