"""Recognises the zeros that TensorFlow's converter leaves where it failed to insert the post-process."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ...dialects.onnx import functions
from ...dialects.onnx.operations import ConstantOp
from ...values.dtypes import F32

_RESULTS = 4
_MAX_ELEMENTS = 1 << 22

CAUSES = (
    "note: TensorFlow's converter keeps the dummy function, without an error, if",
    "  - the function returns a nested tuple, which cannot be saved, so that the graph is frozen,",
    "  - from_concrete_functions was given no trackable_obj, or",
    "  - an option in experimental_implements has the wrong type, such as an integer for y_scale",
)
REPAIR = "note: --attach-postprocess OPTIONS.json puts the operator on the model's encodings and scores"
EXPORT_AGAIN = (
    "note: correct that and convert again; or export the model with its encodings and scores as outputs, "
    "and add the operator with --attach-postprocess OPTIONS.json"
)


def dummy_outputs(function: FuncOp) -> list[int]:
    """The places of four or more outputs that are zeros, shaped as boxes, classes, scores or a count could be."""
    last = function.body.blocks[0].last_op if function.body.blocks else None
    if last is None or len(last.operands) < _RESULTS:
        return []
    shapes = {}
    for place, value in enumerate(last.operands):
        source = value.owner
        while getattr(source, "kind", "") == "Identity":
            source = source.operands[0].owner  # pyright: ignore[reportAttributeAccessIssue]
        tensor = source.tensor if isinstance(source, ConstantOp) else None
        if tensor is None or tensor.dtype is not F32 or not 0 < tensor.size <= _MAX_ELEMENTS:
            continue
        if tensor.shape[:1] in ((), (1,)) and tensor.shape[2:] in ((), (4,)) and not tensor.array.any():
            shapes[place] = tensor.shape
    has_count = any(len(shape) < 2 for shape in shapes.values())
    return list(shapes) if len(shapes) >= _RESULTS and has_count else []


def dummy_report(module: ModuleOp) -> list[str]:
    """A message and its notes, or nothing for a healthy model."""
    for function in functions.functions_of(module).values():
        if not functions.is_private(function) and (places := dummy_outputs(function)):
            names = functions.output_names(function)
            listed = ", ".join(repr(names[place]) for place in places)
            may_have_operands = len(names) - len(places) >= 2
            message = f"the outputs {listed} are constant zeros, where TFLite_Detection_PostProcess should be"
            return [message, *CAUSES, REPAIR if may_have_operands else EXPORT_AGAIN]
    return []
