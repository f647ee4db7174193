"""Spells common nodes as NumPy expressions, where their types and constants leave nothing to check or to decide.

A kernel works that out in every call, which on small tensors takes longer than the work itself.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from ..dialects.onnx.node import is_absent
from ..dialects.onnx.operations import ConstantOp, OnnxOp
from ..dialects.onnx.types import tensor_parts
from ..values.dtypes import BOOL, F32, F64, I32, I64

__all__ = ["NAMES", "Node", "expression", "scaled_rows"]

NAMES: dict[str, Any] = {
    name: getattr(np, name)
    for name in "array concatenate exp float32 fmod int64 maximum minimum sqrt where".split()
}
"""What the expressions refer to."""

_FLOATS, _NUMBERS = (F32, F64), (F32, F64, I32, I64)
_OPERATORS = {
    "Add": ("+", _NUMBERS),
    "Sub": ("-", _NUMBERS),
    "Mul": ("*", _NUMBERS),
    "Div": ("/", _FLOATS),
    "Greater": (">", _NUMBERS),
    "GreaterOrEqual": (">=", _NUMBERS),
    "Less": ("<", _NUMBERS),
    "LessOrEqual": ("<=", _NUMBERS),
    "Equal": ("==", _NUMBERS),
    "And": ("&", (BOOL,)),
    "Or": ("|", (BOOL,)),
}


class Node:
    """An operation, with the names that its operands have in the source."""

    def __init__(self, op: OnnxOp, names: Sequence[str], literal: Callable[[Any], str]) -> None:
        self.op, self.names, self.literal = op, names, literal
        self.x = names[0] if names else ""

    def given(self, index: int) -> bool:
        return index < len(self.names) and not is_absent(self.op.operands[index])

    def constant(self, index: int) -> Any:
        owner = self.op.operands[index].owner if self.given(index) else None
        tensor = owner.tensor if isinstance(owner, ConstantOp) else None
        return None if tensor is None or tensor.size > 256 else tensor.array

    def ints(self, index: int, attribute: str) -> list[int] | None:
        """An argument that is an input in later opsets, and an attribute in earlier ones."""
        found = self.constant(index) if self.given(index) else self.op.attrs.get(attribute)
        return None if found is None else [int(number) for number in np.ravel(found)]

    def axis(self, given: int) -> int:
        return given % max(len(shape_of(self.op.operands[0]) or ()), 1)


def shape_of(value: SSAValue) -> Sequence[int | None] | None:
    return (tensor_parts(value.type) or (None, None))[1]


def _dtype(value: SSAValue) -> Any:
    return (tensor_parts(value.type) or (None, None))[0]


def expression(node: Node) -> str | None:
    """Python for the results of `node`. It always gives arrays, as NumPy does unless a result has rank 0."""
    op = node.op
    spell = _binary if op.kind in _OPERATORS else _SPELLINGS.get(op.kind)
    if spell is None or not op.operands or shape_of(op.operands[0]) is None:
        return None
    return spell(node) if all(shape_of(result) for result in op.results) else None


def scaled_rows(op: OnnxOp) -> Sequence[SSAValue] | None:
    """x and f, if the ReduceMax `op` alone reads x * f, along the last axis, on which f is broadcast."""
    product, shape = op.operands[0].owner, shape_of(op.operands[0])
    if (
        not isinstance(product, OnnxOp)
        or product.kind != "Mul"
        or product.properties
        or product.parent is not op.parent
    ):
        return None
    if (
        not shape
        or len(shape) < 2
        or not shape[-1]
        or not op.operands[0].has_one_use()
        or _dtype(op.operands[0]) != F32
    ):
        return None
    if Node(op, [""] * len(op.operands), repr).ints(1, "axes") not in ([-1], [len(shape) - 1]):
        return None
    for x, factors in (product.operands, product.operands[::-1]):
        if shape_of(x) == shape and tuple(shape_of(factors) or ())[-1:] == (1,):
            return x, factors
    return None


def _indexed(x: str, index: dict[int, str]) -> str:
    return f"{x}[{', '.join(index.get(axis, ':') for axis in range(max(index) + 1))}]"


def _binary(node: Node) -> str | None:
    sign, types = _OPERATORS[node.op.kind]
    is_plain = not node.op.properties and _dtype(node.op.operands[0]) in types
    if not is_plain and node.op.kind == "Div" and _remainder(node):
        return f"({node.x} - fmod({', '.join(node.names)})) // {node.names[1]}"  # towards zero
    return f" {sign} ".join(node.names) if is_plain else None


def _remainder(node: Node) -> str | None:
    divisor = node.constant(1)
    is_plain = divisor is not None and _dtype(node.op.operands[0]) in (I32, I64) and (divisor > 0).all()
    is_floored = not any(node.op.attrs.values())
    return " % ".join(node.names) if is_plain and is_floored else None


def _unsqueeze(node: Node) -> str | None:
    axes, rank = node.ints(1, "axes"), len(shape_of(node.op.results[0]) or ())
    return _indexed(node.x, {axis % rank: "None" for axis in axes}) if axes else None


def _squeeze(node: Node) -> str | None:
    axes = node.ints(1, "axes")
    return f"{node.x}.squeeze({tuple({node.axis(axis) for axis in axes})})" if axes else None


def _reshape(node: Node) -> str | None:
    sizes = node.ints(1, "shape")
    if sizes and sizes[0] == 0 and min(sizes[1:], default=0) > 0 and not node.op.attrs.get("allowzero"):
        return (
            f"{node.x}.reshape(len({node.x}), {str(sizes[1:])[1:-1]})"
            if shape_of(node.op.operands[0])
            else None
        )
    return f"{node.x}.reshape({sizes})" if sizes and 0 not in sizes and min(sizes) >= -1 else None


def _transpose(node: Node) -> str:
    order = node.ints(1, "perm")
    return f"{node.x}.transpose({order})" if order else f"{node.x}.T"


def _split(node: Node) -> str | None:
    axis = node.axis(node.op.attrs.get("axis", 0))
    whole, *parts = ((shape_of(x) or ())[axis] for x in (node.op.operands[0], *node.op.results))
    if whole is None or None in parts:
        return None
    ends = list(accumulate(parts, initial=0))  # type: ignore
    return ", ".join(_indexed(node.x, {axis: f"{start}:{end}"}) for start, end in pairwise(ends))


def _slice(node: Node) -> str | None:
    starts = node.ints(1, "starts")
    if not starts or any(node.given(index) and node.constant(index) is None for index in (3, 4)):
        return None
    ends: Any = node.ints(2, "ends") or ([f"{node.names[2]}.item()"] if node.given(2) else [])
    axes, steps = node.ints(3, "axes") or range(len(starts)), node.ints(4, "steps") or [1] * len(starts)
    if min(steps) < 1 or not len(starts) == len(ends) == len(axes) == len(steps):
        return None
    windows = zip(axes, starts, ends, steps)
    return _indexed(
        node.x, {node.axis(a): f"{start}:{end}" + f":{step}" * (step > 1) for a, start, end, step in windows}
    )


def _gather(node: Node) -> str | None:
    axis, index = node.axis(node.op.attrs.get("axis", 0)), node.constant(1)
    if shape_of(node.op.operands[1]) == ():
        return _indexed(node.x, {axis: f"{node.names[1]}.item()" if index is None else str(int(index))})
    is_vector = len(shape_of(node.op.operands[0]) or ()) == 1 and shape_of(node.op.operands[1])
    return f"{node.x}[{node.names[1]}]" if is_vector else None


def _concat(node: Node) -> str | None:
    """An operand that is empty may have other sizes, so those must be known."""
    axis = node.axis(node.op.attrs.get("axis", 1))
    shapes = [shape_of(value) for value in node.op.operands]
    others = {shape and (*shape[:axis], *shape[axis + 1 :]) for shape in shapes}
    is_long = all(shape and shape[axis] for shape in shapes) and _dtype(node.op.operands[0]) in _NUMBERS
    is_alike = len(others) == 1 and None not in (next(iter(others)) or ()) and all(shapes)
    fits = is_alike or (is_long and len(others) == 1)
    return f"concatenate(({', '.join(node.names)},), {axis})" if fits else None


def _clip(node: Node) -> str | None:
    if _dtype(node.op.operands[0]) != F32 or node.op.properties:
        return None
    largest, text = np.finfo(np.float32).max, node.x
    for index, omitted, function in ((1, -largest, "maximum"), (2, largest, "minimum")):
        limit = node.constant(index) if node.given(index) else omitted
        if limit is None or np.isnan(limit).any():
            return None
        text = f"{function}({node.literal(np.asarray(limit).reshape(()))}, {text})"
    return text


def _cast(node: Node) -> str | None:
    is_plain = _dtype(node.op.operands[0]) in (BOOL, I32, I64) and _dtype(node.op.results[0]) == F32
    return f"{node.x}.astype(float32)" if is_plain else None


def _function(text: str, *types: Any) -> Callable[[Node], str | None]:
    """For an operator with as many operands as `text` has fields, the last of which has one of `types`."""

    def spell(node: Node) -> str | None:
        fits = len(node.names) == text.count("{}") and not node.op.properties
        return text.format(*node.names) if fits and _dtype(node.op.operands[-1]) in types else None

    return spell


def _shape(node: Node) -> str:
    start, end = (int(node.op.attrs[name]) if name in node.op.attrs else "" for name in ("start", "end"))
    return f"array({node.x}.shape[{start}:{end}], int64)"


_SPELLINGS: dict[str, Callable[[Node], str | None]] = {
    "Exp": _function("exp({})", F32),
    "Max": _function("maximum({}, {})", I32, I64),
    "Min": _function("minimum({}, {})", I32, I64),
    "Shape": _shape,
    "Sigmoid": _function("1 / (1 + exp(-{}))", F32),
    "Sqrt": _function("sqrt({})", F32),
    "Where": _function("where({}, {}, {})", *_NUMBERS),
    "Cast": _cast,
    "Clip": _clip,
    "Concat": _concat,
    "Gather": _gather,
    "Mod": _remainder,
    "Reshape": _reshape,
    "Slice": _slice,
    "Split": _split,
    "Squeeze": _squeeze,
    "Transpose": _transpose,
    "Unsqueeze": _unsqueeze,
}
