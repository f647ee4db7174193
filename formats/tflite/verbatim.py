"""`tflite.builtin`: an operator that goes from one .tflite file into the next as it is.

ONNX spells a quantised or recurrent operator as many nodes, from which the one operator cannot be recovered.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...ops.catalog import declare, shape_rule
from ...ops.schemas import AttributeSpec, Port, Schema
from ...values import dtypes
from ...values import fact as facts
from ...values.dim import Dim, fresh
from ...values.errors import InvalidModelError
from ...values.fact import Fact
from .file import Operator, Quantization, Slot, Subgraph

__all__ = ["KIND", "Stored", "Verbatim", "described", "is_kept", "parsed"]

KIND = "tflite.builtin"

# Those whose translation is longer or slower than they are.
_KEPT = frozenset(
    """ADD_N BATCH_TO_SPACE_ND BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN BROADCAST_ARGS
    DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP FAKE_QUANT FLOOR_DIV FLOOR_MOD GATHER GATHER_ND L2_NORMALIZATION
    L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LSTM MIRROR_PAD NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 ONE_HOT
    RANGE REDUCE_ALL REDUCE_ANY RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR RNN SCATTER_ND SPACE_TO_BATCH_ND SVDF
    TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM UNIDIRECTIONAL_SEQUENCE_RNN""".split()
)
_NEVER_KEPT = frozenset(
    "ASSIGN_VARIABLE CALL_ONCE DENSIFY IF READ_VARIABLE SHAPE STABLEHLO_COMPOSITE VAR_HANDLE WHILE".split()
)
_WINDOWS = frozenset("AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D MAX_POOL_2D".split())
_ON_FLOATS = _WINDOWS | {"ARG_MAX", "ARG_MIN", "DEPTH_TO_SPACE", "SPACE_TO_DEPTH"}
_WITH_ARGUMENTS = frozenset(
    "MEAN PAD PADV2 REDUCE_MAX REDUCE_MIN REDUCE_PROD SLICE STRIDED_SLICE SUM".split()
)
_COMPUTED = frozenset({dtypes.BOOL, dtypes.F16, dtypes.F32, dtypes.I32, dtypes.I64})


class Stored(NamedTuple):
    """How the file holds an operand or a result. A size is a number, None, or [operand, axis]."""

    type_name: str
    code: int
    sizes: list[Any] | None
    quantization: Quantization | None
    is_variable: bool


class Verbatim(NamedTuple):
    """None is an omitted input, and has no operand. Each variable's new value is a result, after `outputs`."""

    name: str
    version: int
    options: dict[str, Any]
    inputs: list[Stored | None]
    outputs: list[Stored]


def is_kept(operator: Operator, graph: Subgraph, is_nested: bool) -> bool:
    name = operator.name
    if name in _NEVER_KEPT or name.startswith("custom"):
        return False
    slots = [graph.slots[index] for index in (*operator.inputs, *operator.outputs) if index != -1]
    if is_nested and any(slot.is_variable for slot in slots):  # a branch or a loop passes a copy along
        return False
    types = [slot.dtype for slot in slots if slot.dtype]
    return (
        name in _KEPT
        or any(slot.quantization or slot.is_variable for slot in slots)
        or (name == "CAST" and types[0].is_float and types[-1].is_integer)  # it saturates
        or (name in _WINDOWS and None in slots[0].shape[1:3])
        or (name in _ON_FLOATS and not types[0].is_float)
        or (name in _WITH_ARGUMENTS and any(slot.contents is None for slot in slots[1:-1]))
        or not _COMPUTED.issuperset(types)
    )


def described(operator: Operator, graph: Subgraph, operands: Sequence[Fact], results: Sequence[Fact]) -> str:
    """The operation's one attribute, as JSON."""
    sources = {size: [i, axis] for i, x in enumerate(operands) for axis, size in enumerate(x.shape or ())}

    def entry(slot: Slot, known: Fact) -> list[Any]:
        assert known.dtype is not None
        how = slot.quantization
        sizes = known.shape and [size if isinstance(size, int) else sources.get(size) for size in known.shape]
        scales = how and [how.scale.tolist(), how.zero_point.tolist(), how.axis, how.block]
        return [slot.type_name, known.dtype.code, sizes, scales, slot.is_variable]

    given = iter(operands)
    inputs = [None if index == -1 else entry(graph.slots[index], next(given)) for index in operator.inputs]
    outputs = [entry(graph.slots[index], known) for index, known in zip(operator.outputs, results)]
    return json.dumps([operator.name, operator.version, dict(operator.options), inputs, outputs])


@lru_cache(maxsize=1024)
def parsed(text: str) -> Verbatim:
    def entry(type_name: str, code: int, sizes: Any, scales: Any, is_variable: bool) -> Stored:
        how = scales and Quantization(
            np.array(scales[0], np.float32), np.array(scales[1], np.int64), *scales[2:]
        )
        return Stored(type_name, code, sizes, how, is_variable)

    name, version, options, inputs, outputs = json.loads(text)
    return Verbatim(name, version, options, [x and entry(*x) for x in inputs], [entry(*x) for x in outputs])


declare(
    Schema(
        "tflite",
        "builtin",
        1,
        (Port("inputs", "T", "mixed"),),
        (Port("outputs", "T", "mixed"),),
        {"operator": AttributeSpec("string", required=True)},
        {"T": frozenset(f"tensor({dtype.onnx_name})" for dtype in dtypes.ALL)},
    )
)


@shape_rule(KIND)
def builtin_shape(*operands: Fact, operator: str) -> tuple[Fact, ...]:
    try:
        kept = parsed(operator)
    except (ValueError, TypeError, LookupError):
        raise InvalidModelError("its attribute `operator` is not as xonnx writes it") from None
    pairs = list(zip(filter(None, kept.inputs), operands))
    is_resized = any(
        isinstance(was, int) and was != size
        for stored, known in pairs
        for was, size in zip(stored.sizes or (), known.shape or ())
    )

    def size_of(size: Any) -> Dim:
        if size is None or is_resized:
            return fresh()
        return size if isinstance(size, int) else operands[size[0]].dims[size[1]]

    results = (
        facts.tensor(dtypes.from_code(x.code), None if x.sizes is None else map(size_of, x.sizes))
        for x in kept.outputs
    )
    return (*results, *(known.bare() for stored, known in pairs if stored.is_variable))
