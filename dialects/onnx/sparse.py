"""A constant of which only some elements are stored."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...values.dtypes import I64, STRING
from ...values.errors import FormatError
from ...values.tensor import Tensor, byte_size
from .limits import MAX_EXPANDED_BYTES, check_shape


@dataclass(frozen=True)
class SparseTensor:
    """`indices` has a row of coordinates for each value, or else its row-major position."""

    values: Tensor
    indices: Tensor
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        check_shape(self.shape)
        count = self.values.size
        if len(self.values.shape) != 1 or self.indices.dtype is not I64:
            raise FormatError("a sparse tensor needs a vector of values and indices of type i64")
        if self.indices.shape not in ((count,), (count, len(self.shape))):
            raise FormatError(
                f"a sparse tensor of rank {len(self.shape)} has {count} values, "
                f"but indices of shape {list(self.indices.shape)}"
            )
        ends = np.array(self.shape if len(self.indices.shape) == 2 else math.prod(self.shape), np.int64)
        if ((self.indices.array < 0) | (self.indices.array >= ends)).any():
            raise FormatError(f"a sparse tensor has an index outside its shape {list(self.shape)}")

    def dense(self) -> Tensor | None:
        """None if it would be too large."""
        dtype, size = self.values.dtype, math.prod(self.shape)
        if max(size, byte_size(dtype, size)) > MAX_EXPANDED_BYTES // 4:
            return None
        positions = self.indices.array
        if positions.ndim == 2:
            steps = [math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))]
            positions = positions @ np.array(steps, np.int64)
        array = np.full(size, "", object) if dtype is STRING else np.zeros(size, dtype.numpy)
        array[positions] = self.values.array
        return Tensor.of(array.reshape(self.shape))
