"""Operators that move or mask elements in a fixed pattern."""

from __future__ import annotations

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import check_choice, check_rank, check_single, same_size
from .contents import hull
from .padding import zero_of
from .traits import Trait

add_trait(Trait.MOVES_DATA, "DepthToSpace", "ReverseSequence", "SpaceToDepth", "Trilu")


def _image_sizes(x: Fact, blocksize: int, mode: str) -> tuple[Dim, ...]:
    check_choice("mode", mode, ("DCR", "CRD"))
    check_rank("the input", x, 4)
    if blocksize < 1:
        raise InvalidModelError(f"blocksize must be positive, but is {blocksize}")
    return x.shape or tuple(dim.fresh() for _ in range(4))


def _divided(size: Dim, divisor: int) -> Dim:
    if dim.equal(size % divisor, 0) is False:
        raise InvalidModelError(f"a size of {size} is not a multiple of {divisor}")
    return size // divisor


@shape_rule("DepthToSpace")
def depth_to_space_shape(x: Fact, *, blocksize: int, mode: str = "DCR") -> Fact:
    batch, channels, height, width = _image_sizes(x, blocksize, mode)
    return x.rearranged((batch, _divided(channels, blocksize**2), height * blocksize, width * blocksize))


@kernel("DepthToSpace")
def depth_to_space(x: Array, *, blocksize: int, mode: str = "DCR") -> Array:
    batch, channels, height, width = x.shape
    depth = channels // blocksize**2
    if mode == "DCR":
        blocks = x.reshape(batch, blocksize, blocksize, depth, height, width).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(batch, depth, blocksize, blocksize, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(batch, depth, height * blocksize, width * blocksize)


@shape_rule("SpaceToDepth")
def space_to_depth_shape(x: Fact, *, blocksize: int, mode: str = "DCR") -> Fact:
    batch, channels, height, width = _image_sizes(x, blocksize, mode)
    return x.rearranged(
        (batch, channels * blocksize**2, _divided(height, blocksize), _divided(width, blocksize))
    )


@kernel("SpaceToDepth")
def space_to_depth(x: Array, *, blocksize: int, mode: str = "DCR") -> Array:
    batch, channels, height, width = x.shape
    rows, columns = height // blocksize, width // blocksize
    blocks = x.reshape(batch, channels, rows, blocksize, columns, blocksize)
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    return blocks.transpose(order).reshape(batch, channels * blocksize**2, rows, columns)


@shape_rule("ReverseSequence")
def reverse_sequence_shape(x: Fact, lengths: Fact, *, batch_axis: int = 1, time_axis: int = 0) -> Fact:
    if {batch_axis, time_axis} != {0, 1}:
        raise InvalidModelError("of batch_axis and time_axis, one must be 0 and the other 1")
    check_rank("sequence_lens", lengths, 1)
    if x.rank < 2:
        raise InvalidModelError("the input must have rank 2 or more")
    if lengths.shape is not None:
        same_size(x.dims[batch_axis], lengths.shape[0], "the batch sizes")
    return x.rearranged(x.shape)


@kernel("ReverseSequence")
def reverse_sequence(x: Array, lengths: Array, *, batch_axis: int = 1, time_axis: int = 0) -> Array:
    rows = x.swapaxes(0, batch_axis)
    if ((lengths < 0) | (lengths > x.shape[time_axis])).any():
        raise InvalidModelError(f"a sequence length is not between 0 and {x.shape[time_axis]}")
    times, ends = np.arange(x.shape[time_axis]), lengths[:, None]
    sources = np.where(times < ends, ends - 1 - times, times)
    return rows[np.arange(len(rows))[:, None], sources].swapaxes(0, batch_axis)


@shape_rule("Trilu")
def trilu_shape(x: Fact, k: Fact | None = None) -> Fact:
    check_single("k", k)
    if x.rank < 2:
        raise InvalidModelError("the input must have rank 2 or more")
    return tensor(x.dtype, x.shape, hull((x.value_range, (0, 0))))


@kernel("Trilu")
def trilu(x: Array, k: Array | None = None, *, upper: int = 1) -> Array:
    diagonal = 0 if k is None else int(k.item())
    offsets = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    return np.where(offsets >= diagonal if upper else offsets <= diagonal, x, zero_of(x))
