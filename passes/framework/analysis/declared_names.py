"""Passes on what a model's `value_info` concludes from the names of its input sizes.

Rewrites never take two sizes of one name to be equal. But torch's exporter does, and declares shapes that follow
only from that, such as the number of heads. Later tools fuse nothing without them. So where a model has made that
claim itself, the shapes that we write make it too.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from ....dialects.onnx.attributes import decode
from ....dialects.onnx.node import RESULT_DIMS
from ....dialects.onnx.types import tensor_parts
from ....driver.inference import FactTable
from ....values.dim import Dim

Claim = tuple[SSAValue, int, str]
"""That an axis of a value has the size with this label, or this number."""


def claims_in(operations: Sequence[Operation]) -> list[Claim]:
    """Those about inner values. The labels of outputs are the user's wishes, and prove nothing of the exporter."""
    claims, returned = [], set(operations[-1].operands)
    for op in (op for op in operations if RESULT_DIMS in op.attributes):
        for result, labels in zip(op.results, decode(op.attributes[RESULT_DIMS])):
            sizes = (tensor_parts(result.type) or (None, None))[1] or ()
            stated = [label if size is None else str(size) for size, label in zip(sizes, labels)]
            claims += [
                (result, axis, label) for axis, label in enumerate(stated) if label and result not in returned
            ]
    return claims


def are_proved(claims: Sequence[Claim], table: FactTable) -> bool:
    sizes: dict[str, Dim] = {}
    for value, axis, label in claims:
        shape = table.get(value).shape or ()
        if axis < len(shape):
            claimed = int(label) if label.isdecimal() else sizes.setdefault(label, shape[axis])
            if shape[axis] != claimed:
                return False
    return True
