"""Reads and writes the main function's signature, for the edits and conversions that change it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects.builtin import FunctionType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from ...dialects.onnx import functions
from ...dialects.onnx.node import RESULT_DIMS
from ...dialects.onnx.operations import ConstantOp
from ...dialects.onnx.types import tensor_parts, tensor_type
from ...ir.internals import set_type
from ...values.errors import InputError

_MAX_LISTED = 12


def unknown_name(role: str, name: str, known: Iterable[str]) -> InputError:
    from difflib import get_close_matches

    known = list(dict.fromkeys(known))
    shown = known if len(known) <= _MAX_LISTED else get_close_matches(name, known, 3)
    lead = "it has" if shown is known else "did you mean"
    notes = [f"note: {lead} {', '.join(map(repr, shown))}"] if shown else []
    return InputError(f"the model has no {role} named {name!r}", *notes)


def sign(
    main: FuncOp, notes: Sequence[Mapping[str, Attribute]], outputs: Iterable[Attribute] | None = None
) -> None:
    """States the types that the arguments now have, with their notes."""
    outputs = main.function_type.outputs if outputs is None else outputs
    main.properties["function_type"] = FunctionType.from_lists([arg.type for arg in main.args], list(outputs))
    functions.set_notes(main, "arg_attrs", notes)


def without_sizes(type_: Attribute) -> Attribute:
    dtype, shape = tensor_parts(type_) or (None, None)
    return type_ if shape is None else tensor_type(dtype, (None,) * len(shape))


def forget_sizes(main: FuncOp) -> None:
    """Once a static input size is overridden, every declared size may be stale."""
    for op in main.walk():
        for result in op.results if not isinstance(op, ConstantOp) else ():
            set_type(result, without_sizes(result.type))
        op.attributes.pop(RESULT_DIMS, None)
