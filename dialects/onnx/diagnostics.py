"""Says where an operation is, for errors and remarks."""

from __future__ import annotations

from typing import TypeVar

from xdsl.dialects.builtin import ArrayAttr, FileLineColLoc, StringAttr
from xdsl.ir import Attribute, Operation

from ...values.errors import XonnxError
from .attributes import decode
from .node import RESULT_NAMES, Node

Error = TypeVar("Error", bound=XonnxError)


def origin_of(location: Attribute) -> str | None:
    """What stood in the `loc(...)` of the text, such as `"model.py":12:3`."""
    return vars(location).get("_onnx_origin")


def set_origin(location: FileLineColLoc, text: str) -> None:
    vars(location)["_onnx_origin"] = text


def describe(op: Operation) -> str:
    """Such as "node 'conv1' (Conv)". A node without a name goes by its first output."""
    origin = origin_of(op.location)
    return _name_of(op) if origin in (None, "unknown") else f"{_name_of(op)} at loc({origin})"


def _name_of(op: Operation) -> str:
    if not isinstance(op, Node):
        symbol = op.properties.get("sym_name")
        return f"{op.name} @{symbol.data}" if isinstance(symbol, StringAttr) else op.name
    kind = op.kind.removeprefix(".")
    if op.node_name:
        return f"node {op.node_name!r} ({kind})"
    recorded = op.attributes.get(RESULT_NAMES)
    if isinstance(recorded, ArrayAttr) and (names := [name for name in decode(recorded) if name]):
        return f"the node that makes {names[0]!r} ({kind})"
    return op.name if op.name != "onnx.Custom" else kind


def place_of(op: Operation) -> str | None:
    """file:line:column, for an operation that was read from text."""
    location = op.location
    if not isinstance(location, FileLineColLoc):
        return None
    return f"{location.filename.data}:{location.line.data}:{location.column.data}"


def blame(op: Operation, error: Error) -> Error:
    """Names `op` in `error`."""
    error.message = f"{describe(op)}: {error.message}"
    error.place = error.place or place_of(op)
    return error
