"""What every operation of our dialects holds. The verifier and the syntax need no more than this.

A node's ONNX attributes are the operation's properties. Its attributes are annotations that do not
change its meaning: `onnx_node_name`, and keys with a dot such as `onnx.names`. An omitted input is the
result of `onnx.NoValue`, and an omitted output has the type `none`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import LocationAttr, NoneType, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, OpTraits, Region, SSAValue
from xdsl.traits import NoMemoryEffect

from ...ir.internals import QuickOperation
from .attributes import decode

NODE_NAME = "onnx_node_name"
RESULT_NAMES = "onnx.names"  # an array with a string for each result
RESULT_DIMS = "onnx.dims"  # an array with, for each result, an array with a string for each axis
CALLEE = "onnx.callee"

# The graph attributes of the standard operators, in the order of their regions.
REGION_NAMES = {
    "If": ("then_branch", "else_branch"),
    "Loop": ("body",),
    "Scan": ("body",),
    "SequenceMap": ("body",),
}


class Node(QuickOperation):
    """`kind` is its operator's key (see `schemas.kind_of`)."""

    kind: str
    pinned_version: ClassVar[int | None] = None  # from a name such as onnx.SqueezeV11
    own_annotations: ClassVar[tuple[str, ...]] = (NODE_NAME,)
    # Stock passes may drop an unused node, but not move it. They cannot tell twins, as names differ.
    traits = OpTraits(lambda: (NoMemoryEffect(),))

    @classmethod
    def create(
        cls,
        *,
        operands: Sequence[SSAValue] = (),
        result_types: Sequence[Attribute] = (),
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        location: LocationAttr | None = None,
        successors: Sequence[Block] = (),
        regions: Sequence[Region] = (),
    ) -> Self:
        """Text may put any entry in either dictionary; here each goes where it belongs."""
        meaning, notes = dict(properties), {}
        for key, value in attributes.items():
            (notes if "." in key or key in cls.own_annotations else meaning)[key] = value
        for key in cls.own_annotations:
            if key in meaning and key not in notes:
                notes[key] = meaning.pop(key)
        op = cls.make(operands, result_types, meaning, notes, regions, location)
        if successors:
            op.successors = successors
        return op

    @property
    def attrs(self) -> dict[str, Any]:
        """The ONNX attributes as Python values, without defaults."""
        return {key: decode(value) for key, value in self.properties.items()}

    @property
    def node_name(self) -> str:
        name = self.attributes.get(NODE_NAME)
        return "" if name is None else str(decode(name))


def callee_of(call: Operation) -> str:
    reference = call.attributes.get(CALLEE)
    return reference.string_value() if isinstance(reference, SymbolRefAttr) else ""


def is_absent(value: SSAValue) -> bool:
    return type(value.type) is NoneType
