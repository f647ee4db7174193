"""The element types and ranks that LiteRT's kernels take. Some abort the process on any other."""

from __future__ import annotations

from typing import NamedTuple

from ...values.dtypes import BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, DType


class Illegal(Exception):
    """An operation cannot be written. The message says why."""


class Kernel(NamedTuple):
    """`types` are those of its data without scales. `rank` is the most axes that it takes."""

    types: frozenset[DType]
    rank: int


_NUMBERS = (F32, I32, I64)
_MOVED = (*_NUMBERS, BOOL, I8, U8)
_ANY = (*_MOVED, F16, F64, I16, U16, U32)
_ANY_RANK = 64

TYPES = frozenset(_ANY)
"""Those that a file's tensors may have."""

KERNELS = {
    name: Kernel(frozenset(types), rank)
    for names, types, rank in (
        ("CAST RESHAPE SHAPE SQUEEZE EXPAND_DIMS", _ANY, 8),
        ("CEIL COS ELU EXP FLOOR GELU HARD_SWISH LEAKY_RELU LOG LOGISTIC ROUND", (F32,), _ANY_RANK),
        ("RELU RELU6 RELU_N1_TO_1 RSQRT SIN SQRT TANH ATAN2 LOG_SOFTMAX", (F32,), _ANY_RANK),
        ("ABS SIGN", (F32, I32), _ANY_RANK),
        ("NEG", _NUMBERS, _ANY_RANK),
        ("LOGICAL_NOT", (BOOL,), _ANY_RANK),
        ("ADD MUL", _NUMBERS, 6),
        ("SUB MAXIMUM MINIMUM", _NUMBERS, 5),
        ("DIV", (F32, I32), 5),
        ("POW PRELU", (F32,), 4),
        ("FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL", _NUMBERS, 4),
        ("EQUAL NOT_EQUAL", (*_NUMBERS, BOOL), 4),
        ("LOGICAL_AND LOGICAL_OR", (BOOL,), 4),
        ("BITWISE_XOR", (I32,), 4),
        ("SELECT_V2", (*_NUMBERS, BOOL), 5),
        ("TRANSPOSE CONCATENATION", _MOVED, 6),
        ("SLICE STRIDED_SLICE", _MOVED, 5),
        ("BROADCAST_TO GATHER GATHER_ND TILE", _MOVED, 8),
        ("SPLIT_V", (*_NUMBERS, I8, U8), 8),
        ("PAD PADV2 MIRROR_PAD", _NUMBERS, 5),
        ("SCATTER_ND CUMSUM TOPK_V2 RANGE", _NUMBERS, 8),
        ("SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD", _NUMBERS, 8),
        ("MEAN", (F32,), 8),
        ("REDUCE_ALL REDUCE_ANY WHERE", (BOOL,), 8),
        ("ARG_MAX ARG_MIN", (F32, I32), 8),
        ("AVERAGE_POOL_2D MAX_POOL_2D CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV", (F32,), 4),
        ("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR DEPTH_TO_SPACE SPACE_TO_DEPTH", (F32,), 4),
        ("BATCH_MATMUL CONV_3D", (F32,), 5),
        ("FULLY_CONNECTED SOFTMAX", (F32,), 6),
    )
    for name in names.split()
}

# Where the data is not the first input.
DATA_INPUT = {"SELECT_V2": 1, "SCATTER_ND": 1, "TRANSPOSE_CONV": 2}

WIDER = {F16: F32, I8: I32, U8: I32, I16: I32, U16: I32, U32: I64}
"""The type in which one that has few kernels is computed."""
