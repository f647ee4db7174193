"""The limits on what is read. Each is far above real use, and keeps a bad file from taking the machine."""

from __future__ import annotations

import math
from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ...values.errors import FormatError

MAX_RANK = 64  # NumPy's own
MAX_ELEMENTS = 1 << 48
MAX_SUBGRAPH_DEPTH = 30  # protobuf reads messages 100 deep, and a subgraph takes three levels
MAX_TEXT_DEPTH = 64  # regions, types and attributes within each other
MAX_PYTHON_DEPTH = 256  # calls and the regions around them; each takes up to two of Python's 1,000 frames
MAX_EXPANDED_BYTES = 1 << 30  # of a splat or a sparse tensor, which the file does not back


def region_depth(op: Operation) -> int:
    """How many regions of its function stand around `op`."""
    depth, outer = 0, op.parent_op()
    while outer is not None and not isinstance(outer, FuncOp):
        depth, outer = depth + 1, outer.parent_op()
    return depth


def check_rank(rank: int) -> None:
    if rank > MAX_RANK:
        raise FormatError(f"a tensor has rank {rank}, and the limit is {MAX_RANK}")


def check_shape(shape: Sequence[int]) -> None:
    """For the shape of a constant."""
    check_rank(len(shape))
    if shape and min(shape) < 0:
        raise FormatError(f"a tensor's shape {list(shape)} has a negative size")
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise FormatError(f"a tensor's shape {list(shape)} is past the limit of 2^48 elements")
