"""The lowest version of each builtin operator that takes given operands. A runtime refuses any that it lacks."""

from __future__ import annotations

from collections.abc import Callable

from ...values.dtypes import BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, DType
from .plan import PlannedOperator

__all__ = ["lowest_version"]

_INT8_SINCE_2 = """ADD ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL CONCATENATION DEPTH_TO_SPACE DEQUANTIZE EQUAL
GATHER GELU GREATER GREATER_EQUAL LESS LESS_EQUAL LOGISTIC LOG_SOFTMAX MAXIMUM MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL
NOT_EQUAL PACK PAD PADV2 REDUCE_MAX REDUCE_MIN RELU RELU6 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR SLICE SOFTMAX
SPACE_TO_DEPTH SPLIT SPLIT_V STRIDED_SLICE SUB SUM TANH TOPK_V2 TRANSPOSE TRANSPOSE_CONV""".split()

# By the type of the operator's data.
_BY_TYPE: dict[str, dict[DType, int]] = {
    "ABS": {I32: 5},
    "ADD": {I64: 4},
    "BROADCAST_TO": {I8: 3, I16: 3},
    "CAST": {U32: 2, I8: 3, U16: 4, F16: 5, F64: 5},
    "CONV_2D": {I8: 3},
    "DEPTHWISE_CONV_2D": {I8: 3},
    "DEQUANTIZE": {I16: 3, F16: 3},
    "FILL": {BOOL: 2, I8: 3},
    "FLOOR_DIV": {F32: 2},
    "FULLY_CONNECTED": {I8: 4},
    "GATHER": {BOOL: 3},
    "GATHER_ND": {BOOL: 5},
    "MUL": {I64: 5},
    "PAD": {BOOL: 5},
    "PADV2": {BOOL: 5},
    "RANGE": {I64: 2},
    "RELU": {U8: 2},
    "REVERSE_V2": {BOOL: 2, I8: 3},
    "SIGN": {I32: 2},
    "SPLIT": {I32: 3},
    "STRIDED_SLICE": {BOOL: 3},
    "SUB": {I64: 4},
    "TILE": {I8: 3},
    "TRANSPOSE": {BOOL: 3},
}
_DATA_INPUT = {"FILL": 1, "SPLIT": 1, "TRANSPOSE_CONV": 2}
# For data of more than four axes.
_BY_RANK = {
    "DIV": 2,
    "MAXIMUM": 3,
    "MINIMUM": 3,
    "PAD": 4,
    "PADV2": 4,
    "SLICE": 5,
    "STRIDED_SLICE": 4,
    "SUB": 3,
}


def _rescales_up(op: PlannedOperator) -> bool:
    x, y, result = (operand.quantization for operand in (*op.inputs, *op.outputs))
    return bool(x and y and result and x.scale[0] * y.scale[0] >= result.scale[0])


def _has_many_scales(op: PlannedOperator) -> bool:
    return any(x.quantization and x.quantization.scale.size > 1 for x in (*op.inputs, *op.outputs))


def _resizing(op: PlannedOperator) -> int:
    return (
        3 if op.options.get("HalfPixelCenters") or ("NEAREST" in op.name and any(op.options.values())) else 1
    )


# 0 where the feature is not used.
_BY_FEATURE: dict[str, Callable[[PlannedOperator], int]] = {
    "BROADCAST_TO": lambda op: 2,
    "CAST": lambda op: _BY_TYPE["CAST"].get(op.outputs[0].dtype, 0),
    "CONV_2D": lambda op: 6 * (op.inputs[0].shape[3] not in (None, op.inputs[1].shape[3])),
    "DEPTHWISE_CONV_2D": lambda op: 2 * (op.options["DilationHFactor"] * op.options["DilationWFactor"] > 1),
    "DEQUANTIZE": lambda op: 5 * _has_many_scales(op),
    "FULLY_CONNECTED": lambda op: 5 * bool(op.options.get("KeepNumDims")),
    "GATHER": lambda op: 5 * bool(op.options.get("BatchDims")),
    "MUL": lambda op: 3 * _rescales_up(op),
    "QUANTIZE": lambda op: 3 if _has_many_scales(op) else 2 * (op.outputs[0].dtype is I16),
    "RESIZE_BILINEAR": _resizing,
    "RESIZE_NEAREST_NEIGHBOR": _resizing,
    "TRANSPOSE": lambda op: {5: 4, 6: 6}.get(len(op.inputs[0].shape), 0),
    "TRANSPOSE_CONV": lambda op: 4 if op.options.get("FusedActivationFunction") else 3 * (len(op.inputs) > 3),
}


def lowest_version(op: PlannedOperator) -> int:
    if not op.inputs:
        return 1
    dtype = op.inputs[_DATA_INPUT.get(op.name, 0)].dtype
    return max(
        2 if dtype is I8 and op.name in _INT8_SINCE_2 else 1,
        _BY_TYPE.get(op.name, {}).get(dtype, 1),
        _BY_RANK.get(op.name, 1) if any(len(x.shape) > 4 for x in op.outputs) else 1,
        _BY_FEATURE[op.name](op) if op.name in _BY_FEATURE else 1,
    )
